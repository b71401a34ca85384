"""A worker's main loop. The first line on stdin is its settings; each further line names a job file."""

import json
import os
import queue
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...schemas import jobs
from ...schemas.base import Model
from ...schemas.calls import Connection
from ...schemas.errors import InputError, LoopError, from_system

Handler = Callable[[Any, Callable[[jobs.Progress], None]], Model]


def listening() -> tuple[queue.Queue[Any], list[Callable[[], None]]]:
    """What arrives on stdin, and a list for what must be done when it closes."""
    # An agent command must find its own packages, not ours.
    os.environ["PYTHONPATH"] = os.environ.pop("DESIGN_LOOP_PYTHONPATH", "")
    lines: queue.Queue[Any] = queue.Queue()
    last_acts: list[Callable[[], None]] = []
    threading.Thread(target=_listen, args=(lines, last_acts), daemon=True).start()
    return lines, last_acts


def serve(kind: str) -> None:
    lines, last_acts = listening()
    settings = lines.get()
    if kind == "render":
        from .render_jobs import RenderJobs

        handle = RenderJobs(settings).handle
        while True:
            work(Path(lines.get()), handle)
    if kind == "pages":
        from . import page_jobs

        while True:
            work(Path(lines.get()), page_jobs.handle)
    from ...agents import worker
    from ...agents.providers import mailbox

    last_acts.append(mailbox.stop_agents)
    connection = Connection.model_validate(settings)

    def answer(job: Any, _: object) -> Model:
        return worker.probe(connection) if isinstance(job, jobs.ProbeJob) else worker.ask(job, connection)

    while True:
        threading.Thread(target=work, args=(Path(lines.get()), answer), daemon=True).start()


def _listen(lines: queue.Queue[Any], last_acts: list[Callable[[], None]]) -> None:
    """Also the watchdog: stdin closes when the parent ends, however it ends, and even mid-render."""
    try:
        with open(0, "rb", buffering=0) as stdin:
            for line in stdin:
                lines.put(json.loads(line))
        for act in last_acts:
            act()
    finally:
        os._exit(0)


def work(path: Path, handle: Handler, kinds: Any = jobs) -> None:
    try:
        job = getattr(kinds, path.suffix[1:]).read(path)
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
        os._exit(1)  # The driver would wait for ever; it does notice a death.
