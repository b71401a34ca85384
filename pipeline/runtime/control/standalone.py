"""The requests that make no run: a check, a program or transaction, a connection test, a key to remember."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ....agents.providers import readiness, registry
from ....schemas import jobs
from ....schemas.calls import Connection
from ....schemas.checks import Check, Checks
from ....schemas.errors import InputError
from ....schemas.requests import ApplyRequest, CheckRequest, RunRequest
from ....schemas.spec import Spec
from ....schemas.transactions import Reply, Transaction
from ...blender import files
from ...blender.transactions import execution
from ...blender.transactions.edit import Workspace
from ...modeling.programs import source
from ..context import render_settings
from ..storage import outputs
from ..tasks import Task
from ..workers.process import M, Worker
from . import request_options
from .host import Host

AGENT_JOB_SECONDS = 120
"""Long enough for the user to unlock the keychain."""


def check(request: CheckRequest) -> list[Check]:
    from ...blender.audit.documents import check_file  # The sidebar leaves this to a worker.

    if request.file is None:
        raise InputError("Name the file to check.")
    return check_file(request.file, Spec.read(request.spec) if request.spec else None, request.reference)


def check_in_worker(request: CheckRequest, scene: Any, on_stage: Callable[[str], None]) -> Task[list[Check]]:
    if request.reference:
        raise InputError("Only `check` compares with a reference.")
    spec = Spec.read(request.spec) if request.spec else None
    with tempfile.TemporaryDirectory(dir=bpy.app.tempdir or None, ignore_cleanup_errors=True) as folder:
        worker = Worker("render", Path(folder), render_settings)
        file = request.file or Path(folder, "scene.blend")
        job = jobs.CheckJob(file=str(file.absolute()), spec=spec, mirror=request.file is None)
        try:
            worker.start()
            if job.mirror:
                files.save_mirror(scene, file)
            return (
                yield from worker.run(job, Checks, watch=lambda progress: on_stage(progress.stage))
            ).checks
        finally:
            worker.stop()


def apply(request: ApplyRequest) -> Reply:
    outputs.check_blend(request.out, request.scene)
    folder = request.dir or request.transaction.parent
    workspace = Workspace("apply", folder, request_options.scope(request), keeps_history=False)
    if request.transaction.suffix.lower() == ".py":
        from ...blender import programs  # It loads the modeling library.

        program = source.read(request.transaction)
        scene = files.open_blend(request.scene)
        reply = programs.apply(scene, program, workspace)
    else:
        transaction = Transaction.read(request.transaction)
        scene = files.open_blend(request.scene)
        reply = execution.apply(scene, transaction, workspace)
    if not reply.error:
        files.save_copy(scene, request.out)
    return reply


def probe_connection(request: RunRequest, host: Host) -> Task[jobs.Probe]:
    connection = request_options.connection(request, host)
    readiness.check(connection, online=host.online, generated_meshes=False)
    if not registry.lookup(connection.provider).remote:
        return jobs.Probe(works=True, message=readiness.ready_message(connection))
    return (yield from _in_agent_worker(jobs.ProbeJob(), jobs.Probe, connection))


def change_keychain(variable: str, key: str) -> Task[jobs.TextResult]:
    job = jobs.KeychainJob(variable=variable)
    return (yield from _in_agent_worker(job, jobs.TextResult, Connection(api_key=key)))


def _in_agent_worker(job: jobs.WorkerJob, result: type[M], connection: Connection) -> Task[M]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        worker = Worker("agent", Path(folder), connection.model_dump)
        try:
            return (yield from worker.run(job, result, seconds=AGENT_JOB_SECONDS))
        finally:
            worker.stop()
