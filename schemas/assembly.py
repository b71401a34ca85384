"""`assembly.json` and `render_views.json`: an asset as it was built, and the cameras it was seen through."""

from pathlib import PureWindowsPath
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from .base import Model, Name, Number, Pixels, Vec3
from .naming import Category
from .parts import MAX_PARTS, Part, Parts

Base = Literal["fixed", "free"]


class PlacedPart(Part):
    """A part with its final values. A vertex of its meshes rests at `node_origin + node_scale * vertex`."""

    visual_mesh: str
    """An OBJ file, Z up, relative to this file."""
    collision_mesh: str
    """An OBJ file with one convex object for each collider."""
    node_scale: Vec3
    """Always 1: scale and rotation are baked into the meshes."""
    node_origin: Vec3
    """The link's frame, which has the world's axes and lies on its joint."""
    estimated: list[str] = []
    """The fields of `physics` that were estimated rather than given."""


class Assembly(Model):
    object: Name
    category: Category | None = None
    base: Base = "fixed"
    parts: Annotated[list[PlacedPart], Field(min_length=1, max_length=MAX_PARTS)]
    notes: list[str] = []
    """What settling changed."""
    failed_checks: list[str] = []
    """The checks that this asset was exported in spite of."""

    def as_parts(self) -> Parts:
        """The layout as a starting point for another build, in which the estimates are made afresh."""
        parts = [
            part.model_dump(include=set(Part.model_fields), exclude={"physics": set(part.estimated)})
            for part in self.parts
        ]
        return Parts.parse(
            {"object": self.object, "category": self.category, "parts": parts}, source="assembly.json"
        )


class View(Model):
    """A Blender camera: it looks along its -Z."""

    name: Annotated[str, Field(pattern=r"^[a-z0-9_]{1,40}$")]
    """Its image is <name>.png."""
    location: Vec3
    euler_deg: Vec3
    lens_mm: Annotated[float, Field(ge=1, le=5_000)] = 50
    """On a 36 mm sensor across the image's longer side."""
    ortho_scale: Annotated[float, Field(gt=0)] | None = None
    shift_x: Number = 0
    shift_y: Number = 0
    width: Pixels = 512
    height: Pixels = 512


class RenderViews(Model):
    views: list[View]


class Layout(Model):
    """`layout.json`: all that it takes to build an iteration again."""

    parts: Parts
    """As they went into settling."""
    meshes: dict[str, str] = {}
    """For each part that has one, its GLB's path in the run folder."""
    selection: list[str] = []
    """Objects of the run's copy of the scene, whose meshes go to the parts that were made from them."""
    camera: View | None = None
    """The photo's."""
    kept: list[str] = []
    """Parts whose numbers the user typed or the critic locked."""


def _stays_inside(name: str) -> str:
    if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
        raise ValueError("the path leaves the export's folder")
    return name


ExportedFile = Annotated[str, AfterValidator(_stays_inside)]


class Manifest(Model):
    """The SHA-256 of each file of an export, as it was written."""

    files: dict[ExportedFile, str]
    replacing: dict[ExportedFile, str] = {}
    """The earlier export's files, for as long as they are being replaced."""
