"""The process that outlives a run which ends while fal still has one of its meshes.

fal forgets a finished job within an hour, and a run that has crashed or was quit may be resumed much later.
"""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from ....agents import worker
from ....agents.processes import Process
from ....agents.providers import registry
from ....schemas.calls import ORDER, Connection, Outcome, Request
from ....schemas.errors import InputError, LoopError
from ....schemas.jobs import AskJob
from .process import PACKAGES, python_command

WAITS_SECONDS = (5, 15, 60, 240, 600, 1_200, 1_200)
"""Before each try. They span most of the hour for which fal remembers a job."""


def start(run: Path, connection: Connection) -> None:
    """The agent worker's last act."""
    if not (connection.fal_key and _uncollected(run)):
        return
    quiet = subprocess.DEVNULL
    environment = os.environ | {"PYTHONPATH": PACKAGES}
    process = Process(
        python_command("collector"), stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=environment
    )
    assert process.stdin
    with process.stdin as pipe:
        pipe.write(json.dumps([str(run), connection.fal_key]).encode())


def serve() -> None:
    run, key = json.loads(sys.stdin.buffer.read())
    for seconds in WAITS_SECONDS:
        time.sleep(seconds)
        for job in _uncollected(Path(run)):
            with contextlib.suppress(LoopError):
                worker.ask(job, Connection(fal_key=key))
        if not _uncollected(Path(run)):
            return


def _uncollected(run: Path) -> list[AskJob]:
    """Read afresh each time, since the run may have been resumed or deleted."""
    jobs = []
    for folder in (order.parent for order in run.glob(f"calls/*/{ORDER}")):
        with contextlib.suppress(InputError):
            outcome, request = Outcome.read(folder / worker.OUTCOME), Request.read(folder / "request.json")
            if outcome.request_id and not outcome.problem and not (folder / request.reply_name).exists():
                jobs.append(
                    AskJob(
                        folder=str(folder),
                        provider=registry.MESH_SERVICE.name,
                        request=request,
                        bought=outcome,
                    )
                )
    return jobs
