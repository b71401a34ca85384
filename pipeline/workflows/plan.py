"""Before anything leaves the machine: is the connection usable, and does the user agree?"""

import shutil
from pathlib import Path
from typing import Any

from ...agents.catalog import Catalog
from ...agents.providers.mailbox import arguments
from ...agents.roles import Role
from ...schemas.errors import InputError
from ..run.context import Attendance, Run

CHOICES = "choose the provider openai (also for local servers) or mailbox"


def check_connection(attendance: Attendance) -> None:
    connection = attendance.connection
    Catalog(connection)
    if connection.provider == "openai":
        if not attendance.online:
            raise InputError("Online access is off: allow it in Preferences > System, or pass --online-mode.")
        if not connection.base_url.startswith(("http://", "https://")) or not connection.host:
            raise InputError(
                "The base URL must start with http:// or https://, as in http://localhost:11434/v1."
            )
        if not connection.api_key and connection.host == "api.openai.com":
            raise InputError(
                "There is no API key: set OPENAI_API_KEY, or paste one in the add-on's preferences."
            )
        if not (connection.api_key.isascii() and connection.api_key.isprintable()):
            raise InputError("The API key has characters that no key has: copy it again.")
    elif connection.provider == "replay" and not Path(connection.replay_from or "?", "calls").is_dir():
        raise InputError("The replay provider needs the folder of an earlier run that has calls (--replay).")
    elif connection.provider == "mailbox" and connection.agent_command:
        try:
            program = arguments(connection.agent_command)[0]
        except (ValueError, IndexError):
            raise InputError("The agent command is blank or has an unclosed quote.") from None
        if not shutil.which(program):
            raise InputError(f'The agent command\'s program "{program}" was not found.')


def agree(run: Run, sent: str, once: list[Role[Any]], each_round: list[Role[Any]]) -> None:
    """Show the plan once for each destination."""
    connection, limits = run.attendance.connection, run.state.limits
    if connection.provider == "openai":
        catalog, where = Catalog(connection), connection.host
        models = ", ".join(f"{role.name} {catalog.model(role)}" for role in once + each_round)
        per_round, first = (sum(map(catalog.typical, roles)) for roles in (each_round, once))
        price = f"Models: {models}. Expect about {per_round:.2f} USD a round"
        price += f", and {first:.2f} USD before the first." if once else "."
    elif connection.provider == "mailbox" and connection.agent_command:
        where, price = (
            f'the program "{Path(arguments(connection.agent_command)[0]).name}"',
            "Its costs are not counted.",
        )
    else:
        return
    minutes = f", {limits.max_minutes:g} minutes" if limits.max_minutes else ""
    caps = f"Limits: {limits.max_rounds} rounds, {limits.max_cost:.2f} USD{minutes}."
    run.decide("plan", where, f"This run sends {sent} to {where}. {price} {caps}")
