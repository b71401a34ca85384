"""Who answers, and how much a run may spend. These are never read from a .blend."""

import os
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty

ADDON = (__package__ or "").rpartition(".")[0]
PROVIDERS = (
    ("none", "None", "Fit the scene by measurement alone, with no account and no network"),
    ("openai", "OpenAI", "Use OpenAI, or a compatible server such as Ollama or LM Studio"),
    ("mailbox", "Mailbox", "Leave each request in a folder, for a coding agent or a person to answer"),
    ("replay", "Replay", "Reuse the replies of an earlier run"),
)
KEYS = {"api_key": "OPENAI_API_KEY", "fal_key": "FAL_KEY"}
MASK = "*" * 12
# Outside Blender's data, which is saved, and never shown again, not even in a tooltip.
_pasted: dict[str, str] = {}


def forget_keys() -> None:
    _pasted.clear()


def has_key(name: str) -> bool:
    return bool(_pasted.get(name) or os.environ.get(KEYS[name]))


def _key_property(name: str, label: str) -> Any:
    def paste(_: Any, value: str) -> None:
        if value != MASK:
            _pasted[name] = value.strip()

    return StringProperty(
        name=label,
        description=f"Paste a key to use until Blender closes, instead of {KEYS[name]}. It is never saved",
        subtype="PASSWORD",
        get=lambda _: MASK * bool(_pasted.get(name)),
        set=paste,
    )


class Preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    provider: EnumProperty(name="Provider", description="Choose who builds and criticizes", items=PROVIDERS)
    base_url: StringProperty(name="Base URL", description="Use a compatible server instead of OpenAI")
    api_key: _key_property("api_key", "API Key")
    fal_key: _key_property("fal_key", "fal Key")
    model: StringProperty(
        name="Model", description="Use this model for builder and critic instead of the defaults"
    )
    catalog: StringProperty(
        name="Catalog", description="Override models and prices with a file", subtype="FILE_PATH"
    )
    agent_command: StringProperty(
        name="Agent Command", description="Launch this in each request's folder, with the prompt on its input"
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
        layout.prop(self, "provider")
        fields = {
            "openai": ("api_key", "base_url", "model", "catalog"),
            "mailbox": ("agent_command",),
            "replay": ("replay_from",),
        }
        for name in fields.get(self.provider, ()):
            layout.prop(self, name)
        if self.provider != "none":
            layout.prop(self, "fal_key")
        draw_limits(layout, self)


def draw_limits(layout: Any, preferences: Any) -> None:
    column = layout.column(align=True)
    column.prop(preferences, "max_rounds", text="Max Rounds")
    column.prop(preferences, "max_cost")
    column.prop(preferences, "max_minutes")


def current() -> Any:
    preferences: Any = bpy.context.preferences
    return preferences.addons[ADDON].preferences


def values() -> dict[str, Any]:
    """By the names of the command line's options."""
    chosen = current()
    plain = {
        name: getattr(chosen, name)
        for name in ("provider", "base_url", "model", "agent_command", "max_rounds")
    }
    paths = {name: bpy.path.abspath(getattr(chosen, name)) for name in ("catalog", "replay_from")}
    limits = {"max_cost": round(chosen.max_cost, 4), "max_minutes": chosen.max_minutes or None}
    return plain | paths | limits | _pasted
