"""The scene vocabulary. Metres, degrees and linear RGB; +Z is up; pixels count from the top left."""

from .fields import (
    MAX_COPIES,
    MAX_POINTS,
    ArrayFile,
    Hdri,
    NewObject,
    Positive,
    Segments,
    Setting,
    Shadow,
    Size,
    Unit,
    Value,
)
from .graphs import Assign, GeometryNodes, Graph, Link, Material, Node, Stop, Tint, World
from .objects import Array, Collection, Delete, Duplicate, Modifier, Parent, Scatter, ShapeKey
from .pieces import Append, Instances, MeshFile, NewPiece, Prototype, Section
from .properties import Fit, Property, Set
from .shapes import Extrude, Import, Lathe, Mesh, NewShape, Primitive, Sweep, Text
from .staging import Camera, Light, LookAt, PhotoCamera, PlaceAtPixel, StandOn
from .textures import ImageTexture, TextureCommand, TextureHint, TextureUse, UvMap

__all__ = [
    "MAX_COPIES",
    "MAX_POINTS",
    "AnyCommand",
    "Append",
    "Array",
    "ArrayFile",
    "Assign",
    "Camera",
    "Collection",
    "Delete",
    "Duplicate",
    "Extrude",
    "Fit",
    "GeometryNodes",
    "Graph",
    "Hdri",
    "ImageTexture",
    "Import",
    "Instances",
    "Lathe",
    "Light",
    "Link",
    "LookAt",
    "Material",
    "Mesh",
    "MeshFile",
    "Modifier",
    "NewObject",
    "NewPiece",
    "NewShape",
    "Node",
    "Parent",
    "PhotoCamera",
    "PlaceAtPixel",
    "Positive",
    "Primitive",
    "Property",
    "Prototype",
    "Scatter",
    "Section",
    "Segments",
    "Set",
    "Setting",
    "Shadow",
    "ShapeKey",
    "Size",
    "StandOn",
    "Stop",
    "Sweep",
    "Text",
    "TextureCommand",
    "TextureHint",
    "TextureUse",
    "Tint",
    "Unit",
    "UvMap",
    "Value",
    "World",
]  # fmt: skip

AnyCommand = (
    Primitive | Mesh | Lathe | Extrude | Sweep | Text | Import | Duplicate | Array | Scatter | Parent | Delete
    | Collection | Modifier | ShapeKey | Material | Assign | Tint | World | GeometryNodes | Light | Camera
    | Set
    | LookAt | StandOn | PlaceAtPixel | Fit | Section | Prototype | MeshFile | Instances | TextureHint
    | Append
    | PhotoCamera
)  # fmt: skip
