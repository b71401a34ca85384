"""What a scene program is told about the scene, and what it compiles to. Lengths are in metres."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Model, Vec3
from .commands import ArrayFile, Material
from .replies import BuilderCommand

Matrix = Annotated[list[list[float]], Field(min_length=4, max_length=4)]
Bounds = Annotated[list[Vec3], Field(min_length=2, max_length=2)]
"""The lowest and the highest corner, in the world."""
AssetKind = Literal["object", "material"]


class LibraryAsset(Model):
    """A run's copy of something from the user's asset libraries."""

    file: ArrayFile
    bounds: Bounds | None = None
    """Of objects, where the library has them."""


class ObjectSnapshot(Model):
    name: str
    type: str
    """Blender's, in lower case: mesh, light, camera, empty."""
    parent: str | None = None
    parent_space: Matrix
    """From the space of its own transform to the world, in scene units."""
    location: Vec3
    rotation: Vec3
    scale: Vec3
    """These three as the `set` command takes them."""
    euler_order: str = "XYZ"
    bounds: Bounds
    """With its children."""
    materials: list[str | None] = []
    """By slot."""
    visible: bool = True
    selected: bool = False
    triangles: tuple[int, int] | None = None
    """Its rows of the snapshot's `surfaces`, from and to."""


class SceneSnapshot(Model):
    """The scene before a program's first round. With the same one, an unchanged section stays unchanged."""

    size: tuple[int, int] = (1920, 1080)
    """The width and height that pixels refer to."""
    metres_per_unit: float = 1
    camera_to_world: Matrix | None = None
    projection: Matrix | None = None
    """From the camera's space to clip space."""
    objects: list[ObjectSnapshot] = []
    other_objects: list[str] = []
    """The names that other scenes' objects have taken."""
    materials: list[str] = []
    surfaces: str | None = None
    """A file in the run folder, of the objects' triangles in the world."""


class CompiledSection(Model):
    name: str
    kind: Literal["section", "prototype", "setting"] = "section"
    """A setting is a call outside any section, such as the camera or the sky."""
    lines: tuple[int, int]
    """The first and the last in the program, from 1."""
    digest: str
    commands: list[BuilderCommand]
    command_lines: list[int]
    """For each command, the line that asked for it."""
    removal: list[BuilderCommand] = []
    """The commands that take it back."""
    objects: list[str] = []
    """The names of what it makes, its root first."""
    bounds: Bounds | None = None
    pixel_box: list[int] | None = None
    """Left, top, right and bottom, not clipped to the image. None without a camera, or behind it."""
    faces: int = 0
    """As rendered, with every copy's."""
    copies: int = 0


class CompiledProgram(Model):
    sections: list[CompiledSection] = []
    materials: list[Material] = []
    printed: str = ""
    """The start of what the program printed."""
    uses_pixels: bool = False
    """It placed or measured something through the camera, which must therefore stay."""


class ProgramTrial(Model):
    """How a program fared on the render worker's copy of the scene."""

    errors: list[str] = []
    slips: list[str] = []
    printed: str = ""
    commands: list[BuilderCommand] = []
    replaced: list[str] = []
    """The objects of the sections that the commands rebuild or remove."""
    uses_pixels: bool = False
