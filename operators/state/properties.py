"""Settings live on the Scene, and are saved with it. What the panel shows lives on the WindowManager."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...schemas.choices import TEMPLATES
from . import overlay_images
from .jobs import JOBS, sidebar_job
from .redraw import redraw
from .ui_state import ui_state

SOURCES = (
    ("template", "Template", "Start from a typical product, and fit it to the photo"),
    ("model", "Ask the Model", "Have the provider find the parts in the photo"),
    ("file", "File", "Read a parts.json"),
    ("selection", "Selected Objects", "Use your own models, one object for each part"),
)
MESHES = (
    ("procedural", "Procedural", "Draw each part from its recipe, for free"),
    ("fal", "Generated", "Buy a mesh of each part from fal"),
    ("own", "GLB Files", "Use files that are named after the parts"),
)
BASES = (
    ("fixed", "Fixed", "Anchor it to the world"),
    ("free", "Free", "Let it stand on the floor, and be pushed"),
)
TIERS = (
    ("plus", "Plus", "Have a small model list the gaps, and check with you every 3 rounds"),
    ("pro", "Pro", "Have a judge score each round, and go on until it gives 8 out of 10"),
)
COMPARISONS = (
    ("off", "Off", "Show the scene alone"),
    ("over", "Over", "Lay the target over the camera view"),
    ("wipe", "Wipe", "Show the target to the left of a line"),
    ("difference", "Diff", "Show where the selected round differs from the target: black where they agree"),
)
BACKDROPS = (
    ("viewport", "Viewport", "Compare with the scene as the viewport draws it"),
    ("round", "Round", "Compare with the selected round's render"),
)
EXTENTS = (
    ("run", "Whole Run", "List how the scene differs from the start"),
    ("round", "This Round", "List what the selected round changed"),
)
# From 4.5 a path property must declare that it understands "//".
_RELATIVE: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _path(name: str, description: str, subtype: Any = "FILE_PATH", **more: Any) -> Any:
    return StringProperty(name=name, description=description, subtype=subtype, options=_RELATIVE, **more)


def _image_chosen(settings: Any, context: Any) -> None:
    ui_state.has_new_image, ui_state.problem = True, ""
    overlay_images.forget()
    redraw("WINDOW", "UI")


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


class SceneSettings(bpy.types.PropertyGroup):
    job: EnumProperty(
        name="Job", items=[(name, job.label, job.description) for name, job in JOBS.items()], options=set()
    )
    photo: _path("Photo", "Make the asset from this photo of the product", update=_image_chosen)
    parts_from: EnumProperty(name="Parts", items=SOURCES, options=set())
    template: EnumProperty(
        name="Template", items=[(n, n.replace("_", " ").title(), "") for n in TEMPLATES], options=set()
    )
    parts_file: _path("File", "Read the parts from this parts.json")
    height: FloatProperty(
        name="Height", description="Fix the scale, or leave at 0", unit="LENGTH", min=0, options=set()
    )
    meshes: EnumProperty(name="Meshes", items=MESHES, options=set())
    mesh_folder: _path("GLB Folder", "Take each part's mesh from the GLB of its name", "DIR_PATH")
    base: EnumProperty(name="Base", items=BASES, options=set())
    export_folder: _path(
        "Export To", "Write the asset here, or else to a new folder beside the file", "DIR_PATH"
    )
    generate_props: BoolProperty(
        name="Generate Props", description="Let the builder buy meshes from fal", options=set()
    )
    target: _path("Target", "Match the scene to this image", update=_image_chosen)
    spec: _path("Spec", "Hold the result to the assertions in this spec.json")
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
    runs: StringProperty(description="The ids of the runs that were started here", options={"HIDDEN"})
    is_example: BoolProperty(options={"HIDDEN"})
    came_from: StringProperty(description="The scene that an example was opened from", options={"HIDDEN"})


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
    compare: EnumProperty(name="Compare", items=COMPARISONS, update=_look_through_camera)
    against: EnumProperty(name="Against", items=BACKDROPS)
    opacity: _percentage("Opacity", "Set how strongly the target covers the scene")
    wipe: _percentage("Position", "Move the line between the target and the scene")


CLASSES = (SceneSettings, ListRow, DisplaySettings)
_OWNERS: dict[Any, Any] = {bpy.types.Scene: SceneSettings, bpy.types.WindowManager: DisplaySettings}


def register() -> None:
    for owner, group in _OWNERS.items():
        owner.design_loop = PointerProperty(type=group)


def unregister() -> None:
    for owner in _OWNERS:
        del owner.design_loop


def path_of(text: str) -> Path | None:
    """A path property's value, with `//` and `~` expanded. None if it is blank."""
    # Windows's Copy as Path adds the quotes.
    return Path(bpy.path.abspath(text.strip().strip('"'))).expanduser() if text.strip() else None


def new_image(settings: Any) -> Path | None:
    """The chosen image, unless the shown run has it already."""
    taken = ui_state.state and ui_state.state.job == settings.job and not ui_state.has_new_image
    return (
        None
        if taken or ui_state.running
        else path_of(getattr(settings, sidebar_job(settings).image_property))
    )
