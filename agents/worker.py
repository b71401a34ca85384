"""The agent worker's one job: lay out a request's folder, and have the provider answer it."""

import json
import shutil
from pathlib import Path

from PIL import Image

from ..schemas.base import write_atomic
from ..schemas.calls import Connection, Outcome
from ..schemas.errors import LoopError
from ..schemas.jobs import AskJob, Probe
from .providers import mailbox, replay
from .roles import ROLES, prompt

OUTCOME = "outcome.json"


def ask(job: AskJob, connection: Connection) -> Outcome:
    outcome = _answer(job, Path(job.folder), connection)
    outcome.problem = connection.without_keys(outcome.problem)
    outcome.write(Path(job.folder, OUTCOME))
    return outcome


def probe(connection: Connection) -> Probe:
    from .providers import openai_api

    return openai_api.probe(connection)


def _answer(job: AskJob, folder: Path, connection: Connection) -> Outcome:
    if job.provider == "fal":
        from .providers import fal  # The SDKs take half a second to import.

        if job.bought:
            return fal.collect(job, job.bought, connection)
    text = _lay_out(job, folder)
    if job.provider in ("mailbox", "replay"):
        return (mailbox if job.provider == "mailbox" else replay).answer(job, connection)
    if job.provider == "openai":
        from .providers import openai_api
    Outcome(status="submitting", cost_usd=job.ceiling).write(folder / OUTCOME, durable=True)
    return fal.submit(job, connection) if job.provider == "fal" else openai_api.answer(job, text, connection)


def _lay_out(job: AskJob, folder: Path) -> str:
    request, role = job.request, ROLES[job.request.role]
    folder.mkdir(parents=True, exist_ok=True)
    for picture, source in zip(request.pictures, job.sources, strict=True):
        _check_picture(source)
        shutil.copyfile(source, folder / picture.file)
    sections = [job.prompt]
    if role.reply:
        listing = "\n".join(f"- `{picture.file}`: {picture.caption}" for picture in request.pictures)
        sections += [f"## Images, in order\n\n{listing}", role.format_text()]
        write_atomic(folder / "reply.schema.json", json.dumps(role.schema, indent=1).encode())
    if job.provider == "mailbox":
        note = (
            "`reply.schema.json` is its exact schema." if role.reply else f"Its size: {request.image_size}."
        )
        sections.append(prompt("mailbox", reply_name=request.reply_name, schema_note=note))
    text = "\n\n".join(sections) + "\n"
    write_atomic(folder / "prompt.md", text.encode())
    request.write(folder / "request.json")  # Last, so that whoever watches for it finds the rest.
    return text


def _check_picture(path: str) -> None:
    """A damaged one would waste the call."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            image.verify()
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise LoopError(f"{path} is missing or damaged, so it was not sent.") from None
