"""Where items run: in processes of this machine, or in those that a Dask cluster's workers start."""

import contextlib
import itertools
import os
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...agents.processes import Process
from ...agents.providers.registry import KEY_VARIABLES
from ...schemas.batch import ItemJob, ItemProblems
from ...schemas.errors import InputError, LoopError
from ..runtime.control.host import Defaults
from ..runtime.tasks import Task
from ..runtime.workers.process import Worker, WorkerLostError
from ..runtime.workers.watchdog import AwakeClock

POLL_SECONDS = 0.02
GRACE_SECONDS = 120
"""How long an item waits for a call that is under way, once the batch has gone."""
EXIT_SECONDS = 10
"""How much longer its process may take to end."""
SCRATCH = ".item-"
JobOutcome = tuple[Any, ItemProblems | LoopError]
"""A job, and what came of it."""


class ItemWorker(Worker):
    """A Blender that runs one item after another, and stays loaded between them."""

    def __init__(self, home: Path, defaults: Defaults, devices: dict[str, Any]) -> None:
        keys = {variable: os.environ.get(variable, "") for variable in KEY_VARIABLES}
        chosen = {name: value for name, value in defaults.items() if value not in (None, "")}
        chosen["keys"] = keys | defaults.get("keys", {})
        super().__init__("item", home, lambda: {"defaults": chosen, "devices": devices})
        self.scratch = home / f"{SCRATCH}{uuid.uuid4().hex[:8]}"

    def attempt(self, job: ItemJob) -> Task[ItemProblems | LoopError]:
        try:
            with contextlib.suppress(WorkerLostError):  # The next process resumes the run.
                return (yield from self.run(job, ItemProblems))
            return (yield from self.run(job, ItemProblems))
        except LoopError as error:
            return error

    def dismiss(self) -> Process | None:
        """It ends by itself once its stdin is closed, as soon as no reply would be lost."""
        if self._process and self._process.stdin:
            with contextlib.suppress(OSError):
                self._process.stdin.close()
        return self._process


def _close(workers: list[ItemWorker]) -> None:
    try:
        clock = AwakeClock()
        for process in filter(None, [worker.dismiss() for worker in workers]):
            # On Windows, Ctrl+C would not interrupt `wait`.
            while process.poll() is None and clock.read() < GRACE_SECONDS + EXIT_SECONDS:
                time.sleep(POLL_SECONDS)
    finally:
        for worker in workers:
            worker.stop()


class LocalPool:
    """A fixed number of item workers on this machine."""

    def __init__(self, home: Path, processes: int, defaults: Defaults, devices: dict[str, Any]) -> None:
        self._workers = [ItemWorker(home, defaults, devices) for _ in range(processes)]

    def run(self, jobs: list[ItemJob]) -> Iterator[JobOutcome]:
        waiting = deque(jobs)
        busy: dict[ItemWorker, tuple[ItemJob, Task[ItemProblems | LoopError]]] = {}
        while waiting or busy:
            for worker in self._workers:
                if waiting and worker not in busy:
                    busy[worker] = waiting[0], worker.attempt(waiting.popleft())
            for worker, (job, task) in [*busy.items()]:
                try:
                    next(task)
                except StopIteration as end:
                    del busy[worker]
                    yield job, end.value
            time.sleep(POLL_SECONDS)

    def close(self) -> None:
        _close(self._workers)


class DaskPool:
    """Dask places the items, and hands those of a lost worker to another, which resumes their runs."""

    def __init__(self, home: Path, processes: int | None, address: str, log: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError('--scheduler needs the pip package\'s extra: "design-loop[cluster]".') from None
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        if not self._client.nthreads():
            log("The cluster has no workers yet; waiting for one.")
        self._home, self._processes, self._completed = home, processes, distributed.as_completed
        self._sent: dict[Any, ItemJob] = {}

    def run(self, jobs: list[ItemJob]) -> Iterator[JobOutcome]:
        waiting = enumerate(jobs)
        futures = self._completed(loop=self._client.loop)

        def submit(count: int | None) -> None:
            for number, job in itertools.islice(waiting, count):
                future = self._client.submit(_perform, str(self._home), job, pure=False, priority=-number)
                self._sent[future] = job
                futures.add(future)

        submit(self._processes)
        for future in futures:
            submit(1)
            try:
                outcome = future.result()
            except Exception as error:  # Whatever the cluster has to report, such as a missing package.
                outcome = LoopError(f"The cluster reports {type(error).__name__}: {error}")
            yield self._sent.pop(future), outcome

    def close(self) -> None:
        with contextlib.closing(self._client):
            if self._client.status == "running":
                self._client.cancel([*self._sent])
                self._client.run(_release, str(self._home), on_error="ignore")


_idle: dict[str, list[ItemWorker]] = {}
"""In a cluster's worker: by batch, the processes that wait for another item."""


def _perform(home: str, job: ItemJob) -> ItemProblems | LoopError:
    """A task on the cluster. Blender needs a main thread, so here too the item runs in a child process."""
    if not Path(home).is_dir():
        return InputError(f"A worker of the cluster cannot see {job.base}: share it under the same path.")
    idle = _idle.setdefault(home, [])
    try:
        worker = idle.pop()
    except IndexError:
        worker = ItemWorker(Path(home), {}, {})
    task = worker.attempt(job)
    try:
        while True:
            next(task)
            time.sleep(POLL_SECONDS)
            if _idle.get(home) is not idle:  # The batch was stopped.
                return LoopError("Cancelled.")
    except StopIteration as end:
        return end.value
    finally:
        if _idle.get(home) is idle:
            idle.append(worker)
        else:
            _close([worker])


def _release(home: str) -> None:
    _close(_idle.pop(home, []))
