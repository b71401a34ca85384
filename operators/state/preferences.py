"""Who answers, and how much a run may spend. These are never read from a .blend."""

import os
from typing import Any, cast

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...agents.providers import registry
from ...agents.providers.registry import KEY_VARIABLES
from ...pipeline.runtime.control.host import Defaults
from .ui_state import ConnectionTest, ui_state

ADDON = (__package__ or "").removesuffix(".operators.state")
PROVIDERS = tuple((one.name, one.label, one.description) for one in registry.CHOICES.values())
LOCAL_SERVERS = {"Ollama": "http://localhost:11434/v1", "LM Studio": "http://localhost:1234/v1"}
ROLES = {
    "builder": "builds a match's scene",
    "inspector": "lists the gaps in a Plus run",
    "judge": "scores a Pro run",
    "dream": "paints a target from a prompt",
    "analyze": "finds the parts in a photo",
    "critic": "corrects an asset",
    "isolate": "paints one part, for a generated mesh",
}
MASK = "*" * 12
# Outside Blender's data, which is saved, and never shown again, not even in a tooltip.
_pasted_keys: dict[str, str] = {}


def forget_keys() -> None:
    _pasted_keys.clear()


def has_key(name: str) -> bool:
    return bool(_pasted_keys.get(name) or os.environ.get(KEY_VARIABLES[name]))


def _reset_connection_test(chosen: Any, context: Any) -> None:
    if not ui_state.connection_test.testing:
        ui_state.connection_test = ConnectionTest(models=ui_state.connection_test.models)


def _servers(chosen: Any, context: Any, typed: str) -> list[tuple[str, str]]:
    return [(url, name) for name, url in LOCAL_SERVERS.items()]


def _model(name: str, description: str) -> Any:
    """After a test of the connection, it suggests the server's own models."""
    return StringProperty(
        name=name,
        description=description,
        search=lambda chosen, context, typed: ui_state.connection_test.models,
        update=_reset_connection_test,
    )


def _role(role: str) -> Any:
    return _model(role.title(), f"Choose the model that {ROLES[role]}")


def _price(name: str) -> Any:
    return FloatProperty(name=name, description="Count this many USD for a million tokens", min=0)


def _key_property(name: str, label: str) -> Any:
    def paste(_: Any, value: str) -> None:
        if value != MASK:
            _pasted_keys[name] = value.strip()

    variable = KEY_VARIABLES[name]
    return StringProperty(
        name=label,
        description=f"Paste a key to use until Blender closes, instead of {variable}. It is never saved",
        subtype="PASSWORD",
        get=lambda _: MASK * bool(_pasted_keys.get(name)),
        set=paste,
        update=_reset_connection_test,
    )


class PreferenceFields:
    """`panels.preferences` registers these, together with how they are drawn."""

    provider: EnumProperty(
        name="Provider",
        description="Choose who builds and criticizes",
        items=PROVIDERS,
        update=_reset_connection_test,
    )
    base_url: StringProperty(
        name="Base URL",
        description="Use a compatible server instead of OpenAI",
        search=_servers,
        update=_reset_connection_test,
    )
    api_key: _key_property("api_key", "API Key")
    fal_key: _key_property("fal_key", "fal Key")
    model: _model("Model", "Use this model for every role that answers in text, instead of the defaults")
    builder: _role("builder")
    inspector: _role("inspector")
    judge: _role("judge")
    dream: _role("dream")
    analyze: _role("analyze")
    critic: _role("critic")
    isolate: _role("isolate")
    own_prices: BoolProperty(name="Own Prices", description="Price the models that the catalog lacks")
    price_in: _price("Input")
    price_out: _price("Output")
    catalog: StringProperty(
        name="Catalog", description="Override models and prices with a file", subtype="FILE_PATH"
    )
    agent_command: StringProperty(
        name="Agent Command",
        description="Launch this in each request's folder, with the prompt on its input",
        update=_reset_connection_test,
    )
    replay_from: StringProperty(
        name="Run Folder", description="Replay this run's replies", subtype="DIR_PATH"
    )
    max_rounds: IntProperty(
        name="Rounds", description="Stop after this many rounds", default=12, min=1, max=1000
    )
    max_cost: FloatProperty(
        name="Cost (USD)", description="Ask before a run could cost more", default=2, min=0
    )
    max_minutes: FloatProperty(
        name="Minutes", description="Stop after this long, or never if 0", min=0, precision=0
    )


def current() -> Any:
    preferences: Any = bpy.context.preferences
    if ADDON not in preferences.addons:
        # `--addons` and scripts enable an add-on without the entry that holds its settings.
        was_dirty = preferences.is_dirty
        preferences.addons.new().module = ADDON
        preferences.is_dirty = was_dirty  # That alone is no reason to save it as enabled.
    return preferences.addons[ADDON].preferences


def provider() -> registry.Provider:
    return registry.lookup(current().provider)


def values() -> Defaults:
    chosen = current()
    plain = {
        name: getattr(chosen, name)
        for name in ("provider", "base_url", "model", "agent_command", "max_rounds")
    }
    paths = {name: bpy.path.abspath(getattr(chosen, name)) for name in ("catalog", "replay_from")}
    limits = {"max_cost": round(chosen.max_cost, 4), "max_minutes": chosen.max_minutes or None}
    models = {role: model for role in ROLES if (model := getattr(chosen, role).strip())}
    prices = {
        name: round(getattr(chosen, name), 6) for name in ("price_in", "price_out") if chosen.own_prices
    }
    return cast(Defaults, plain | paths | limits | {"models": models} | prices | _pasted_keys)
