"""The sidebar's settings, which live on the Scene and are saved with it."""

import json
import os
from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    PointerProperty,
    StringProperty,
)

from ...schemas.choices import TEMPLATES
from . import overlay_images
from .display import DisplaySettings, ListRow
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
GOALS = (
    ("scene", "Scene", "Make the whole scene look like the target"),
    ("look", "Look", "Light your scene as the target is lit. It may show other things"),
    ("camera", "Camera", "Give the camera the target's lens, tilt and roll"),
)
TEXTURES = (
    ("none", "None", "Put none of the target's pixels into the scene"),
    ("built", "On What It Builds", "Let the objects that a model builds take textures from the target"),
    (
        "all",
        "On My Objects Too",
        "Let your own objects take textures from the target too. This needs no model",
    ),
)
TIERS = (
    ("plus", "Every 3 Rounds", "Have a small model list the gaps, and ask you every 3 rounds (--tier plus)"),
    ("pro", "At a Score of 8", "Have a judge score each round, until it gives 8 out of 10 (--tier pro)"),
)
# From 4.5 a path property must declare that it understands "//".
_RELATIVE: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _path(name: str, description: str, subtype: Any = "FILE_PATH", **more: Any) -> Any:
    return StringProperty(name=name, description=description, subtype=subtype, options=_RELATIVE, **more)


def _clear_problem(settings: Any, context: Any) -> None:
    ui_state.problem = ""
    redraw("WINDOW", "UI")


def _on_new_image(job: str) -> Any:
    def update(settings: Any, context: Any) -> None:
        ui_state.jobs_with_new_image.add(job)
        overlay_images.forget()
        _clear_problem(settings, context)

    return update


def _strength_changed(settings: Any, context: Any) -> None:
    ops: Any = bpy.ops
    if ops.design_loop.apply_strength.poll():
        ops.design_loop.apply_strength()


class SceneSettings(bpy.types.PropertyGroup):
    job: EnumProperty(
        name="Job",
        items=[(name, job.label, job.description) for name, job in JOBS.items()],
        options=set(),
        update=_clear_problem,
    )
    photo: _path("Photo", "Make the asset from this photo of the product", update=_on_new_image("asset"))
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
        "Export To",
        "Write the asset here, or else to a new folder beside the file or in your Documents",
        "DIR_PATH",
    )
    generate_props: BoolProperty(
        name="Generate Props", description="Let the builder buy meshes from fal", options=set()
    )
    target: _path("Target", "Match the scene to this image", update=_on_new_image("match"))
    edit_image: _path(
        "Image", "Show the model this picture with the next request", update=_on_new_image("edit")
    )
    goal: EnumProperty(name="Goal", items=GOALS, options=set(), update=_clear_problem)
    textures: EnumProperty(name="Textures", items=TEXTURES, default="built", options=set())
    strength: FloatProperty(
        name="Strength",
        description="Set how far the light goes from yours to the target's",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
        update=_strength_changed,
        options=set(),
    )
    spec: _path("Spec", "Hold the result to the assertions in this spec.json")
    prompt: StringProperty(name="Prompt", description="Dream a target from these words, if there is no image")
    tier: EnumProperty(name="Stop", items=TIERS, options=set())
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
        description="Optimize a scene that has reached its score but draws slower than this, or never if 0",
        min=0,
        precision=0,
        options=set(),
    )
    runs: StringProperty(description="The ids of the runs that were started here", options={"HIDDEN"})
    is_example: BoolProperty(options={"HIDDEN"})
    came_from: StringProperty(description="The scene that an example was opened from", options={"HIDDEN"})
    view_before: StringProperty(description="How the viewport was before an example", options={"HIDDEN"})
    marks: StringProperty(
        description="The lines and points that give the camera, as JSON", options={"HIDDEN"}
    )
    marked_image: StringProperty(description="The target that those marks are on", options={"HIDDEN"})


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


def export_of(settings: Any) -> Path | None:
    """The folder that the shown asset is to be exported to, or that it was."""
    state, folder = ui_state.state, ui_state.folder
    if state and state.pause and (chosen := path_of(settings.export_folder)):
        return chosen
    return Path(os.path.normpath(folder / state.output.path)) if state and state.output and folder else None


def marks_of(settings: Any) -> dict[str, Any] | None:
    """What the user has marked on the present target, as in `schemas.camera.CameraMarks`."""
    is_current = settings.marks and path_of(settings.marked_image) == path_of(settings.target)
    return json.loads(settings.marks) if is_current else None


def new_image(settings: Any) -> Path | None:
    """The chosen image, unless the shown run has it already."""
    taken = (
        ui_state.state
        and ui_state.state.job == settings.job
        and settings.job not in ui_state.jobs_with_new_image
    )
    return (
        None
        if taken or ui_state.running
        else path_of(getattr(settings, sidebar_job(settings).image_property))
    )
