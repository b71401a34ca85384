"""From a request and its host's defaults to validated models. Nothing here changes a run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy

from ....agents.providers import registry
from ....schemas.base import Model, full_path
from ....schemas.calls import Connection
from ....schemas.choices import FAMILIES
from ....schemas.errors import InputError
from ....schemas.requests import RunRequest, ScopedRequest
from ....schemas.scope import Scope
from ....schemas.state import Limits, State
from ..context import RunOptions
from ..storage import outputs
from .host import Host

ENVIRONMENT = registry.KEY_VARIABLES | {
    "base_url": "OPENAI_BASE_URL",
    "agent_command": "DESIGN_LOOP_AGENT_COMMAND",
    "catalog": "DESIGN_LOOP_CATALOG",
}


def _given(model: type[Model], *sources: Mapping[str, Any]) -> dict[str, Any]:
    """The model's fields that have a value; later sources win."""
    return {
        name: value.strip() if isinstance(value, str) else value
        for source in sources
        for name, value in source.items()
        if name in model.model_fields and value not in (None, "")
    }


def connection(request: RunRequest, host: Host) -> Connection:
    environment = {name: os.environ.get(variable) for name, variable in ENVIRONMENT.items()}
    return Connection.parse(_given(Connection, environment, host.defaults, vars(request)), source="Options")


def run_options(request: RunRequest, host: Host, out: Path | None) -> RunOptions:
    return RunOptions(
        connection(request, host),
        yes=request.yes,
        window=host.window,
        online=host.online,
        log=host.log,
        budget=host.budget,
        out=full_path(out) if out else None,
        export_anyway=request.export_anyway,
    )


def resumed_provider(request: RunRequest, host: Host, state: State) -> str | None:
    """A run folder's own provider is assumed only if the user prefers it anyway, or it cannot connect."""
    if state.finishing:
        return registry.NONE.name
    if request.provider:
        return request.provider
    assumed = registry.lookup(state.provider).resumes_unasked or state.provider == host.defaults.get(
        "provider"
    )
    return state.provider if assumed else None


def limits(request: RunRequest, defaults: Mapping[str, Any]) -> Limits:
    return Limits.parse(_given(Limits, defaults, vars(request)), source="Options")


def scope(request: ScopedRequest) -> Scope:
    named = FAMILIES if request.scope is None else request.scope
    if not named or set(named) - set(FAMILIES):
        raise InputError(f"The scope needs one or more of {', '.join(FAMILIES)}.")
    families = {name: name in named for name in FAMILIES}
    return Scope.parse({"objects": request.only, "locked": request.lock, **families}, source="Options")


def check_scene_output(out: Path, host: Host) -> None:
    """Refuse a .blend that the open scene cannot be saved to."""
    if host.window:
        raise InputError(
            "In a window the result is the open scene, so leave `out` unset and save it yourself."
        )
    outputs.check_blend(out, Path(bpy.data.filepath) if bpy.data.filepath else None)
