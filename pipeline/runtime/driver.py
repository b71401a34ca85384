"""Steps a workflow and records how it ends. A timer calls `step`; batch mode calls `finish`."""

import contextlib
import shutil
import time
import traceback
from collections.abc import Callable

from ...schemas.errors import InputError, LoopError, from_system
from ...schemas.jobs import ReportJob, TextResult
from . import folder, interrupts, watchdog
from .context import Run, StopRun
from .tasks import Task

POLL_SECONDS = 0.004
NEARLY_FULL = 2 * 2**20
CANCELLED = "cancelled", "Cancelled. The run can be resumed."
PAUSED = "paused", "Paused."


class Driver:
    def __init__(
        self, run: Run, workflow: Task[StopRun], lock: folder.Lock, after: Callable[[], None]
    ) -> None:
        self.run, self._workflow, self._lock, self._after = run, workflow, lock, after
        self.finished = False
        self.error: LoopError | None = None
        self.beat: Callable[[], None] = lambda: None
        """Called every few seconds while `finish` gets on with its steps."""
        self._wish = CANCELLED
        self._ending: StopRun | None = None

    def step(self) -> None:
        if self.finished:
            return
        try:
            if self.run.cancelling and not self.run.paying:
                self.abort()
            else:
                next(self._workflow)
        except StopIteration as end:
            self._conclude(end.value)
        except StopRun as stop:
            self._conclude(stop)
        except LoopError as error:
            self._fail(error)
        except OSError as error:
            self._fail(from_system(error, self.run.folder))
        except Exception as error:
            traceback.print_exc()
            self._fail(
                LoopError(
                    f"Design Loop has a fault ({type(error).__name__}: {error}); the run can be resumed."
                )
            )

    def finish(self) -> None:
        # Ctrl+C takes effect between steps, never halfway through a transaction or a write.
        presses: list[int] = []
        next_beat = 0.0
        try:
            with interrupts.handled_by(lambda number, _: presses.append(number)):
                while not self.finished:
                    self.step()
                    time.sleep(POLL_SECONDS)
                    if presses:
                        presses.clear()
                        self.cancel()
                    if time.monotonic() > next_beat:
                        next_beat = time.monotonic() + watchdog.BEAT_SECONDS
                        self.beat()
        finally:
            self.abort()

    def cancel(self) -> None:
        """Stop now, unless that would waste a paid call; asking twice stops anyway."""
        insisting = self.run.cancelling and self._wish == CANCELLED
        self._stop_soon(CANCELLED, "; cancel again to drop it")
        if insisting:
            self.abort()

    def pause(self) -> None:
        self._stop_soon(PAUSED, ", then pausing")

    def _stop_soon(self, wish: tuple[str, str], then: str) -> None:
        self._wish, self.run.cancelling = wish, True
        if self.run.paying:
            self.run.announce(f"Waiting for the paid reply{then}")
        else:
            self.abort()

    def abort(self, message: str = "") -> None:
        if not self.finished:
            self._end(StopRun("cancelled", self._wish[0], message or self._wish[1]))

    def _fail(self, error: LoopError) -> None:
        with contextlib.suppress(OSError):  # A full disk shows as all kinds of other failures.
            if shutil.disk_usage(self.run.folder).free < NEARLY_FULL:
                error = LoopError(
                    f"The disk that holds {self.run.folder} is full: free some space, then resume."
                )
        self.error = error
        self._end(StopRun("failed", "bad_input" if isinstance(error, InputError) else "error", str(error)))

    def _conclude(self, stop: StopRun) -> None:
        """In a window the report is left to a worker. Batch mode writes it once the result is saved."""
        if self._ending or not self.run.options.window:
            self._end(stop)
        else:
            self._record(stop)
            self._ending, self._workflow = stop, self._report(stop)

    def _report(self, stop: StopRun) -> Task[StopRun]:
        self.run.save()
        self.run.announce("Writing the report")
        yield from self.run.renderer.run(ReportJob(folder=str(self.run.folder)), TextResult)
        return stop

    def _record(self, stop: StopRun) -> None:
        state = self.run.state
        state.status, state.exit_reason, state.message = stop.status, stop.reason, stop.message
        state.pause, state.finishing = stop.pause, False

    def _end(self, stop: StopRun) -> None:
        run, self.finished = self.run, True
        self._record(self._ending or stop)
        # Each of these must happen even if another cannot, as on a full disk.
        with contextlib.ExitStack() as last_acts:
            for act in (self._after, self._lock.release, self._save, run.renderer.stop, run.agents.stop):
                last_acts.callback(act)
            self._workflow.close()

    def _save(self) -> None:
        try:
            self.run.save()
        except OSError as error:
            self.error = self.error or LoopError(f"Cannot write to {self.run.folder}: {error.strerror}.")
            self.run.state.status, self.run.state.message = "failed", str(self.error)
