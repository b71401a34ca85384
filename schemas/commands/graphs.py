"""Node graphs, and the commands for materials, the world and Geometry Nodes."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Color, Model, Name
from .fields import ArrayFile, Hdri, Setting, Unit


class Stop(Model):
    position: Unit
    color: Color


class Node(Model):
    id: Name
    type: Name
    """Blender's identifier, such as ShaderNodeTexNoise."""
    settings: list[Setting] = []
    """Properties (operation, blend_type) and inputs (Scale), by name or by index as text."""
    ramp: Annotated[list[Stop], Field(max_length=32)] = []
    """For ShaderNodeValToRGB."""
    image: Name | None = None
    """For an image or environment texture: a PNG or JPEG, relative to the run folder. It gets packed."""
    non_color: bool = False
    """The image holds data, such as roughness or normals."""
    hdri: Hdri | None = None
    """Instead of `image`, one of those that come with Blender."""


class Link(Model):
    source: Name
    """<node id>.<output name or index>"""
    to: Name
    """<node id>.<input name or index>"""


class Graph(Model):
    nodes: Annotated[list[Node], Field(max_length=200)] = []
    links: Annotated[list[Link], Field(max_length=600)] = []


class Material(Graph):
    """Defines or replaces a material. Nodes `surface` (Principled BSDF) and `output` already exist."""

    op: Literal["material"] = "material"
    name: Name
    base_color: Color = [0.8, 0.8, 0.8]
    roughness: Unit = 0.5
    metallic: Unit = 0
    transmission: Unit = 0
    coat: Unit = 0
    alpha: Unit = 1
    emission_color: Color = [1, 1, 1]
    emission_strength: Annotated[float, Field(ge=0, le=1e6)] = 0
    sample_emission: bool = True
    """False if its emission is only for the camera, so that Cycles does not treat each face as a lamp."""
    library: ArrayFile | None = None
    """In place of the values and the graph, the run's copy of a library asset."""
    haze: Graph | None = None
    """Its last node is a Mix Shader, whose first shader becomes the material's own."""
    only_haze: bool = False
    """A material of this name keeps all else as it is now."""


class Assign(Model):
    """Gives objects a material: in one slot, or in all."""

    op: Literal["assign"] = "assign"
    material: Name
    objects: Annotated[list[Name], Field(min_length=1)]
    slot: Annotated[int, Field(ge=0)] | None = None


class Tint(Model):
    """Changes how these objects' surfaces look, and no other's. A texture keeps its pattern."""

    op: Literal["tint"] = "tint"
    objects: Annotated[list[Name], Field(min_length=1)]
    color: Color | None = None
    roughness: Unit | None = None
    metallic: Unit | None = None
    only: Name | None = None
    """One of their materials; all of them if not given."""


class World(Graph):
    """Replaces the world. Nodes `background` and `output` already exist."""

    op: Literal["world"] = "world"
    color: Color = [0.05, 0.05, 0.05]
    strength: Annotated[float, Field(ge=0, le=1e6)] = 1


class GeometryNodes(Graph):
    """Adds or replaces a Geometry Nodes modifier. Nodes `input` and `output` carry a Geometry socket."""

    op: Literal["geometry_nodes"] = "geometry_nodes"
    object: Name
    name: Name
    inputs: Annotated[list[Setting], Field(max_length=32)] = []
    """Numbers to expose, as further outputs of `input`."""
