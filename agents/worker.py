"""The agent worker's jobs. The main one is to lay out a request's folder and have the provider answer it."""

import importlib
import json
import shutil
from pathlib import Path
from typing import Protocol, cast

from PIL import Image

from ..schemas.base import write_atomic
from ..schemas.calls import PROMPT, Connection, Outcome
from ..schemas.errors import LoopError
from ..schemas.jobs import AskJob, KeychainJob, Probe, TextResult
from . import keychain
from .providers import registry
from .providers.entry import Provider
from .roles import ROLES, prompt

OUTCOME = "outcome.json"


class Backend(Protocol):
    """A module of `providers`, which an entry of the registry names."""

    def answer(self, job: AskJob, connection: Connection) -> Outcome:
        """Send the request that is in the job's folder, and leave the reply there."""


class ServerBackend(Backend, Protocol):
    """That of a remote provider which the user can choose."""

    def probe(self, connection: Connection) -> Probe:
        """Try the address and the key, at no cost."""


class QueueBackend(Backend, Protocol):
    """One whose `answer` only places an order, and returns its `request_id`."""

    def collect(self, job: AskJob, bought: Outcome, connection: Connection) -> Outcome:
        """Wait for what was ordered, and download it."""


def ask(job: AskJob, connection: Connection) -> Outcome:
    connection = keychain.with_key(connection, job.provider)
    outcome = _answer(job, Path(job.folder), connection)
    outcome.problem = connection.without_keys(outcome.problem)
    outcome.write(Path(job.folder, OUTCOME))
    return outcome


def probe(connection: Connection) -> Probe:
    backend = cast(ServerBackend, _backend(registry.lookup(connection.provider)))
    return backend.probe(keychain.with_key(connection, connection.provider))


def change_keychain(job: KeychainJob, connection: Connection) -> TextResult:
    """The connection brings the key, since a job travels in a file. With none, the key is forgotten."""
    if connection.api_key:
        keychain.remember(job.variable, connection.api_key)
        return TextResult(text="The key is in the system's keychain.")
    keychain.forget(job.variable)
    return TextResult(text="The key was removed from the system's keychain.")


def _backend(provider: Provider) -> Backend:
    """Imported on first use, since its libraries are slow to load."""
    if provider.backend is None:
        raise LoopError(f'The provider "{provider.name}" cannot answer requests, so nothing was sent.')
    return cast(Backend, importlib.import_module(f".providers.{provider.backend}", __package__))


def _answer(job: AskJob, folder: Path, connection: Connection) -> Outcome:
    provider = registry.lookup(job.provider)
    backend = _backend(provider)
    if job.bought:
        return cast(QueueBackend, backend).collect(job, job.bought, connection)
    _write_request(job, folder, connection)
    if provider.remote or provider.metered:
        # After a crash, this tells a call that may have been charged from one that was never sent.
        Outcome(status="submitting", cost_usd=job.ceiling).write(folder / OUTCOME, durable=True)
    return backend.answer(job, connection)


def _write_request(job: AskJob, folder: Path, connection: Connection) -> None:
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
    uses_mailbox = registry.lookup(job.provider).uses_mailbox
    if uses_mailbox and connection.agent:
        images = ", ".join(f"`{picture.file}`" for picture in request.pictures)
        sections.append(prompt("printed_reply", images=images))
    elif uses_mailbox:
        note = (
            "`reply.schema.json` is its exact schema." if role.reply else f"Its size: {request.image_size}."
        )
        sections.append(prompt("mailbox", reply_name=request.reply_name, schema_note=note))
    write_atomic(folder / PROMPT, ("\n\n".join(sections) + "\n").encode())
    request.write(folder / "request.json")  # Last, so that whoever watches for it finds the rest.


def _check_picture(path: str) -> None:
    """A damaged one would waste the call."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            image.verify()
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise LoopError(f"{path} is missing or damaged, so it was not sent.") from None
