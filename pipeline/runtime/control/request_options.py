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

ENVIRONMENT = {"agent_command": "DESIGN_LOOP_AGENT_COMMAND", "catalog": "DESIGN_LOOP_CATALOG"}
PROVIDERS_OWN = ("base_url", "api_key", "model", "models", "price_in", "price_out")
"""The defaults that are left out when a request chooses another provider than they do."""


def _given(model: type[Model], *sources: Mapping[str, Any]) -> dict[str, Any]:
    """The model's fields that have a value; later sources win."""
    return {
        name: value.strip() if isinstance(value, str) else value
        for source in sources
        for name, value in source.items()
        if name in model.model_fields and value not in (None, "")
    }


def connection(request: RunRequest, host: Host) -> Connection:
    """A provider is given its own address, key and models only, so that no key goes to another's server."""
    name = (_named_provider(request) or host.defaults.get("provider") or registry.NONE.name).strip()
    provider, pasted = registry.lookup(name), host.defaults.get("keys", {})
    variables = ENVIRONMENT | {"base_url": provider.base_url_variable}
    environment = {field: os.environ.get(variable) for field, variable in variables.items() if variable}
    for key in registry.keys_of(name):
        environment[key.field] = pasted.get(key.variable) or os.environ.get(key.variable)
    defaults = dict(host.defaults)
    if host.defaults.get("provider", name) not in (name, registry.NONE.name):
        defaults = {field: value for field, value in defaults.items() if field not in PROVIDERS_OWN}
    own = host.defaults.get("by_provider", {}).get(name, {})
    given = _given(Connection, {"base_url": provider.base_url}, environment, own, defaults, vars(request))
    if request.agent_command:
        given.pop("agent", None)
    elif given.get("agent"):
        given.pop("agent_command", None)
    return Connection.parse(given | {"provider": name}, source="Options")


def _named_provider(request: RunRequest) -> str | None:
    if not request.agent:
        return request.provider
    if request.agent_command or not registry.lookup(request.provider or registry.MAILBOX.name).uses_mailbox:
        raise InputError("--agent chooses who answers, so leave out --provider and --agent-command.")
    return registry.MAILBOX.name


def run_options(request: RunRequest, host: Host, out: Path | None) -> RunOptions:
    return RunOptions(
        connection(request, host),
        yes=request.yes,
        window=host.window,
        undo_step=host.undo_step,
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
    if named := _named_provider(request):
        return named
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
