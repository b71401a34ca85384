"""The add-on's preferences, and the pieces of them that the sidebar and the Connect dialog show too."""

import os
from typing import Any

import bpy

from ..agents.providers import registry
from ..agents.providers.registry import KEY_VARIABLES
from ..operators.state import preferences
from ..operators.state.ui_state import ui_state
from .text import paragraph


class Preferences(preferences.PreferenceFields, bpy.types.AddonPreferences):
    bl_idname = preferences.ADDON

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        draw_connection(layout, context, self)
        if preferences.provider().has_model:
            layout.operator("design_loop.connect", text="Test Connection", icon="LINKED").ask = False
            draw_connection_test(layout, context)
        if "model" in preferences.provider().settings and (body := _section(layout, "Models by Role")):
            for role in preferences.ROLES:
                body.prop(self, role, placeholder="Default")
        if preferences.provider().billing == "per_token" and (body := _section(layout, "Prices")):
            _draw_prices(body, context, self)
        if preferences.provider().has_model and (body := _section(layout, "Generated Meshes")):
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


def draw_connection_test(layout: Any, context: Any) -> None:
    """What stands between the user and the model, with the button that removes it."""
    test = ui_state.connection_test
    if preferences.provider().remote and not bpy.app.online_access:
        paragraph(layout, context, "Blender is set to stay offline.", icon="INTERNET_OFFLINE")
        layout.operator("design_loop.allow_online")
    elif test.testing:
        layout.label(text="Testing the connection…", icon="TIME")
    elif test.message:
        paragraph(layout, context, test.message, icon="CHECKMARK" if test.works else "ERROR")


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


def draw_limits(layout: Any, chosen: Any) -> None:
    column = layout.column(align=True)
    column.prop(chosen, "max_rounds", text="Max Rounds")
    column.prop(chosen, "max_cost")
    column.prop(chosen, "max_minutes")
