"""`spec.json`: what the result must measure, written before it is built. Lengths are in metres."""

import itertools
import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .base import Model, Name, Number
from .parts import JointType

MAX_ASSERTIONS = 512
SCENE_TRIANGLES = 5_000_000

Measure = Literal[
    "width", "depth", "height", "count", "triangles", "asymmetry_x", "asymmetry_y", "asymmetry_z",
    "uv_distortion", "default_names", "unique_triangles",
]  # fmt: skip
SIZES = ("width", "depth", "height")
COUNTS = ("count", "triangles", "unique_triangles", "default_names")


class Assertion(Model):
    """One measurement and the range that it must lie in."""

    name: Name
    """Unique, such as "seat height"."""
    measure: Measure
    """width, depth, height: along X, Y, Z. count: of objects or parts. triangles. asymmetry_x, _y, _z:
    the farthest that the mirror image strays from the surface. uv_distortion: the share of the area, 0 to 1,
    whose UVs are stretched or missing. default_names: how many are named like Cube.001.
    unique_triangles: with each shared mesh counted once."""
    of: Name | None = None
    """An object with its children, or a part. `*` stands for any text, and each match is measured, or
    counted. Null for the whole."""
    joint_type: JointType | None = None
    """Only the parts that have this joint."""
    equals: Number | None = None
    tolerance: Annotated[float, Field(ge=0, le=1e9)] | None = None
    """Either side of `equals`. If not given, 1% of it, and none for counts."""
    min: Number | None = None
    max: Number | None = None
    doubt: Annotated[str, Field(max_length=500)] | None = None
    """Why this threshold looks wrong. It then fails until the user rules on it."""

    @model_validator(mode="after")
    def _has_a_threshold(self) -> Self:
        if self.equals is None and self.min is None and self.max is None:
            raise ValueError(f'"{self.name}" needs `equals`, `min` or `max`')
        if self.equals is None and self.tolerance is not None:
            raise ValueError(f'"{self.name}" has a `tolerance` but no `equals`')
        return self

    @property
    def range(self) -> tuple[float, float]:
        low, high = -math.inf if self.min is None else self.min, math.inf if self.max is None else self.max
        if self.equals is None:
            return low, high
        usual = 0 if self.measure in COUNTS else abs(self.equals) / 100
        slack = usual if self.tolerance is None else self.tolerance
        return max(low, self.equals - slack), min(high, self.equals + slack)

    def amount(self, value: float) -> str:
        if self.measure in COUNTS:
            return f"{value:,.10g}"
        return f"{value:.4g}" if self.measure == "uv_distortion" else f"{value:.4g} m"

    @property
    def wanted(self) -> str:
        """The threshold in words."""
        low, high = map(self.amount, self.range)
        if self.equals is None and None in (self.min, self.max):
            return f"at most {high}" if self.min is None else f"at least {low}"
        return low if low == high else f"{low} to {high}"


class Spec(Model):
    assertions: Annotated[list[Assertion], Field(max_length=MAX_ASSERTIONS)]

    @model_validator(mode="after")
    def _names_are_unique(self) -> Self:
        names = [assertion.name for assertion in self.assertions]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f'two assertions are named "{repeated}": names must be unique')
        return self

    def doubts(self, *, largest: float = math.inf) -> dict[str, str]:
        """By name, the thresholds that look wrong before anything is measured, each with a sentence.

        `largest` is the greatest size that makes sense for the job.
        """
        reasons = {one.name: one.doubt or _implausibility(one, largest) for one in self.assertions}
        found = {name: reason for name, reason in reasons.items() if reason}
        sound = [one for one in self.assertions if one.name not in found]
        for a, b in itertools.permutations(sound, 2):
            same = (a.measure, a.of, a.joint_type) == (b.measure, b.of, b.joint_type)
            if same and max(a.range[0], b.range[0]) > min(a.range[1], b.range[1]):
                found[a.name] = f'It asks for {a.wanted}, but "{b.name}" asks for {b.wanted}.'
        return found


def _implausibility(assertion: Assertion, largest: float) -> str | None:
    (low, high), asks = assertion.range, f"It asks for {assertion.wanted}"
    fractional = assertion.measure in COUNTS and math.isfinite(low) and math.ceil(low) > high
    if low > high or high < 0 or fractional:
        return f"{asks}, which nothing can meet."
    if assertion.measure == "uv_distortion" and max(low, high if math.isfinite(high) else 0) > 1:
        return f"{asks}, but this is a share from 0 to 1, not a percentage."
    if assertion.measure in SIZES and low > largest:
        return f"{asks}. Sizes are in metres: was it written in millimetres or centimetres?"
    return None


def match_spec(measure: Measure = "unique_triangles") -> Spec:
    """For a match run whose user wrote none."""
    return Spec(assertions=[Assertion(name="triangle budget", measure=measure, max=SCENE_TRIANGLES)])
