"""What the sidebar shows and what its dialogs hold. It lives on the WindowManager, outside undo."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)

from .redraw import redraw
from .ui_state import ui_state

COMPARISONS = (
    ("off", "Off", "Show the scene alone"),
    ("over", "Over", "Lay the picture over the camera view"),
    ("wipe", "Wipe", "Show the picture to the left of a line, which you can drag"),
    ("difference", "Diff", "Show where the selected round differs from the picture: black where they agree"),
)
REFERENCES = (
    ("target", "Target", "Compare the scene with the target"),
    ("before", "Before", "Compare the scene with how it was before the run"),
)
BACKDROPS = (
    ("viewport", "Viewport", "Compare with the scene as the viewport draws it"),
    ("round", "Round", "Compare with the selected round's render"),
)
EXTENTS = (
    ("run", "Whole Run", "List how the scene differs from the start"),
    ("round", "This Round", "List what the selected round changed"),
)


def _reference_chosen(display: Any, context: Any) -> None:
    if display.reference == "before":  # Solid shading would be no "after" for a render.
        display.against = "round"


def _look_through_camera(display: Any, context: Any) -> None:
    view = getattr(context.space_data, "region_3d", None)
    if view and display.compare != "off" and context.scene.camera:
        view.view_perspective = "CAMERA"


def _shown_run(display: Any) -> int:
    return next((index for index, run in enumerate(ui_state.runs) if run.path == ui_state.folder), -1)


def _show_run(display: Any, index: int) -> None:
    ops: Any = bpy.ops
    if 0 <= index < len(ui_state.runs) and ops.design_loop.show_run.poll():
        ops.design_loop.show_run(index=index)


def _swatch(name: str, side: int) -> Any:
    """A read-only color: the active change's before (side 0) or after (side 1)."""

    def color(display: Any) -> Any:
        changes = ui_state.changes
        colors = changes[min(display.active_change, len(changes) - 1)].colors() if changes else []
        return colors[side][:3] if colors else (0, 0, 0)

    return FloatVectorProperty(name=name, subtype="COLOR", min=0, get=color, set=lambda display, value: None)


def _percentage(name: str, description: str) -> Any:
    return FloatProperty(
        name=name, description=description, default=50, min=0, max=100, precision=0, subtype="PERCENTAGE"
    )


def _typed(display: Any, context: Any) -> None:
    redraw("UI")


class ListRow(bpy.types.PropertyGroup):
    """A placeholder that gives a `UIList` a row. What the row shows comes from `ui_state`."""


class DisplaySettings(bpy.types.PropertyGroup):
    active_round: IntProperty(name="Round")
    changes: CollectionProperty(type=ListRow)
    active_change: IntProperty(name="Change")
    color_before: _swatch("Before", 0)
    color_after: _swatch("After", 1)
    changes_of: EnumProperty(name="Changes Of", items=EXTENTS)
    runs: CollectionProperty(type=ListRow)
    active_run: IntProperty(name="Run", get=_shown_run, set=_show_run)
    note: StringProperty(name="Note", description='Steer the agents, as in "warmer, leave the sofa"')
    request: StringProperty(
        name="Request",
        description="Say what to change, or ask about the scene",
        options={"TEXTEDIT_UPDATE"},
        update=_typed,
    )
    starts_anew: BoolProperty(
        name="New Conversation", description="Send the next request without the earlier ones"
    )
    open_turn: IntProperty(
        name="Turn", description="The one that shows its changes; -1 for the latest", default=-1
    )
    new_cap: FloatProperty(name="New Cap (USD)", description="Let the run cost up to this", min=0)
    new_height: FloatProperty(
        name="Height (m)", description="Give the product's height when shut", min=0, max=100, precision=4
    )
    compare: EnumProperty(name="Compare", items=COMPARISONS, update=_look_through_camera)
    reference: EnumProperty(name="Picture", items=REFERENCES, update=_reference_chosen)
    against: EnumProperty(name="Against", items=BACKDROPS)
    opacity: _percentage("Opacity", "Set how strongly the picture covers the scene")
    wipe: _percentage("Position", "Move the line between the picture and the scene")
