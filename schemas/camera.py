"""What can be marked in a photo to give away its camera, and the camera that is solved."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Model, Number, Vec2, Vec3

MOST_MARKS = 200
SOLVED_FILE = "camera.json"
"""In the folder of a run whose goal is the camera: its `SolvedCamera`."""
Axis = Literal["x", "y", "z"]
Lens = Annotated[float, Field(ge=1, le=5_000)]
Certainty = Literal["sure", "rough", "unknown"]


class MarkedLine(Model):
    """An edge in the photo that runs along one of the scene's axes. Z is up."""

    axis: Axis
    start: Vec2
    end: Vec2


class PointPair(Model):
    """A point of the scene, and the pixel at which the photo shows it."""

    point: Vec3
    pixel: Vec2


class KnownLength(Model):
    """Two pixels on the ground, and how far apart they are."""

    start: Vec2
    end: Vec2
    metres: Annotated[float, Field(ge=1e-4, le=1e5)]
    upright: bool = False
    """Only the lower end is on the ground, and the other is straight above it."""


class CameraMarks(Model):
    """Pixels count from the top left corner of the upright photo."""

    size: Annotated[list[Annotated[int, Field(ge=1)]], Field(min_length=2, max_length=2)] | None = None
    """The width and height of the picture that was marked. By default the photo's own."""
    lines: Annotated[list[MarkedLine], Field(max_length=MOST_MARKS)] = []
    pairs: Annotated[list[PointPair], Field(max_length=MOST_MARKS)] = []
    length: KnownLength | None = None
    """Sets the camera's height. Pairs overrule it, since they bring the scene's own scale."""
    origin: Vec2 | None = None
    """The pixel on the ground at which the scene's origin lies. Pairs overrule it."""
    lens: Lens | None = None
    """Millimetres on a 36 mm sensor across the longer side, if it is known."""


class CameraErrors(Model):
    """Standard deviations."""

    pitch: Number
    """Degrees."""
    roll: Number
    lens: Number
    """As a share of it."""


class SolvedCamera(Model):
    """Its fields from `location` to `shift` are the arguments of a program's `camera()`."""

    size: list[int]
    location: Vec3
    pitch: Number
    """Degrees above the horizon."""
    yaw: Number
    """Degrees to the left of +Y."""
    roll: Number
    lens: Lens
    shift: Vec2 = [0, 0]
    errors: CameraErrors
    certainty: Certainty
    """With `unknown` the evidence is too little, and the values are mere defaults."""
    explanation: str
    """What it was solved from, and what would make it surer."""
    miss_px: Number | None = None
    """The root mean square by which the marks disagree with it."""
    lines: list[MarkedLine] = []
    """If it comes from the photo's own edges, a few of them, from which marking can start."""
