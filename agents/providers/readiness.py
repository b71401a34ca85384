"""Refusing a connection that cannot work or is not allowed, before a run changes anything."""

from pathlib import Path

from ...schemas.calls import Connection
from ...schemas.errors import InputError
from .. import command_line
from ..catalog import Catalog
from . import registry

CHOOSE_A_MODEL = "choose the provider openai (also for local servers) or mailbox"
OFFLINE = "Online access is off: allow it in Preferences > System, or pass --online-mode."


def check(connection: Connection, *, online: bool, generated_meshes: bool = False) -> None:
    """Raises an `InputError` that names the remedy. Nothing is sent."""
    if connection.provider not in registry.CHOICES:
        known = ", ".join(registry.CHOICES)
        raise InputError(f'There is no provider "{connection.provider}": choose one of {known}.')
    Catalog(connection)  # Reads the user's own catalog, which may be malformed.
    keys = [getattr(connection, field) for field in registry.KEY_VARIABLES]
    if not all(key.isascii() and key.isprintable() for key in keys):
        raise InputError("An API key has characters that no key has: copy it again.")
    provider = registry.lookup(connection.provider)
    if generated_meshes and "mesh" not in provider.abilities:
        if "image" not in provider.abilities:
            raise InputError(
                f"Generated meshes start from generated images, which need a model: {CHOOSE_A_MODEL}."
            )
        _check_provider(registry.MESH_SERVICE, connection, online=online)
    _check_provider(provider, connection, online=online)


def _check_provider(provider: registry.Provider, connection: Connection, *, online: bool) -> None:
    if provider.remote and not online:
        raise InputError(OFFLINE)
    at_other_server = False
    if "base_url" in provider.settings:
        if not connection.base_url.startswith(("http://", "https://")) or not connection.host:
            raise InputError(
                "The base URL must start with http:// or https://, as in http://localhost:11434/v1."
            )
        at_other_server = connection.host != provider.host
    key = provider.key
    if key and not at_other_server and not getattr(connection, key.field):
        raise InputError(
            f"There is no {key.label}: set {key.variable}, or paste one in the add-on's preferences."
        )
    if "replay_from" in provider.settings and not _has_calls(connection.replay_from):
        raise InputError("The replay provider needs the folder of an earlier run that has calls (--replay).")
    if "agent_command" in provider.settings and connection.agent_command:
        _check_agent_command(connection.agent_command)


def _has_calls(run_folder: str) -> bool:
    return bool(run_folder) and Path(run_folder, "calls").is_dir()


def _check_agent_command(command: str) -> None:
    try:
        program = command_line.split(command)[0]
    except (ValueError, IndexError):
        raise InputError("The agent command is blank or has an unclosed quote.") from None
    if not command_line.find_program(program):
        raise InputError(f'The agent command\'s program "{program}" was not found.')
