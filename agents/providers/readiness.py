"""Refusing a connection that cannot work or is not allowed, before a run changes anything."""

from pathlib import Path
from urllib.parse import urlsplit

from ...schemas.calls import Connection
from ...schemas.errors import InputError
from .. import command_line
from ..catalog import Catalog
from . import registry
from .agent_presets import PRESETS
from .entry import Provider

CHOOSE_A_MODEL = "choose a provider or a coding agent"
OFFLINE = "Online access is off: allow it in Preferences > System, or pass --online-mode."


def check(connection: Connection, *, online: bool, generated_meshes: bool = False) -> None:
    """Raises an `InputError` that names the remedy. Nothing is sent."""
    if connection.provider not in registry.CHOICES:
        known = ", ".join(registry.CHOICES)
        raise InputError(f'There is no provider "{connection.provider}": choose one of {known}.')
    Catalog(connection)  # Reads the user's own catalog, which may be malformed.
    keys = [getattr(connection, key.field) for key in registry.keys_of(connection.provider)]
    if not all(key.isascii() and key.isprintable() for key in keys):
        raise InputError("An API key has characters that no key has: copy it again.")
    provider = registry.lookup(connection.provider)
    if generated_meshes and "mesh" not in provider.abilities:
        require_images(connection, "Generating meshes")
        _check_provider(registry.MESH_SERVICE, connection, online=online)
    _check_provider(provider, connection, online=online)


def require_images(connection: Connection, purpose: str, alternative: str = "") -> None:
    """Refuse a provider or an agent that cannot paint."""
    provider = registry.lookup(connection.provider)
    preset = PRESETS.get(connection.agent) if provider.uses_mailbox else None
    if preset or "image" not in provider.abilities:
        painters = [one.label for one in registry.CHOICES.values() if one.image_model]
        unable = f" that can paint, which {(preset or provider).label} cannot" if provider.has_model else ""
        choices = f"{', '.join(painters[:-1])} or {painters[-1]}"
        raise InputError(f"{purpose} needs a model{unable}: choose {choices}{alternative}.")


def ready_message(connection: Connection) -> str:
    """What Test Connection says, after `check`, of a provider that has no server to try."""
    provider = registry.lookup(connection.provider)
    if provider.uses_mailbox and (preset := PRESETS.get(connection.agent)):
        return (
            f"{preset.label} is installed. If you have not signed in, run {preset.name} once in a terminal."
        )
    return provider.ready_message


def _check_provider(provider: Provider, connection: Connection, *, online: bool) -> None:
    preset = PRESETS.get(connection.agent) if provider.uses_mailbox else None
    if (provider.remote or preset) and not online:
        raise InputError(OFFLINE)
    base_url = connection.base_url if "base_url" in provider.settings else ""
    if "base_url" in provider.settings and not _is_address(base_url):
        example = provider.base_url or "http://localhost:8080/v1"
        raise InputError(f"The base URL must start with http:// or https://, as in {example}.")
    key = provider.key
    if key and provider.needs_key(base_url) and not getattr(connection, key.field):
        raise InputError(
            f"There is no {key.label}: set {key.variable}, or paste one in the add-on's preferences."
        )
    if provider.uses_mailbox and connection.agent and not preset:
        raise InputError(f'There is no agent "{connection.agent}": choose one of {", ".join(PRESETS)}.')
    if preset and not command_line.find_program(preset.name):
        raise InputError(
            f'{preset.label} was not found: install it, so that "{preset.name}" is on your PATH.'
        )
    if "replay_from" in provider.settings and not _has_calls(connection.replay_from):
        raise InputError("The replay provider needs the folder of an earlier run that has calls (--replay).")
    if "agent_command" in provider.settings and connection.agent_command:
        _check_agent_command(connection.agent_command)


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _has_calls(run_folder: str) -> bool:
    return bool(run_folder) and Path(run_folder, "calls").is_dir()


def _check_agent_command(command: str) -> None:
    try:
        program = command_line.split(command)[0]
    except (ValueError, IndexError):
        raise InputError("The agent command is blank or has an unclosed quote.") from None
    if not command_line.find_program(program):
        raise InputError(f'The agent command\'s program "{program}" was not found.')
