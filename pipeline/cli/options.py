"""Options, as the command line and the operator both name them, turned into models."""

import os
from typing import Any

from ...agents.providers import registry
from ...schemas.calls import Connection
from ...schemas.choices import FAMILIES
from ...schemas.errors import InputError
from ...schemas.scope import Scope
from ...schemas.state import Limits, State

ENVIRONMENT = registry.KEY_VARIABLES | {
    "base_url": "OPENAI_BASE_URL",
    "agent_command": "DESIGN_LOOP_AGENT_COMMAND",
    "catalog": "DESIGN_LOOP_CATALOG",
}


def _given(model: Any, *sources: dict[str, Any]) -> dict[str, Any]:
    """The model's fields that have a value; later sources win."""
    return {
        name: value.strip() if isinstance(value, str) else value
        for source in sources
        for name, value in source.items()
        if name in model.model_fields and value not in (None, "")
    }


def connection(options: dict[str, Any], preferences: dict[str, Any]) -> Connection:
    environment = {name: os.environ.get(variable) for name, variable in ENVIRONMENT.items()}
    return Connection.parse(_given(Connection, environment, preferences, options), source="Options")


def resumed_provider(options: dict[str, Any], preferences: dict[str, Any], state: State) -> str | None:
    """A run folder's own provider is assumed only if the user prefers it anyway, or it cannot connect."""
    if state.finishing:
        return registry.NONE.name
    if options.get("provider"):
        return str(options["provider"])
    assumed = registry.lookup(state.provider).resumes_unasked or state.provider == preferences.get("provider")
    return state.provider if assumed else None


def limits(options: dict[str, Any], defaults: dict[str, Any]) -> Limits:
    return Limits.parse(_given(Limits, defaults, options), source="Options")


def scope(options: dict[str, Any]) -> Scope:
    named = FAMILIES if options.get("scope") is None else options["scope"].lower().replace(",", " ").split()
    if not named or set(named) - set(FAMILIES):
        raise InputError(f"The scope needs one or more of {', '.join(FAMILIES)}.")
    families = {name: name in named for name in FAMILIES}
    return Scope.parse(
        {"objects": options.get("only"), "locked": options.get("lock"), **families}, source="Options"
    )
