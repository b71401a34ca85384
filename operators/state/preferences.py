"""Who answers, and how much a run may spend. These are never read from a .blend."""

import json
import os
from typing import Any, cast

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...agents.providers import registry
from ...agents.providers.agent_presets import PRESETS
from ...agents.providers.entry import ApiKey, Provider
from ...pipeline.runtime.control.host import Defaults
from . import api_keys
from .ui_state import ConnectionTest, ui_state

ADDON = (__package__ or "").removesuffix(".operators.state")
_NUMBERED = sorted(enumerate(registry.CHOICES.values()), key=lambda it: it[1].has_model and not it[1].remote)
PROVIDERS = tuple((one.name, one.label, one.description, number) for number, one in _NUMBERED)
NO_PRESET = "none"
AGENTS = (
    (NO_PRESET, "Other", "Launch a command of your own, or answer each request by hand"),
    *((one.name, one.label, f"Launch {one.label}, with its own sign-in") for one in PRESETS.values()),
)
ROLES = {
    "builder": "builds and edits scenes",
    "inspector": "lists the gaps",
    "judge": "scores each round",
    "dream": "paints a target from a prompt",
    "analyze": "finds the parts in a photo",
    "critic": "corrects an asset",
    "isolate": "paints one part, for a generated mesh",
}
SERVER_SETTINGS = ("base_url", "model", *ROLES, "own_prices", "price_in", "price_out")
"""Each provider that has a server keeps its own, so that no key goes to the address given for another."""


def key_in(chosen: Any, field: str) -> ApiKey | None:
    """The key that a field of the preferences stands for."""
    return next((key for key in registry.keys_of(chosen.settings_of) if key.field == field), None)


def has_key(field: str) -> bool:
    key = key_in(current(), field)
    return bool(key and api_keys.exists(current(), key.variable))


def lacks_key() -> bool:
    """Whether the chosen provider wants a key at its present address, and has none."""
    base_url = current().base_url or default_address(provider())
    return provider().needs_key(base_url) and not has_key("api_key")


def needs_online_access() -> bool:
    """Whether Blender's setting stands in the way. A coding agent connects to its maker's service."""
    has_preset = provider().uses_mailbox and current().agent != NO_PRESET
    return (provider().remote or has_preset) and not bpy.app.online_access


def default_address(server: Provider) -> str:
    return (server.base_url_variable and os.environ.get(server.base_url_variable)) or server.base_url


def _server_settings(chosen: Any) -> dict[str, dict[str, Any]]:
    """By provider."""
    shown = {name: getattr(chosen, name) for name in SERVER_SETTINGS}
    return dict(json.loads(chosen.other_settings or "{}"), **{chosen.settings_of: shown})


def _change_provider(chosen: Any, context: Any) -> None:
    if "base_url" in registry.lookup(chosen.provider).settings and chosen.provider != chosen.settings_of:
        settings = _server_settings(chosen)
        own = settings.pop(chosen.provider, {})
        chosen.settings_of, chosen.other_settings = chosen.provider, json.dumps(settings)
        for name in SERVER_SETTINGS:
            setattr(chosen, name, own.get(name, chosen.bl_rna.properties[name].default))
    if not ui_state.connection_test.testing:
        ui_state.connection_test = ConnectionTest()


def _reset_connection_test(chosen: Any, context: Any) -> None:
    if not ui_state.connection_test.testing:
        ui_state.connection_test = ConnectionTest(models=ui_state.connection_test.models)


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


def _key_property(field: str, label: str) -> Any:
    def mask(chosen: Any) -> str:
        key = key_in(chosen, field)
        return api_keys.MASK if key and api_keys.pasted.get(key.variable) else ""

    def paste(chosen: Any, value: str) -> None:
        if key := key_in(chosen, field):
            api_keys.paste(key.variable, value)

    return StringProperty(
        name=label,
        description="Paste a key to use until Blender closes. It is never saved in a file",
        subtype="PASSWORD",
        get=mask,
        set=paste,
        update=_reset_connection_test,
    )


class PreferenceFields:
    """`panels.preferences` registers these, together with how they are drawn."""

    provider: EnumProperty(
        name="Provider",
        description="Choose who builds and criticizes",
        items=PROVIDERS,
        update=_change_provider,
    )
    settings_of: StringProperty(
        description="The provider whose settings the fields hold",
        default=registry.SUGGESTED.name,
        options={"HIDDEN"},
    )
    other_settings: StringProperty(description="The other providers' settings, as JSON", options={"HIDDEN"})
    remembered_keys: StringProperty(description="The names of the keys in the keychain", options={"HIDDEN"})
    base_url: StringProperty(
        name="Base URL",
        description="Send requests to this address instead of the provider's own",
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
    agent: EnumProperty(
        name="Agent", description="Choose the coding agent", items=AGENTS, update=_reset_connection_test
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


def provider() -> Provider:
    return registry.lookup(current().provider)


def values() -> Defaults:
    chosen = current()
    plain = {name: getattr(chosen, name) for name in ("provider", "agent_command", "max_rounds")}
    plain["agent"] = "" if chosen.agent == NO_PRESET else chosen.agent
    paths = {name: bpy.path.abspath(getattr(chosen, name)) for name in ("catalog", "replay_from")}
    limits = {"max_cost": round(chosen.max_cost, 4), "max_minutes": chosen.max_minutes or None}
    by_provider = {name: _connection_values(own) for name, own in _server_settings(chosen).items()}
    servers = {"by_provider": by_provider, "keys": api_keys.for_runs(chosen)}
    return cast(Defaults, plain | paths | limits | servers)


def _connection_values(settings: dict[str, Any]) -> dict[str, Any]:
    models = {role: model for role in ROLES if (model := settings.get(role, "").strip())}
    prices = {name: round(settings[name], 6) for name in ("price_in", "price_out") if settings["own_prices"]}
    return {"base_url": settings["base_url"], "model": settings["model"], "models": models} | prices
