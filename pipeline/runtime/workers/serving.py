"""A worker's main loop. The first line on stdin is its settings; each further line names a job file."""

import contextlib
import json
import math
import os
import queue
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from ....agents import processes
from ....schemas import jobs
from ....schemas.base import Model
from ....schemas.calls import Connection
from ....schemas.errors import InputError, LoopError, from_system
from ... import job_registry
from . import collector, watchdog

Handler = Callable[[Any, Callable[[jobs.Progress], None]], Model]
LONGEST_CALL_SECONDS = 2 * 3600
"""Beyond every provider's own time limits. A call that outlasts it is stuck."""


def listening() -> tuple[queue.Queue[Any], list[Callable[[], None]]]:
    """What arrives on stdin, and a list for what must be done when it closes."""
    # An agent command must find its own packages, not ours.
    os.environ["PYTHONPATH"] = os.environ.pop("DESIGN_LOOP_PYTHONPATH", "")
    processes.use_utf8()
    # On Windows, a blocked read of stdin blocks every DLL that looks at stdin as it loads, such as NumPy's.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    lines: queue.Queue[Any] = queue.Queue()
    cleanups: list[Callable[[], None]] = []
    threading.Thread(target=_listen, args=(pipe, lines, cleanups), daemon=True).start()
    return lines, cleanups


def _scratch() -> Path:
    return Path(os.environ["DESIGN_LOOP_SCRATCH"])


def beat() -> None:
    """Tell the parent's watchdog that this process is waiting on purpose."""
    with contextlib.suppress(OSError):
        (_scratch() / watchdog.HEARTBEAT).touch()


@contextlib.contextmanager
def waiting(seconds: float) -> Iterator[None]:
    """Beat while the block runs, for at most this long."""
    ended = threading.Event()

    def keep_beating() -> None:
        waited = 0.0  # Counted in beats, so that it leaves out the computer's sleep.
        while waited < seconds and not ended.wait(watchdog.BEAT_SECONDS):
            beat()
            waited += watchdog.BEAT_SECONDS

    threading.Thread(target=keep_beating, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def serve(kind: str) -> None:
    if kind == "collector":
        collector.serve()
        return
    lines, cleanups = listening()
    settings = lines.get()
    if kind == "render":
        _serve_renders(lines, settings)
    elif kind == "pages":
        _serve_pages(lines)
    else:
        _serve_calls(lines, Connection.model_validate(settings), cleanups)


def _serve_renders(lines: queue.Queue[Any], settings: Any) -> NoReturn:
    from .render_jobs import RenderJobs

    handle = RenderJobs(settings).handle
    messages = [job_registry.load(job, "worker_messages") for job in job_registry.JOBS]
    while True:
        work(Path(lines.get()), handle, *messages)


def _serve_pages(lines: queue.Queue[Any]) -> NoReturn:
    from . import page_jobs

    def handle(job: Any, report: Callable[[jobs.Progress], None]) -> Model:
        with waiting(math.inf if isinstance(job, jobs.BlindJob) else 0):  # A rating waits for the user.
            return page_jobs.handle(job, report)

    while True:
        work(Path(lines.get()), handle)


def _serve_calls(
    lines: queue.Queue[Any], connection: Connection, cleanups: list[Callable[[], None]]
) -> NoReturn:
    """Each call gets a thread, so that several can be under way."""
    from ....agents import worker
    from ....agents.providers import mailbox

    cleanups.append(mailbox.stop_agents)
    cleanups.append(lambda: collector.start(_scratch().parent, connection))

    def handle(job: Any, _: object) -> Model:
        with waiting(LONGEST_CALL_SECONDS):
            if isinstance(job, jobs.KeychainJob):
                return worker.change_keychain(job, connection)
            return worker.probe(connection) if isinstance(job, jobs.ProbeJob) else worker.ask(job, connection)

    while True:
        threading.Thread(target=work, args=(Path(lines.get()), handle), daemon=True).start()


def _listen(pipe: int, lines: queue.Queue[Any], cleanups: list[Callable[[], None]]) -> None:
    """It also ends this process: stdin closes when the parent ends, however it ends, and even mid-render."""
    try:
        with open(pipe, "rb", buffering=0) as stdin:
            for line in stdin:
                lines.put(json.loads(line))
        for cleanup in cleanups:
            cleanup()
    finally:
        processes.exit_now(0)


def work(name: Path, handle: Handler, *modules: ModuleType) -> None:
    """Carry out the job in a file. Its suffix names its class, in one of `modules` or in `schemas.jobs`."""
    path = _scratch() / name
    try:
        kind = path.suffix[1:]
        job = next(getattr(module, kind) for module in (*modules, jobs) if hasattr(module, kind)).read(path)
        value = handle(job, lambda progress: progress.write(path.with_suffix(".progress")))
        done = jobs.Done(value=value.model_dump(mode="json"))
    except LoopError as error:
        done = jobs.Done(error=str(error), bad_input=isinstance(error, InputError))
    except OSError as error:
        done = jobs.Done(error=str(from_system(error, path.parents[1])))
    except Exception as error:
        traceback.print_exc()
        done = jobs.Done(
            error=f"A worker failed with {type(error).__name__}: {error} (see the logs in the run folder)."
        )
    try:
        done.write(path.with_suffix(".done"))
    except OSError:
        processes.exit_now(1)  # The driver notices a death at once.
