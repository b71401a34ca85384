"""`parts.json`. Metres and degrees; +X right, +Y back, +Z up; the front faces -Y; the rest pose is closed."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_serializer, model_validator

from . import naming
from .base import Model, Name, Number, Vec2, Vec3, explain
from .commands import Extrude, Lathe, Positive, Primitive, Sweep
from .naming import Category, Hinge, Role

MAX_PARTS = 64
MIN_SIZE = 1e-4
MAX_SIZE = 100.0
"""Metres, for each side of a part."""

JointType = Literal["fixed", "revolute", "prismatic", "continuous", "planar", "floating"]
Corner = Literal[
    "left-front-bottom", "left-front-top", "left-back-bottom", "left-back-top",
    "right-front-bottom", "right-front-top", "right-back-bottom", "right-back-top",
]  # fmt: skip
Spot = Literal[Corner, "bottom", "top"]
Kind = Literal[
    "body", "panel", "drawer", "rack", "drum", "knob", "button", "handle", "box", "cylinder", "sphere",
    "shade", "custom",
]  # fmt: skip
Finish = Literal["paint", "gloss", "plastic", "steel", "chrome", "wood", "glass", "rubber"]
HexColor = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Amount = Annotated[float, Field(ge=0, le=1e6)]
_LEAVES: tuple[Role, ...] = ("door", "glass_door", "lid", "panel", "window", "other")
"""The roles of what may swing on one of its edges."""


class Joint(Model):
    """How a part moves on its parent: degrees or metres, 0 at rest. Anything missing is inferred."""

    axis: Vec3 | None = None
    """In world space at rest. Turns are right-handed about it. For `planar`, the plane's normal."""
    pivot: Vec3 | None = None
    """A world point on the hinge line, at rest."""
    limits: Vec2 | None = None
    """Lower and upper, with 0 between them."""
    value_in_photo: Number | None = None


class Landmark(Model):
    corner: Spot
    """A corner of the part's box, named as it lies at rest, or the centre of its bottom or top face."""
    pixel: Vec2
    """Where it is in the upright photo at its own size, from the top left."""


class Piece(Model):
    """An extra piece of a part, in metres from the centre of the part's box, along the box's own axes."""

    make: Annotated[Primitive | Lathe | Extrude | Sweep, Field(discriminator="op")]
    """Its `parent` and `material` are not used."""
    color: HexColor | None = None
    """The part's if not given."""
    finish: Finish | None = None
    solid: bool = True
    """False for trim that needs no collider, such as a label or a display."""


class Shape(Model):
    """The procedural recipe. Anything missing is inferred from the joint, size, role and category."""

    kind: Kind | None = None
    """body: a housing, hollowed behind each door, lid and drawer. panel: a door, lid or shelf. drawer: a
    front with an open box behind it. rack: a wire basket or grid. drum: a tube, open at the front. knob,
    button, handle, box, cylinder, sphere, shade (a lamp's): that shape, filling the part's box. custom:
    nothing but `pieces`."""
    color: HexColor | None = None
    """sRGB, as #rrggbb, without the photo's shading."""
    finish: Finish | None = None
    inside_color: HexColor | None = None
    """Of a body's cavities, a drawer's box or a door's liner."""
    round: bool | None = None
    """A body or panel is round rather than rectangular: a jar, a washer's door. A box is padded."""
    widths: (
        Annotated[list[Annotated[float, Field(ge=0.02, le=1)]], Field(min_length=2, max_length=8)] | None
    ) = None
    """Of a round body or panel, a cylinder or a shade: its diameter at even steps from bottom to top, as
    shares of the widest. [1, 0.5] tapers; [1, 0.9, 0.4] is a dome."""
    wall: Annotated[float, Field(ge=0.001, le=1)] | None = None
    """A body's wall thickness. With it, a round body that has no lid is an open vessel."""
    shelves: Annotated[int, Field(ge=0, le=12)] | None = None
    """Of a body: shelves in its tallest cavity; the others get theirs at that spacing. Of a door: bins."""
    base: Literal["flat", "feet", "plinth"] | None = None
    """What a body stands on, within its box."""
    legs: bool | None = None
    """Its feet are legs, which reach up to its lowest door or drawer."""
    top: Literal["plain", "worktop", "hob", "keyboard"] | None = None
    """A body's top. A hob has burners and pan supports."""
    controls: bool | None = None
    """A body, panel or box gets a display and keys on the largest bare patch of its front."""
    face: Literal["flat", "framed", "window", "screen"] | None = None
    """A panel's or drawer's face. A screen is on the inner side."""
    handle: Literal["none", "bar", "bow", "knob", "lip", "flush"] | None = None
    """On a panel or drawer, outside its box. Use none if the handle is a part of its own."""
    handle_at: Literal["left", "right", "top", "bottom", "center"] | None = None
    """Opposite the hinge if not given. On a lid, `bottom` is the front edge."""
    pieces: Annotated[list[Piece], Field(max_length=64)] = []
    drawn_size: Vec3 | None = None
    """The `world_size` that `pieces` were drawn for. Copy it with copied pieces; else leave it out."""


class Physics(Model):
    """Anything missing is estimated."""

    mass: Positive | None = None
    """Kilograms."""
    density: Positive | None = None
    """Kilograms per cubic metre of solid material; used if there is no mass."""
    friction: Annotated[float, Field(ge=0, le=5)] | None = None
    """Of contacts."""
    joint_damping: Amount | None = None
    """N·m·s per radian, or N·s per metre."""
    joint_friction: Amount | None = None
    """N·m or N."""
    joint_effort: Positive | None = None
    """The most that a drive may apply, in N·m or N."""


class Part(Model):
    name: Name
    """Specific and unique, such as left_door."""
    role: Role | None = None
    """What the part is. It chooses the defaults of `shape` and `joint`. If missing, it is inferred from
    the name's head noun, along with `hinge` and `opens_lid`; otherwise the name means nothing."""
    description: Annotated[str, Field(max_length=4_000)] = ""
    """What the part looks like by itself, for image generation."""
    parent: Name | None = None
    """Null for the one root."""
    joint_type: JointType = "fixed"
    world_size: Vec3
    """The part's main box at rest, handles left out, before rotation. A drawer's includes its depth."""
    world_center: Vec3
    """The root's floor centre is the origin."""
    euler_deg: Vec3 = [0, 0, 0]
    """XYZ Euler, in world space at rest."""
    ends: Annotated[list[Vec3], Field(min_length=2, max_length=2)] | None = None
    """For a slanted part: the world centres of its bottom and top faces. They replace its centre, its
    rotation and the last number of its size. Its own Z runs from bottom to top; its X and Y are the
    world's, tilted about X and then about Y."""
    joint: Joint | None = None
    hinge: Hinge | None = None
    """The edge that an upright door hangs on, unless its `joint` or its handle shows another."""
    opens_lid: bool | None = None
    """Of a pedal: pressing it lifts the nearest lid on the same parent. True if not given."""
    landmarks: Annotated[list[Landmark], Field(max_length=32)] = []
    locked: bool = False
    """Keep this part's numbers; otherwise they are starting points."""
    shape: Shape | None = None
    physics: Physics | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _name_the_part(cls, data: Any, handler: Any) -> Self:
        try:
            part = handler(data)
        except ValidationError as error:
            if isinstance(data, dict) and isinstance(name := data.get("name"), str):
                raise ValueError(f'part "{name[:80]}": {explain(error)}') from None
            raise
        part._lay_between_ends()
        if problem := part._problem():
            raise ValueError(f'part "{part.name}" {problem}')
        if part.shape and part.shape.pieces and min(part.shape.drawn_size or [0]) <= 0:
            part.shape.drawn_size = list(part.world_size)
        return part

    @model_serializer(mode="wrap")
    def _keep_the_null_parent(self, handler: Any) -> Any:
        data = handler(self)
        return data | {"parent": self.parent} if "name" in data else data

    def _lay_between_ends(self) -> None:
        if not self.ends:
            return
        x, y, z = (top - bottom for bottom, top in zip(*self.ends, strict=True))
        # Leaning back or forward is a turn about X alone, and leaning sideways one about Y alone.
        angles = (math.atan2(-y, math.hypot(x, z)), math.atan2(x, z)) if x else (math.atan2(-y, z), 0)
        # Adding 0.0 turns -0.0 into 0.0.
        self.euler_deg = [*(round(math.degrees(angle), 6) + 0.0 for angle in angles), 0.0]
        self.world_size = [*self.world_size[:2], round(math.hypot(x, y, z), 9)]
        self.world_center = [round((bottom + top) / 2, 9) for bottom, top in zip(*self.ends, strict=True)]
        self.ends = None

    @property
    def purpose(self) -> str:
        """Its role, hinge and coupling in words, for a review."""
        facts = [
            f"role {self.role}",
            self.hinge and f"hinge {self.hinge}",
            self.opens_lid and "opens the lid",
        ]
        return ", ".join(fact for fact in facts if isinstance(fact, str))

    def fill_from_name(self, category: Category) -> None:
        """Once a part has a role, renaming it changes nothing."""
        if self.role is None:
            self.role = naming.role_of(self.name, category)
            if self.hinge is None and self.joint_type == "revolute" and self.role in _LEAVES:
                self.hinge = naming.hinge_of(self.name)
            if self.opens_lid is None and self.role == "pedal":
                self.opens_lid = naming.opens_lid(self.name, category)
        elif self.opens_lid is None and self.role == "pedal":
            self.opens_lid = True

    def _problem(self) -> str | None:
        joint = self.joint or Joint()
        if min(self.world_size) < MIN_SIZE:
            return f"has a zero or negative size, {self.world_size}: each side must be at least {MIN_SIZE} m"
        if max(self.world_size) > MAX_SIZE or max(map(abs, self.world_center)) > 10 * MAX_SIZE:
            return f"is over {MAX_SIZE:g} m in size or far from the origin: sizes are in metres"
        if self.shape and self.shape.kind == "custom" and not self.shape.pieces:
            return "has a custom shape with no pieces"
        if self.joint_type in ("fixed", "floating"):
            return None
        if joint.axis is not None and math.hypot(*joint.axis) < 1e-6:
            return "has a joint axis of zero length"
        if joint.limits is not None and joint.limits[0] > joint.limits[1]:
            return f"has a lower limit above its upper limit, {joint.limits}"
        return None


class Parts(Model):
    object: Name
    """What the whole thing is, such as "top-freezer refrigerator"."""
    category: Category | None = None
    """It chooses default colours, fittings and hinges: an oven gets a hob and a door that drops down. A
    vessel is a bin, pot or jar. If missing, it is inferred from the head noun of `object`."""
    parts: Annotated[list[Part], Field(min_length=1, max_length=MAX_PARTS)]

    @model_validator(mode="after")
    def _is_one_tree(self) -> Self:
        parents: dict[str, str | None] = {}
        for part in self.parts:
            if part.name in parents:
                raise ValueError(f'two parts are named "{part.name}": names must be unique')
            parents[part.name] = part.parent
        for name, parent in parents.items():
            if parent is not None and parent not in parents:
                raise ValueError(f'part "{name}" has the unknown parent "{parent}"')
        for name in parents:
            chain = [name]
            while (parent := parents[chain[-1]]) is not None:
                if parent in chain:
                    cycle = " → ".join(f'"{link}"' for link in [*chain[chain.index(parent) :], parent])
                    raise ValueError(f"the parents form a cycle: {cycle}")
                chain.append(parent)
        roots = [f'"{name}"' for name, parent in parents.items() if parent is None]
        if len(roots) > 1:
            raise ValueError(f"parts {' and '.join(roots)} have no parent: there must be exactly one root")
        return self

    @model_validator(mode="after")
    def _fill_from_names(self) -> Self:
        self.category = self.category or naming.category_of(self.object)
        for part in self.parts:
            part.fill_from_name(self.category)
        return self

    @property
    def root(self) -> Part:
        return next(part for part in self.parts if part.parent is None)

    def named(self, name: str) -> Part:
        return {part.name: part for part in self.parts}[name]

    def children(self, name: str) -> list[Part]:
        return [part for part in self.parts if part.parent == name]

    def outline(self, part: Part | None = None, depth: int = 0) -> list[tuple[Part, int]]:
        """Every part with its depth in the tree, each followed by all that hangs on it."""
        part = part or self.root
        return [
            (part, depth),
            *(row for child in self.children(part.name) for row in self.outline(child, depth + 1)),
        ]

    def subtree(self, name: str | None = None) -> list[Part]:
        """A part (by default the root) and all that hangs on it, each parent before its children."""
        found = [self.root if name is None else self.named(name)]
        for part in found:
            found.extend(self.children(part.name))
        return found
