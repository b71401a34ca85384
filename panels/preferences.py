"""The add-on's preferences, and the pieces of them that the sidebar and the Connect dialog show too."""

import os
from typing import Any

import bpy

from ..agents.providers import registry
from ..agents.providers.entry import Provider
from ..operators.state import api_keys, preferences
from ..operators.state.ui_state import ui_state
from .text import paragraph

IMAGE_ROLES = ("dream", "isolate")


class Preferences(preferences.PreferenceFields, bpy.types.AddonPreferences):
    bl_idname = preferences.ADDON

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        draw_connection(layout, context, self)
        provider = preferences.provider()
        if provider.has_model:
            layout.operator("design_loop.connect", text="Test Connection", icon="LINKED").ask = False
            draw_connection_test(layout, context)
        if "model" in provider.settings and (body := _section(layout, "Models by Role")):
            _draw_roles(body, self, provider)
        if provider.billing == "per_token" and (body := _section(layout, "Prices")):
            _draw_prices(body, context, self, provider)
        if "image" in provider.abilities and (body := _section(layout, "Generated Meshes")):
            draw_key(body, self, "fal_key")
        if body := _section(layout, "Limits", closed=False):
            draw_limits(body, self)


def _section(layout: Any, title: str, *, closed: bool = True) -> Any:
    header, body = layout.panel(f"design_loop_{title}", default_closed=closed)
    header.label(text=title)
    return body


def draw_key(layout: Any, chosen: Any, name: str, *, width: int = 0) -> None:
    """The field, with the button that puts its key in the keychain or takes it out."""
    if not (key := preferences.key_in(chosen, name)):
        return
    is_pasted = bool(api_keys.pasted.get(key.variable))
    is_remembered = key.variable in api_keys.remembered(chosen)
    if is_remembered:
        placeholder = "In the keychain"
    elif os.environ.get(key.variable):
        placeholder = f"From {key.variable}"
    else:
        placeholder = f"Paste it, or set {key.variable}" if key.required else "If the server wants one"
    row = layout.row(align=True)
    row.prop(chosen, name, placeholder=placeholder)
    if is_pasted or is_remembered:
        side = row.row(align=True)
        side.enabled, side.ui_units_x = key.variable not in api_keys.in_transit, 4
        button = side.operator("design_loop.remember_key", text="Remember" if is_pasted else "Forget")
        button.variable, button.forget = key.variable, not is_pasted
    if problem := api_keys.keychain_problems.get(key.variable):
        paragraph(layout, bpy.context, problem, icon="ERROR", width=width)


def draw_connection(layout: Any, context: Any, chosen: Any, *, width: int = 0) -> None:
    layout.prop(chosen, "provider")
    shown = registry.lookup(chosen.provider)
    has_preset = "agent" in shown.settings and chosen.agent != preferences.NO_PRESET
    if shown.key:
        draw_key(layout, chosen, shown.key.field, width=width)
    if "model" in shown.settings:
        layout.prop(chosen, "model", placeholder=shown.default_model)
    if "base_url" in shown.settings:
        layout.prop(chosen, "base_url", placeholder=preferences.default_address(shown))
    if "agent" in shown.settings:
        layout.prop(chosen, "agent")
    if "agent_command" in shown.settings and not has_preset:
        layout.prop(chosen, "agent_command", placeholder="None: answer by hand")
    if "replay_from" in shown.settings:
        layout.prop(chosen, "replay_from")
    advice = f"{shown.description}."
    if shown.image_model:
        advice += " It can also dream a target from a prompt."
    elif shown.remote or has_preset:
        advice += " It cannot dream a target, so bring an image."
    paragraph(layout, context, advice, width=width)


def _model_of(chosen: Any, provider: Provider, role: str) -> str:
    """The one that the role gets if its own field is empty."""
    paints = role in IMAGE_ROLES
    return ("" if paints else chosen.model.strip()) or provider.model_for(role, image=paints)


def _draw_roles(layout: Any, chosen: Any, provider: Provider) -> None:
    for role in preferences.ROLES:
        if role not in IMAGE_ROLES or "image" in provider.abilities:
            layout.prop(chosen, role, placeholder=_model_of(chosen, provider, role))


def draw_connection_test(layout: Any, context: Any) -> None:
    """What stands between the user and the model, with the button that removes it."""
    test = ui_state.connection_test
    if preferences.needs_online_access():
        paragraph(layout, context, "Blender is set to stay offline.", icon="INTERNET_OFFLINE")
        layout.operator("design_loop.allow_online")
    elif test.testing:
        layout.label(text="Testing the connection…", icon="TIME")
    elif test.message:
        paragraph(layout, context, test.message, icon="CHECKMARK" if test.works else "ERROR")


def _draw_prices(layout: Any, context: Any, chosen: Any, provider: Provider) -> None:
    listed = {**provider.prices, **provider.image_prices}
    models = (
        getattr(chosen, role).strip() or _model_of(chosen, provider, role) for role in preferences.ROLES
    )
    for model in filter(None, dict.fromkeys(models)):
        price = listed.get(model)
        words = (
            f"{price.input:g} in, {price.output:g} out, in USD per million tokens" if price else "not listed"
        )
        layout.label(text=f"{model}: {words}", translate=False)
    layout.prop(chosen, "own_prices")
    column = layout.column(align=True)
    column.active = chosen.own_prices
    column.prop(chosen, "price_in", text="USD per Million Tokens In")
    column.prop(chosen, "price_out", text="Out")
    layout.prop(chosen, "catalog")
    advice = "With no price, a model counts as its provider's dearest, so that the cost limit still holds."
    paragraph(layout, context, advice)


def draw_limits(layout: Any, chosen: Any) -> None:
    column = layout.column(align=True)
    column.prop(chosen, "max_rounds", text="Max Rounds")
    column.prop(chosen, "max_cost")
    column.prop(chosen, "max_minutes")
