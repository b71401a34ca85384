"""Settings live on the Scene, and are saved with it. What the panel shows lives on the WindowManager."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

TIERS = (
    ("plus", "Plus", "Have a small model list the gaps, and check with you every 3 rounds"),
    ("pro", "Pro", "Have a judge score each round, and go on until it gives 8 out of 10"),
)
# From 4.5 a path property must declare that it understands "//".
_RELATIVE: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


class Settings(bpy.types.PropertyGroup):
    target: StringProperty(
        name="Target", description="Match the scene to this image", subtype="FILE_PATH", options=_RELATIVE
    )
    prompt: StringProperty(name="Prompt", description="Dream a target from these words, if there is no image")
    tier: EnumProperty(name="Tier", items=TIERS, options=set())
    only_selected: BoolProperty(
        name="Selected Only", description="Change only the selected objects", options=set()
    )
    camera: BoolProperty(
        name="Camera", description="Move the camera and change its lens", default=True, options=set()
    )
    lights: BoolProperty(
        name="Lights", description="Change lights, world and exposure", default=True, options=set()
    )
    materials: BoolProperty(name="Materials", description="Change materials", default=True, options=set())
    placement: BoolProperty(
        name="Placement", description="Move, turn and scale objects", default=True, options=set()
    )
    shapes: BoolProperty(
        name="Shapes", description="Add, hide and reshape objects", default=True, options=set()
    )
    target_fps: FloatProperty(
        name="Target FPS",
        description="Optimize a finished Pro scene that draws slower than this, or never if 0",
        min=0,
        precision=0,
        options=set(),
    )


class RoundRow(bpy.types.PropertyGroup):
    """Gives the list a row. What it shows comes from the run's state."""


class Display(bpy.types.PropertyGroup):
    rounds: CollectionProperty(type=RoundRow)
    active_round: IntProperty(name="Round")


CLASSES = (Settings, RoundRow, Display)
_OWNERS: dict[Any, Any] = {bpy.types.Scene: Settings, bpy.types.WindowManager: Display}


def attach() -> None:
    for owner, group in _OWNERS.items():
        owner.design_loop = PointerProperty(type=group)


def detach() -> None:
    for owner in _OWNERS:
        del owner.design_loop
