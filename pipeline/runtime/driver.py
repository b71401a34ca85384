"""Steps a workflow and records how it ends. A timer calls `step`; batch mode calls `finish`."""

import contextlib
import shutil
import time
import traceback
from collections.abc import Callable

from ...schemas.errors import InputError, LoopError, from_system
from ...schemas.jobs import ReportJob, TextResult
from . import interrupts
from .context import Run, StopRun
from .storage import folder
from .tasks import Task
from .workers import watchdog

POLL_SECONDS = 0.004
"""The sleep between steps with no window: short beside a worker's job, and long enough not to spin."""
NEARLY_FULL_BYTES = 2 * 2**20
"""With fewer bytes free, a failure is blamed on the disk."""
# The exit reason and the message of a run that the user stops.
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
        self._user_stop = CANCELLED
        self._ending: StopRun | None = None
        """How the workflow ended, while its report is still being written."""

    def step(self) -> None:
        """Run the workflow until it next waits. No exception escapes: an error ends the run as failed."""
        if self.finished:
            return
        try:
            if self.run.cancelling and not self.run.paid_calls_in_flight:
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
        """Step until the run ends. It blocks, so it is for use with no window."""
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
        asked_twice = self.run.cancelling and self._user_stop == CANCELLED
        self._stop_soon(CANCELLED, "; cancel again to drop it")
        if asked_twice:
            self.abort()

    def pause(self) -> None:
        self._stop_soon(PAUSED, ", then pausing")

    def _stop_soon(self, user_stop: tuple[str, str], then: str) -> None:
        self._user_stop, self.run.cancelling = user_stop, True
        if self.run.paid_calls_in_flight:
            self.run.announce(f"Waiting for the paid reply{then}")
        else:
            self.abort()

    def abort(self, message: str = "") -> None:
        """End the run at once, even if that drops a paid reply."""
        if not self.finished:
            self._end(StopRun("cancelled", self._user_stop[0], message or self._user_stop[1]))

    def _fail(self, error: LoopError) -> None:
        with contextlib.suppress(OSError):  # A full disk shows as all kinds of other failures.
            if shutil.disk_usage(self.run.folder).free < NEARLY_FULL_BYTES:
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
        with contextlib.ExitStack() as cleanups:
            for cleanup in (self._after, self._lock.release, self._save, run.renderer.stop, run.agents.stop):
                cleanups.callback(cleanup)
            self._workflow.close()

    def _save(self) -> None:
        try:
            self.run.save()
        except OSError as error:
            self.error = self.error or LoopError(f"Cannot write to {self.run.folder}: {error.strerror}.")
            self.run.state.status, self.run.state.message = "failed", str(self.error)
