"""The scene vocabulary. Metres, degrees and linear RGB; +Z is up; pixels count from the top left."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .base import Color, Model, Name, Number, Vec2, Vec3

MAX_COPIES = 2_000
MAX_POINTS = 200_000

Positive = Annotated[float, Field(gt=0, le=1e6)]
Unit = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[list[Annotated[float, Field(ge=0, le=1e6)]], Field(min_length=3, max_length=3)]
Segments = Annotated[int, Field(ge=3, le=256)]
ArrayFile = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
"""The hash that names a file in the run folder's `arrays/`."""
Shadow = Literal["cast", "only", "none"]
Hdri = Literal["city", "courtyard", "forest", "interior", "night", "studio", "sunrise", "sunset"]
Value = bool | Number | Annotated[str, Field(max_length=255)] | Annotated[list[Number], Field(max_length=4)]


class Setting(Model):
    name: Name
    value: Value


class NewObject(Model):
    name: Name
    """Must not be in use."""
    location: Vec3 = [0, 0, 0]
    rotation: Vec3 = [0, 0, 0]
    """XYZ Euler."""
    parent: Name | None = None
    """Location and rotation stay in world space."""


class NewShape(NewObject):
    material: Name | None = None
    bevel: Annotated[float, Field(ge=0, le=1e3)] = 0
    """Rounds the sharp edges by this width."""
    smooth: bool = True
    """Shade smooth, keeping edges over 35 degrees sharp."""


class Primitive(NewShape):
    """A basic shape that fills `size` and is centred on `location`. An `empty` groups other objects."""

    op: Literal["primitive"] = "primitive"
    shape: Literal["cube", "plane", "sphere", "icosphere", "cylinder", "cone", "torus", "monkey", "empty"]
    size: Size = [1, 1, 1]
    """Full extents. A torus's third value is its tube's thickness."""
    segments: Segments = 48
    """Around. An icosphere has 20 faces at 4, 80 at 8 and 320 at 16."""
    taper: Unit | None = None
    """Top radius over bottom radius, for a cylinder or cone."""


class Mesh(NewShape):
    """A mesh from vertices and faces (counter-clockwise from outside)."""

    op: Literal["mesh"] = "mesh"
    vertices: Annotated[list[Vec3], Field(min_length=3, max_length=MAX_POINTS)]
    faces: Annotated[
        list[Annotated[list[int], Field(min_length=3)]], Field(min_length=1, max_length=MAX_POINTS)
    ]

    @model_validator(mode="after")
    def _faces_use_vertices(self) -> Self:
        for index, face in enumerate(self.faces):
            if len(set(face)) < len(face) or min(face) < 0 or max(face) >= len(self.vertices):
                raise ValueError(f"face {index} needs distinct indices from 0 to {len(self.vertices) - 1}")
        return self


class Lathe(NewShape):
    """Spins a profile about Z: vases, bowls, bottles, legs, lampshades."""

    op: Literal["lathe"] = "lathe"
    profile: Annotated[list[Vec2], Field(min_length=2, max_length=500)]
    """[radius, z] points. Radius 0 closes an end."""
    curved: bool = False
    """Pass a smooth curve through the points."""
    segments: Segments = 48


class Extrude(NewShape):
    """Raises a closed outline in XY from z = 0 to `depth`."""

    op: Literal["extrude"] = "extrude"
    outline: Annotated[list[Vec2], Field(min_length=3, max_length=2_000)]
    depth: Positive
    curved: bool = False


class Sweep(NewShape):
    """A tube along a path: handles, stems, cables, rails."""

    op: Literal["sweep"] = "sweep"
    path: Annotated[list[Vec3], Field(min_length=2, max_length=500)]
    radius: Positive
    end_radius: Positive | None = None
    curved: bool = True
    closed: bool = False
    segments: Segments = 16


class Text(NewShape):
    """Centred lettering in XY. Rotation [90, 0, 0] stands it up, facing -Y."""

    op: Literal["text"] = "text"
    body: Annotated[str, Field(min_length=1, max_length=1_000)]
    height: Positive = 1
    depth: Annotated[float, Field(ge=0, le=1e3)] = 0
    fit: Annotated[list[Positive], Field(min_length=2, max_length=2)] | None = None
    """A width and a height, which the letters are stretched to fill."""


class Import(NewObject):
    """A GLB file from the run folder, under an empty at its floor centre."""

    op: Literal["import"] = "import"
    file: Name
    """Relative to the run folder."""
    height: Positive | None = None


class Section(Model):
    """An empty that stands for one thing, whose pieces are its children. Removed by `delete`.

    If the run has made one of this name, it loses its pieces and takes this transform.
    """

    op: Literal["section"] = "section"
    name: Name
    location: Vec3 = [0, 0, 0]
    rotation: Vec3 = [0, 0, 0]


class Prototype(Model):
    """A section at the origin that shows only through `instances`. Replacing it changes them."""

    op: Literal["prototype"] = "prototype"
    name: Name


class NewPiece(NewObject):
    scale: Vec3 = [1, 1, 1]
    shadow: Shadow = "cast"
    """`only` hides it from all but shadow rays."""


class MeshFile(NewPiece):
    """A mesh from an array file. Objects of the same file, material and angle share their data."""

    op: Literal["mesh_file"] = "mesh_file"
    file: ArrayFile
    material: Name | None = None
    smooth_angle: Annotated[float, Field(ge=0, le=180)] = 35
    """Edges that bend more are shaded sharp."""
    bevel: Annotated[float, Field(ge=0, le=1e3)] = 0
    subdivisions: Annotated[int, Field(ge=0, le=5)] = 0
    placements: ArrayFile | None = None
    """If given, the mesh shows only as instances at these places, in the object's space."""


class Instances(NewPiece):
    """One object that shows a prototype at many places, which are in the object's space."""

    op: Literal["instances"] = "instances"
    prototype: Name
    placements: ArrayFile


class Duplicate(Model):
    """Copies an object with its children. These transforms are relative to its parent, as in `set`."""

    op: Literal["duplicate"] = "duplicate"
    object: Name
    name: Name
    location: Vec3 | None = None
    rotation: Vec3 | None = None
    scale: Vec3 | None = None


class Array(Model):
    """A row or ring of copies, named <object>_2 and up."""

    op: Literal["array"] = "array"
    object: Name
    count: Annotated[int, Field(ge=2, le=MAX_COPIES)]
    """With the original."""
    offset: Vec3 = [0, 0, 0]
    turn: Number = 0
    """Degrees about Z for each step, around `center`."""
    center: Vec3 | None = None


class Scatter(Model):
    """Copies standing at random on the upward faces of a surface, named <object>_2 and up."""

    op: Literal["scatter"] = "scatter"
    object: Name
    on: Name
    count: Annotated[int, Field(ge=1, le=MAX_COPIES)]
    center: Vec2 | None = None
    radius: Positive | None = None
    """Keep within this distance of `center`, in XY."""
    spacing: Annotated[float, Field(ge=0, le=1e6)] = 0
    scale_spread: Annotated[float, Field(ge=0, le=0.9)] = 0.2
    seed: Annotated[int, Field(ge=0)] = 0


class Parent(Model):
    """Parents an object, or frees it, without moving it."""

    op: Literal["parent"] = "parent"
    object: Name
    to: Name | None = None


class Delete(Model):
    """Deletes an object that the run made, with its children. The user's objects are hidden instead."""

    op: Literal["delete"] = "delete"
    object: Name


class Collection(Model):
    """Moves objects into a collection, which is made if needed."""

    op: Literal["collection"] = "collection"
    name: Name
    objects: list[Name] = []


class Modifier(Model):
    """Adds a modifier, or changes the one of that name."""

    op: Literal["modifier"] = "modifier"
    object: Name
    type: Literal[
        "ARRAY", "BEVEL", "BOOLEAN", "CAST", "DECIMATE", "DISPLACE", "MIRROR", "SIMPLE_DEFORM",
        "SMOOTH", "SOLIDIFY", "SUBSURF", "WELD", "WIREFRAME",
    ]  # fmt: skip
    name: Name | None = None
    settings: list[Setting] = []
    """By Blender's Python names; objects by name. DISPLACE also takes `noise_scale`."""


class ShapeKey(Model):
    """Adds a shape key that scales, then shifts, the vertices near a point (object space)."""

    op: Literal["shape_key"] = "shape_key"
    object: Name
    name: Name
    offset: Vec3 = [0, 0, 0]
    scale: Vec3 = [1, 1, 1]
    center: Vec3 = [0, 0, 0]
    radius: Positive | None = None
    """The effect fades to nothing at this distance; the whole mesh if not given."""
    value: Unit = 1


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


class Assign(Model):
    """Gives objects a material: in one slot, or in all."""

    op: Literal["assign"] = "assign"
    material: Name
    objects: Annotated[list[Name], Field(min_length=1)]
    slot: Annotated[int, Field(ge=0)] | None = None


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


class Light(NewObject):
    """Adds a light. It shines along its -Z."""

    op: Literal["light"] = "light"
    type: Literal["AREA", "POINT", "SPOT", "SUN"]
    energy: Annotated[float, Field(ge=0, le=1e9)]
    """Watts; for a sun, watts per square metre."""
    color: Color = [1, 1, 1]
    size: Annotated[float, Field(ge=0, le=1e3)] | None = None
    """An area's width, a bulb's radius, or a sun's angle."""
    spot_angle: Annotated[float, Field(ge=1, le=180)] = 45
    look_at: Vec3 | None = None
    size_y: Annotated[float, Field(gt=0, le=1e3)] | None = None
    """Makes an area a rectangle of this height."""
    visible_camera: bool | None = None
    """Whether the camera sees the lamp itself. By default it does not."""
    visible_glossy: bool = True
    """Whether it makes highlights and shows in reflections."""


class Camera(NewObject):
    """Adds a camera and makes it the scene's."""

    op: Literal["camera"] = "camera"
    look_at: Vec3 | None = None
    lens: Annotated[float, Field(ge=1, le=5_000)] = 50
    """Millimetres, on a 36 mm sensor across the image's longer side."""
    ortho_scale: Positive | None = None
    """Makes it orthographic, this wide."""
    shift: Vec2 = [0, 0]
    """Right and up, as shares of the image's longer side."""
    clip_start: Positive | None = None
    clip_end: Positive | None = None
    focus_distance: Positive | None = None
    """Turns depth of field on."""
    f_stop: Annotated[float, Field(ge=0.1, le=128)] = 2.8


class Property(Model):
    kind: Literal["object", "material", "world", "scene"] = "object"
    name: Name | None = None
    """The object or material."""
    property: Name
    """object: location, rotation, scale, visible, light.<energy|color|size|spot_angle|spot_blend>,
    camera.<lens|ortho_scale|shift_x|shift_y|focus_distance|f_stop>, shape_key.<name>,
    modifier.<name>.<setting or input>.
    material: base_color, roughness, metallic, transmission, coat, alpha, ior, specular, emission_color,
    emission_strength, node.<node>.<input>. world: color, strength, node.<node>.<input>.
    scene: exposure, view_transform. Transforms are relative to the parent, as in Blender."""


class Set(Property):
    """Changes one property."""

    op: Literal["set"] = "set"
    value: Value
    mode: Literal["to", "add", "multiply"] = "to"


class LookAt(Model):
    """Aims a camera or light at a point or at an object's centre."""

    op: Literal["look_at"] = "look_at"
    object: Name
    at: Vec3 | Name


class StandOn(Model):
    """Moves an object up or down until it rests on another, to its middle if it is not over it."""

    op: Literal["stand_on"] = "stand_on"
    object: Name
    on: Name


class PlaceAtPixel(Model):
    """Puts an object's floor centre on the surface seen at a pixel of the target."""

    op: Literal["place_at_pixel"] = "place_at_pixel"
    object: Name
    pixel: Vec2
    on: Name | None = None
    """Ignore all other surfaces."""
    distance: Positive | None = None
    """Instead, put its centre this far from the camera."""
    width_px: Positive | None = None
    """Also scale it evenly to look this wide."""


class Fit(Model):
    """Asks the numeric fit that follows the transaction to solve for these properties."""

    op: Literal["fit"] = "fit"
    properties: Annotated[list[Property], Field(min_length=1, max_length=200)]


AnyCommand = (
    Primitive | Mesh | Lathe | Extrude | Sweep | Text | Import | Duplicate | Array | Scatter | Parent | Delete
    | Collection | Modifier | ShapeKey | Material | Assign | World | GeometryNodes | Light | Camera | Set
    | LookAt | StandOn | PlaceAtPixel | Fit | Section | Prototype | MeshFile | Instances
)  # fmt: skip
