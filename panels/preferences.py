"""Who answers, and how much a run may spend. These are never read from a .blend."""

import os
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..agents.providers import registry
from ..agents.providers.registry import KEY_VARIABLES
from .text import paragraph
from .ui_state import Link, board

ADDON = (__package__ or "").rpartition(".")[0]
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
_pasted: dict[str, str] = {}


def forget_keys() -> None:
    _pasted.clear()


def has_key(name: str) -> bool:
    return bool(_pasted.get(name) or os.environ.get(KEY_VARIABLES[name]))


def _untested(chosen: Any, context: Any) -> None:
    if not board.link.testing:
        board.link = Link(models=board.link.models)


def _servers(chosen: Any, context: Any, typed: str) -> list[tuple[str, str]]:
    return [(url, name) for name, url in LOCAL_SERVERS.items()]


def _model(name: str, description: str) -> Any:
    """After a test of the connection, it suggests the server's own models."""
    return StringProperty(
        name=name,
        description=description,
        search=lambda chosen, context, typed: board.link.models,
        update=_untested,
    )


def _role(role: str) -> Any:
    return _model(role.title(), f"Choose the model that {ROLES[role]}")


def _price(name: str) -> Any:
    return FloatProperty(name=name, description="Count this many USD for a million tokens", min=0)


def _key_property(name: str, label: str) -> Any:
    def paste(_: Any, value: str) -> None:
        if value != MASK:
            _pasted[name] = value.strip()

    variable = KEY_VARIABLES[name]
    return StringProperty(
        name=label,
        description=f"Paste a key to use until Blender closes, instead of {variable}. It is never saved",
        subtype="PASSWORD",
        get=lambda _: MASK * bool(_pasted.get(name)),
        set=paste,
        update=_untested,
    )


class Preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    provider: EnumProperty(
        name="Provider", description="Choose who builds and criticizes", items=PROVIDERS, update=_untested
    )
    base_url: StringProperty(
        name="Base URL",
        description="Use a compatible server instead of OpenAI",
        search=_servers,
        update=_untested,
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
        update=_untested,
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

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        draw_connection(layout, context, self)
        if provider().has_model:
            layout.operator("design_loop.connect", text="Test Connection", icon="LINKED").ask = False
            draw_link(layout, context)
        if "model" in provider().settings and (body := _section(layout, "Models by Role")):
            for role in ROLES:
                body.prop(self, role, placeholder="Default")
        if provider().billing == "per_token" and (body := _section(layout, "Prices")):
            _draw_prices(body, context, self)
        if provider().has_model and (body := _section(layout, "Generated Meshes")):
            draw_key(body, self, "fal_key")
        if body := _section(layout, "Limits", closed=False):
            draw_limits(body, self)


def _section(layout: Any, title: str, *, closed: bool = True) -> Any:
    header, body = layout.panel(f"design_loop_{title}", default_closed=closed)
    header.label(text=title)
    return body


def draw_key(layout: Any, chosen: Any, name: str) -> None:
    variable = KEY_VARIABLES[name]
    layout.prop(chosen, name, placeholder=f"From {variable}" if os.environ.get(variable) else "Never saved")


def draw_connection(layout: Any, context: Any, chosen: Any, *, width: int = 0) -> None:
    layout.row().prop(chosen, "provider", expand=True)
    shown = registry.lookup(chosen.provider)
    advice = f"{shown.description}."
    if "base_url" in shown.settings:
        layout.prop(chosen, "base_url", placeholder=os.environ.get("OPENAI_BASE_URL") or shown.label)
    if shown.key:
        draw_key(layout, chosen, shown.key.field)
        advice += f" A pasted key lasts until Blender closes; {shown.key.variable} is read if there is none."
    if "model" in shown.settings:
        layout.prop(chosen, "model", placeholder="Default")
    if "agent_command" in shown.settings:
        layout.prop(chosen, "agent_command", placeholder="None: answer by hand")
    if "replay_from" in shown.settings:
        layout.prop(chosen, "replay_from")
    paragraph(layout, context, advice, width=width)


def draw_link(layout: Any, context: Any) -> None:
    """What stands between the user and the model, with the button that removes it."""
    link = board.link
    if provider().remote and not bpy.app.online_access:
        paragraph(layout, context, "Blender is set to stay offline.", icon="INTERNET_OFFLINE")
        layout.operator("design_loop.allow_online")
    elif link.testing:
        layout.label(text="Testing the connection…", icon="TIME")
    elif link.message:
        paragraph(layout, context, link.message, icon="CHECKMARK" if link.works else "ERROR")


def _draw_prices(layout: Any, context: Any, chosen: Any) -> None:
    layout.prop(chosen, "own_prices")
    column = layout.column(align=True)
    column.active = chosen.own_prices
    column.prop(chosen, "price_in", text="USD per Million Tokens In")
    column.prop(chosen, "price_out", text="Out")
    layout.prop(chosen, "catalog")
    advice = (
        "With no price, a model counts as the dearest in the catalog, so that the cost limit still holds."
    )
    paragraph(layout, context, advice)


def draw_limits(layout: Any, preferences: Any) -> None:
    column = layout.column(align=True)
    column.prop(preferences, "max_rounds", text="Max Rounds")
    column.prop(preferences, "max_cost")
    column.prop(preferences, "max_minutes")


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


def values() -> dict[str, Any]:
    """By the names of the command line's options."""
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
    return plain | paths | limits | {"models": models} | prices | _pasted
