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

from ..pipeline.cli.arguments import TEMPLATES
from .part_rows import PartRow

JOBS = (
    ("match", "Match", "Build or refine the scene until it matches an image"),
    ("asset", "Asset", "Turn a product photo into an articulated asset for simulators"),
)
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
# From 4.5 a path property must declare that it understands "//".
_RELATIVE: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _path(name: str, description: str, subtype: Any = "FILE_PATH") -> Any:
    return StringProperty(name=name, description=description, subtype=subtype, options=_RELATIVE)


class Settings(bpy.types.PropertyGroup):
    job: EnumProperty(name="Job", items=JOBS, options=set())
    photo: _path("Photo", "Make the asset from this photo of the product")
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
    target: _path("Target", "Match the scene to this image")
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
    parts: CollectionProperty(type=PartRow)
    active_part: IntProperty(name="Part")
    active_round: IntProperty(name="Round")


CLASSES = (Settings, RoundRow, Display)
_OWNERS: dict[Any, Any] = {bpy.types.Scene: Settings, bpy.types.WindowManager: Display}


def attach() -> None:
    for owner, group in _OWNERS.items():
        owner.design_loop = PointerProperty(type=group)


def detach() -> None:
    for owner in _OWNERS:
        del owner.design_loop
