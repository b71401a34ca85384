"""Everything that the fit may solve for, as one vector cut into terms that switch on and off whole."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...geometry.arrays import Array
from ...geometry.transforms import aim, unit
from .parameters import COLOR_FLOOR, SHIFT, TURN, PoseParameter, ScalarParameter
from .protocol import Frame, FreeProperty, PropertyKey, Stage, StageObject, Values

Role = Literal["camera", "lamp", "exposure", "light", "albedo", "material", "placement", "shape"]
# The roles whose derivatives can be read from the passes of one render.
TONE_ROLES = ("lamp", "exposure", "albedo")
SOLID_ROLES: tuple[Role, ...] = ("placement", "shape")

# Penalty weights: how much more evidence a change needs than an ordinary one.
MATERIAL_WEIGHTS = {
    "roughness": 1,
    "base_color": 1,
    "metallic": 3,
    "specular": 4,
    "coat": 6,
    "transmission": 6,
}
MINOR_INPUTS = (
    "Subsurface",
    "Sheen",
    "Coat",
    "Thin Film",
    "Anisotropic",
    "Specular Tint",
    "Diffuse Roughness",
    "Weight",
)
REQUESTED_WEIGHT = 0.3
# The coordinates of a pose that each aspect frees.
XYZ, TILT, SPIN = [0, 1, 2], [3, 4], [5]
SOLID_COORDINATES = {
    "position": [0, 1],
    "height": [2],
    "tilt": TILT,
    "turn": SPIN,
    "twist": SPIN,
    "size": [6],
    "proportions": [7, 8, 9],
}
# Floors and walls, which are told from props by looking larger than this angle, in radians.
BACKDROP_ANGLE = 0.4
# Penalty weights, as above.
SOLID_WEIGHTS = {
    "position": 1.0,
    "turn": 1.5,
    "height": 2.0,
    "twist": 4.0,
    "tilt": 4.0,
    "size": 4.0,
    "proportions": 6.0,
}
BACKDROP_FACTOR = 5
EXPOSURE_WEIGHT = IN_USE_WEIGHT = MODIFIER_WEIGHT = 1.5
UNUSED_MODIFIER_WEIGHT = 3
# What one unit of a coordinate stands for. A camera or a light shifts by a share of its distance from the
# subject, and turns in radians. Exposure is in stops, other angles in degrees, and the rest in natural logs.
AIMED_SHIFT_UNIT, AIMED_TURN_UNIT = 0.2, 0.2
EXPOSURE_UNIT, ANGLE_UNIT, LAMP_COLOR_UNIT = 0.3, 60, 0.2
RATIO_UNITS = {"camera": 0.2, "light": 1.5}
# Probe steps, in those units. A solid's moves it by a share of half the image, but no farther than the last.
FINE_STEP, USUAL_STEP, LIGHT_STEP = 0.1, 0.25, 0.45
SOLID_STEP_SHARE, LONGEST_SOLID_STEP = 0.04, 0.6
# A solid turns about its origin if that lies within so many radii of its centre.
NEAR_ORIGIN = 1.5
# The height of a support's normal above which it is a floor, and not a wall.
LEVEL_NORMAL = 0.7
# A light or a colour below these shows too little in the passes to give a derivative.
DARK_LIGHT, DARK_COLOR = 0.002, 0.01
# In scene units: where a camera that sees nothing is taken to look.
EMPTY_FOCUS = 10


@dataclass(eq=False)
class Term:
    """Coordinates that change together or not at all, such as a colour, or a position on the floor."""

    role: Role
    subject: str
    aspect: str
    parameter: ScalarParameter | PoseParameter
    span: slice
    """The parameter's coordinates in the vector."""
    index: Array
    """Those that belong to this term."""
    penalty_weight: float
    step: float
    """A change that the coarsest comparison just resolves."""

    @property
    def requested(self) -> bool:
        return self.penalty_weight == REQUESTED_WEIGHT

    @property
    def whole(self) -> bool:
        return isinstance(self.parameter, ScalarParameter) and self.parameter.setting.whole


class Unknowns:
    """The layout of the parameter vector `x`, and its translation into property values."""

    def __init__(self, stage: Stage, frame: Frame) -> None:
        self.stage = stage
        self.terms: list[Term] = []
        self.poses: dict[str, tuple[PoseParameter, slice]] = {}
        self.backdrops: set[str] = set()
        self._parameters: list[tuple[ScalarParameter | PoseParameter, slice]] = []
        self._eye, self.focus = frame.camera[:3, 3], focus_of(frame)
        self._frame = frame
        self.size = 0
        movable = {key.name for key in stage.settings if key.kind == "object" and "." not in key.prop}
        scalars = [key for key in stage.settings if key.kind != "object" or "." in key.prop]
        lenses = [key for key in scalars if key.prop.startswith("camera.")]
        for obj in sorted(stage.scene_objects.values(), key=lambda obj: obj.kind != "camera"):
            if obj.kind == "solid" and obj.radius > BACKDROP_ANGLE * self.distance(obj):
                self.backdrops.add(obj.name)
            if obj.name in movable:
                (self._add_solid if obj.kind == "solid" else self._add_aimed)(obj)
            for key in lenses if obj.kind == "camera" else ():
                self._add_scalar(key, stage.settings[key])
        for key in scalars:
            if key not in lenses:
                self._add_scalar(key, stage.settings[key])
        self._renderedup: dict[tuple[Role, str | None], list[Term]] = {}
        for term in self.terms:
            for subject in (None, term.subject):
                self._renderedup.setdefault((term.role, subject), []).append(term)
        self.low = np.concatenate([[], *(parameter.low for parameter, _ in self._parameters)])
        self.high = np.concatenate([[], *(parameter.high for parameter, _ in self._parameters)])

    def distance(self, obj: StageObject) -> float:
        return max(float(np.linalg.norm(obj.center - self._eye)), 1e-6)

    def values(self, x: Array) -> Values:
        values: Values = {}
        for index in np.unique(
            np.searchsorted([span.stop for _, span in self._parameters], np.flatnonzero(x), "right")
        ):
            parameter, span = self._parameters[index]
            values |= parameter.values(x[span])
        for key, color in list(values.items()):
            # A lamp's colour keeps its brightest channel, and its energy takes up the rest.
            power = key._replace(prop={"light.color": "light.energy", "color": "strength"}.get(key.prop, ""))
            if (
                power in self.stage.settings
                and color.max() > 0
                and self.stage.settings[key].value.max() > 0.5
            ):
                share = color.max() / self.stage.settings[key].value.max()
                values[key], values[power] = (
                    color / share,
                    values.get(power, self.stage.settings[power].value) * share,
                )
        return values

    def having(self, *roles: Role, subject: str | None = None) -> list[Term]:
        return [term for role in dict.fromkeys(roles) for term in self._renderedup.get((role, subject), ())]

    def active(self, x: Array) -> list[Term]:
        changed = set(np.flatnonzero(x).tolist())
        return [term for term in self.terms if not changed.isdisjoint(term.index.tolist())]

    def keep_colors_above(self, darkest: float) -> None:
        """From here on, no channel of a base colour falls below this, or further if it began below."""
        for term in self.having("albedo"):
            assert isinstance(term.parameter, ScalarParameter)
            self.low[term.index] = term.parameter.coordinates(
                np.minimum(term.parameter.setting.value, darkest)
            )

    def _place(self, parameter: ScalarParameter | PoseParameter) -> slice:
        span = slice(self.size, self.size + len(parameter.low))
        self._parameters.append((parameter, span))
        self.size = span.stop
        return span

    def _add_pose(
        self, pose: PoseParameter, role: Role, step: float, aspects: dict[str, tuple[list[int], float]]
    ) -> None:
        name, span = pose.obj.name, self._place(pose)
        self.poses[name] = pose, span
        own = [
            self.stage.settings.get(PropertyKey("object", name, prop))
            for prop in ("location", "rotation", "scale")
        ]
        unbound = all(setting and not setting.frozen for setting in own)
        for aspect, (coordinates, penalty_weight) in aspects.items():
            prop = (
                "location"
                if coordinates[0] < SHIFT.stop
                else "rotation"
                if coordinates[0] < TURN.stop
                else "scale"
            )
            setting = self.stage.settings.get(PropertyKey("object", name, prop))
            if setting and (free := [c for c in coordinates if unbound or pose.allows(c)]):
                penalty_weight = REQUESTED_WEIGHT if setting.requested else penalty_weight
                self.terms.append(
                    Term(role, name, aspect, pose, span, span.start + np.array(free), penalty_weight, step)
                )

    def _add_aimed(self, obj: StageObject) -> None:
        reach = max(float(np.linalg.norm(obj.center - self.focus)), 1e-3)
        own = unit(obj.matrix[:3, :3].T)
        aspects = {}
        if obj.light_type != "SUN":
            aspects["position"] = XYZ, 1.0
        if obj.light_type != "POINT":
            aspects["aim"] = (TILT + SPIN if obj.kind == "camera" else TILT), 1.0
        locked = any(self._frozen(obj.name, prop) for prop in ("location", "rotation"))
        pose = PoseParameter(
            obj,
            self.stage,
            obj.center,
            np.eye(3) if locked else own,
            AIMED_SHIFT_UNIT * reach,
            AIMED_TURN_UNIT,
        )
        if (
            obj.light_type == "SPOT"
            and not locked
            and PropertyKey("object", obj.name, "rotation") in self.stage.settings
        ):
            # Otherwise every shift would sweep the cone over the scene, and need a turn to undo that.
            pose.aim_distance = reach
        self._add_pose(
            pose,
            "camera" if obj.kind == "camera" else "light",
            FINE_STEP if obj.kind == "camera" else LIGHT_STEP,
            aspects,
        )

    def _frozen(self, name: str, prop: str) -> bool:
        setting = self.stage.settings.get(PropertyKey("object", name, prop))
        return bool(setting and setting.frozen)

    def _add_solid(self, obj: StageObject) -> None:
        support = self.stage.support(obj.name)
        origin = obj.matrix[:3, 3]
        # Turning about the origin changes one property only; growing from the foot keeps the contact.
        pivot = origin if np.linalg.norm(origin - obj.center) < NEAR_ORIGIN * obj.radius else obj.center
        pivot = pivot - support.normal * ((pivot - support.foot) @ support.normal)
        free = ["position", "turn" if abs(support.normal[2]) > LEVEL_NORMAL else "twist"]
        if not support.carries:
            free += ["size", "proportions"]
            if not support.resting:
                free += ["height", "tilt"]
        factor = BACKDROP_FACTOR if obj.name in self.backdrops else 1
        aspects = {aspect: (SOLID_COORDINATES[aspect], factor * SOLID_WEIGHTS[aspect]) for aspect in free}
        projection = self._frame.projection
        depth = 1 if projection[3, 3] else self.distance(obj)
        step = min(
            LONGEST_SOLID_STEP,
            SOLID_STEP_SHARE * depth / min(projection[0, 0], projection[1, 1]) / obj.radius,
        )
        pose = PoseParameter(obj, self.stage, pivot, aim(support.normal).T, obj.radius, 1)
        self._add_pose(pose, "placement", step, aspects)

    def _add_scalar(self, key: PropertyKey, setting: FreeProperty) -> None:
        role, penalty_weight = self._classify(key, setting)
        if setting.requested:
            penalty_weight = REQUESTED_WEIGHT
        if not penalty_weight or setting.low >= setting.high:
            return
        size = float(np.abs(setting.value).max())
        if setting.color:
            # Brightness belongs to a lamp's energy, so its colour is the dearer way to change it.
            scalar = ScalarParameter(
                key,
                setting,
                LAMP_COLOR_UNIT if role == "lamp" else 1,
                COLOR_FLOOR * (min(1, size) if role == "lamp" else 1),
            )
        elif setting.whole:
            scalar = ScalarParameter(key, setting, 1)
        elif role == "exposure":
            scalar = ScalarParameter(key, setting, EXPOSURE_UNIT)
        elif setting.high - setting.low <= 2:
            scalar = ScalarParameter(key, setting, setting.high - setting.low)
        elif setting.low >= 0 and setting.value.min() > 0:
            scalar = ScalarParameter(key, setting, RATIO_UNITS.get(role, 1), 0)
        else:
            scalar = ScalarParameter(key, setting, ANGLE_UNIT if setting.angle else max(size, 0.5))
        span = self._place(scalar)
        step = FINE_STEP if key.prop == "light.spot_angle" or role == "camera" else USUAL_STEP
        self.terms.append(
            Term(
                role, key.name, key.prop, scalar, span, np.arange(span.start, span.stop), penalty_weight, step
            )
        )

    def _classify(self, key: PropertyKey, setting: FreeProperty) -> tuple[Role, float]:
        """A property's role and penalty weight, which is 0 for those that change only on request."""
        prop, lit = key.prop.removeprefix("light."), setting.value.min() > DARK_LIGHT
        if key.kind == "scene":
            return "exposure", EXPOSURE_WEIGHT
        if key.kind == "material":
            return (
                "albedo" if prop == "base_color" and setting.value.max() > DARK_COLOR else "material",
                self._material(key),
            )
        if key.kind == "world" or prop != key.prop:
            if prop in ("energy", "strength", "color"):
                grouped = key.name in self.stage.lamps and (
                    lit or (prop == "color" and setting.value.max() > DARK_LIGHT)
                )
                return "lamp" if grouped else "light", 1
            return "light", 2
        if prop.startswith("camera."):
            return "camera", 0 if "shift" in prop else 1
        if prop.startswith("shape_key."):
            return "shape", 1
        # Geometry Nodes inputs have labels. Other settings have identifiers, and many are unused at 0.
        labelled = not prop.rsplit(".", 1)[1].islower()
        if labelled:
            return "shape", 1
        return "shape", MODIFIER_WEIGHT if setting.value.any() else UNUSED_MODIFIER_WEIGHT

    def _material(self, key: PropertyKey) -> float:
        def found(prop: str, default: float) -> float:
            setting = self.stage.settings.get(key._replace(prop=prop))
            return float(setting.value[0]) if setting else default

        in_use = {
            "emission_color": found("emission_strength", 1) > 0,
            "emission_strength": found("emission_strength", 0) > 0,
            "alpha": found("alpha", 1) < 1,
            "ior": found("transmission", 0) > 0,
        }
        if key.prop in in_use:
            return IN_USE_WEIGHT if in_use[key.prop] else 0
        if key.prop.startswith("node."):
            return 0 if key.prop.rsplit(".", 1)[1].startswith(MINOR_INPUTS) else 2
        return MATERIAL_WEIGHTS.get(key.prop, 0)


def focus_of(frame: Frame) -> Array:
    """The point that the camera looks at."""
    height, width = frame.objects.shape
    middle = np.s_[height // 4 : -(height // 4), width // 4 : -(width // 4)]
    eye, forward = frame.camera[:3, 3], -frame.camera[:3, 2]
    points = frame.position[middle][frame.objects[middle] > 0]
    if not len(points):
        points = frame.position[frame.objects > 0]
    return eye + forward * (np.median((points - eye) @ forward) if len(points) else EMPTY_FOCUS)


def without(x: Array, terms: Iterable[Term]) -> Array:
    x = x.copy()
    for term in terms:
        x[term.index] = 0
    return x


def restricted(x: Array, proposals: Array, terms: list[Term]) -> Array:
    """Take from proposals only what these terms may change."""
    index = np.concatenate([term.index for term in terms])
    states = np.tile(x, (len(proposals), 1))
    states[:, index] = proposals[:, index]
    return states
