"""The driver's end of a worker process. Nothing here blocks or uses a thread."""

import contextlib
import json
import math
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

import pydantic

from ....agents.processes import Process
from ....agents.providers.registry import SECRET_VARIABLES
from ....schemas.base import Model
from ....schemas.errors import InputError, LoopError
from ....schemas.jobs import Done, Progress, WorkerJob
from ..tasks import Task
from . import watchdog

M = TypeVar("M", bound=Model)

WITH_BLENDER = ("render", "item")
"""The kinds of worker that load bpy."""
BOOT = str(Path(__file__).with_name("boot.py"))
PACKAGES = str(Path(pydantic.__file__).parents[1])


def python_command(kind: str) -> list[str]:
    return [sys.executable, "-s", "-P", BOOT, kind]


def _blender() -> str:
    """The executable, if this is one. A batch starts workers without loading the module."""
    return sys.modules["bpy"].app.binary_path if "bpy" in sys.modules else ""


class WorkerLostError(LoopError):
    """The process died, hung or overran, and has been stopped. The next job starts another."""


class WorkerOverranError(WorkerLostError):
    """The job took longer than it was given, so there is no point in trying it again."""


class Worker:
    """A child process that starts on demand and takes jobs as files in its scratch folder."""

    def __init__(
        self, kind: Literal["agent", "render", "pages", "item"], folder: Path, settings: Callable[[], Any]
    ) -> None:
        self.kind, self.settings = kind, settings
        self.log, self.scratch = folder / f"{kind}.log", folder / f".{kind}"
        self._process: Process | None = None
        self.busy_seconds = 0.0

    def start(self) -> Process:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self.scratch.mkdir(exist_ok=True)
            with self.log.open("ab") as log:
                self._process = Process(
                    self._command(),
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    env=self._environment(),
                )
            self._send(self.settings())  # On stdin, so that keys are in no file and no process list.
        return self._process

    def _command(self) -> list[str]:
        if self.kind in WITH_BLENDER and _blender():
            options = ["--background", "--factory-startup", "--disable-autoexec", "--python-use-system-env"]
            return [
                _blender(),
                *options,
                "--python-exit-code",
                "1",
                "--python",
                BOOT,
                "--",
                self.kind,
            ]
        return python_command(self.kind)

    def _environment(self) -> dict[str, str]:
        environment = {name: value for name, value in os.environ.items() if name not in SECRET_VARIABLES}
        environment["DESIGN_LOOP_PYTHONPATH"] = environment.get("PYTHONPATH", "")
        environment["PYTHONPATH"] = PACKAGES
        environment["DESIGN_LOOP_SCRATCH"] = str(self.scratch)
        if self.kind in WITH_BLENDER:
            environment.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin against Cycles.
            if _blender():
                environment.pop("PYTHONHOME", None)
            # Under factory settings Blender would delete the extension wheels of the user's own profile.
            environment = {k: v for k, v in environment.items() if not k.startswith("BLENDER_USER_")}
            environment |= dict.fromkeys(("BLENDER_USER_RESOURCES", "TMPDIR", "TEMP"), str(self.scratch))
        return environment

    def _send(self, message: Any) -> None:
        if self._process and self._process.stdin:
            with contextlib.suppress(OSError):  # A death is noticed while waiting for the result.
                self._process.stdin.write(json.dumps(message).encode() + b"\n")
                self._process.stdin.flush()

    def run(
        self,
        job: WorkerJob,
        result: type[M],
        *,
        watch: Callable[[Progress], None] | None = None,
        seconds: float = math.inf,
    ) -> Task[M]:
        """A render worker that dies or hangs gets one more try. An agent's job may have been paid for."""
        started = time.monotonic()
        try:
            return (yield from self._try(job, result, watch, seconds))
        except WorkerLostError as error:
            if self.kind != "render" or isinstance(error, WorkerOverranError):
                raise
            return (yield from self._try(job, result, watch, seconds))
        finally:
            self.busy_seconds += time.monotonic() - started

    def _try(
        self, job: WorkerJob, result: type[M], watch: Callable[[Progress], None] | None, seconds: float
    ) -> Task[M]:
        process = self.start()
        # Never a name from before: Windows may have kept an earlier process's result from being deleted.
        path = self.scratch / f"{uuid.uuid4().hex[:8]}.{type(job).__name__}"
        finished, progress = path.with_suffix(".done"), path.with_suffix(".progress")
        job.write(path)
        self._send(path.name)  # Short, since a pipe on Windows blocks its writer once it holds 4 KB.
        hang_detector = watchdog.Watchdog(process, [self.scratch / watchdog.HEARTBEAT, progress])
        clock, seen = watchdog.AwakeClock(), 0
        while not finished.exists():
            if process.poll() is not None:
                if finished.exists():
                    break
                raise WorkerLostError(self._give_up(process, "stopped unexpectedly"))
            if symptom := hang_detector.symptom():
                raise WorkerLostError(self._give_up(process, f"{symptom}, and was stopped"))
            if clock.read() > seconds:
                raise WorkerOverranError(self._give_up(process, "took too long"))
            written = watchdog.written_at(progress) if watch else 0
            if watch and written not in (0, seen):
                seen = written
                watch(Progress.read(progress))
            yield
        done = Done.read(finished)
        if done.error:
            raise (InputError if done.bad_input else LoopError)(done.error)
        return result.model_validate(done.value)

    def _give_up(self, process: Process, what: str) -> str:
        if process is self._process:  # Another job may already have started the next one.
            self.stop()
        return f"The {self.kind} worker {what}; see {self.log}."

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                if process.stdin:
                    process.stdin.close()
                if self.kind == "agent":
                    process.wait(1)  # It stops the agent commands that it launched.
            process.kill()
            process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)
