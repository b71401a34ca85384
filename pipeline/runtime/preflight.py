"""Refusing what cannot work, before anything is changed."""

from pathlib import Path

from ...agents import command_line
from ...agents.catalog import Catalog
from ...schemas.errors import InputError
from ...schemas.state import State
from .context import RunOptions

CHOICES = "choose the provider openai (also for local servers) or mailbox"
OFFLINE = "Online access is off: allow it in Preferences > System, or pass --online-mode."


def check_connection(state: State | None, run_options: RunOptions) -> None:
    given = run_options.connection
    Catalog(given)
    if not all(key.isascii() and key.isprintable() for key in (given.api_key, given.fal_key)):
        raise InputError("An API key has characters that no key has: copy it again.")
    if state and state.meshes == "fal" and given.provider != "replay":
        if given.provider == "none":
            raise InputError(f"Generated meshes start from generated images, which need a model: {CHOICES}.")
        if not run_options.online or not given.fal_key:
            no_key = "There is no fal key: set FAL_KEY, or paste one in the add-on's preferences."
            raise InputError(no_key if run_options.online else OFFLINE)
    if given.provider == "openai":
        if not run_options.online:
            raise InputError(OFFLINE)
        if not given.base_url.startswith(("http://", "https://")) or not given.host:
            raise InputError(
                "The base URL must start with http:// or https://, as in http://localhost:11434/v1."
            )
        if not given.api_key and given.host == "api.openai.com":
            raise InputError(
                "There is no API key: set OPENAI_API_KEY, or paste one in the add-on's preferences."
            )
    elif given.provider == "replay" and not Path(given.replay_from or "?", "calls").is_dir():
        raise InputError("The replay provider needs the folder of an earlier run that has calls (--replay).")
    elif given.provider == "mailbox" and given.agent_command:
        try:
            program = command_line.split(given.agent_command)[0]
        except (ValueError, IndexError):
            raise InputError("The agent command is blank or has an unclosed quote.") from None
        if not command_line.find_program(program):
            raise InputError(f'The agent command\'s program "{program}" was not found.')
