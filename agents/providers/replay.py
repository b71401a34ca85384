"""Replies copied from an earlier run, step for step."""

from pathlib import Path

from ...schemas.base import inside, write_atomic
from ...schemas.calls import Connection, Outcome, Request
from ...schemas.jobs import AskJob


def answer(job: AskJob, connection: Connection) -> Outcome:
    source, name = Path(connection.replay_from), job.request.reply_name
    folders = [
        path.parent for path in sorted(source.glob("calls/*/request.json")) if (path.parent / name).exists()
    ]
    matching = [
        folder for folder in folders if Request.read(folder / "request.json").step == job.request.step
    ]
    if job.repeat >= len(matching):
        return Outcome(problem=f'The replayed run {source} has no reply for the step "{job.request.step}".')
    reply = inside(source, f"calls/{matching[job.repeat].name}/{name}")
    write_atomic(Path(job.folder, name), reply.read_bytes())
    return Outcome(status="accepted")
