"""What the scene fit needs from a renderer, in plain arrays."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from ...geometry.arrays import Array
from ...vision.view_transform import ViewTransform

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

# Quality is set by size alone: once Cycles has seen a higher count, its noise stays worse at the lower ones.
SAMPLES = 4


class RenderRequest(NamedTuple):
    """How to render."""

    size: tuple[int, int]
    seed: int = 1
    steady: bool = False
    """Give two similar scenes the same noise, so that their difference has little."""
    window: Box | None = None
    """Render this part only."""


class PropertyKey(NamedTuple):
    """A property, as `set` names it. The world and the scene have an empty name."""

    kind: str
    name: str
    prop: str


Values = dict[PropertyKey, Array]
"""The properties that differ from the scene as it was found."""


@dataclass(frozen=True)
class FreeProperty:
    """A property that may change."""

    value: Array
    low: float
    high: float
    frozen: tuple[int, ...] = ()
    angle: bool = False
    color: bool = False
    requested: bool = False
    whole: bool = False


@dataclass(frozen=True)
class StageObject:
    """An object together with its children, as it was found."""

    name: str
    kind: Literal["camera", "light", "solid"]
    matrix: Array
    center: Array
    radius: float
    ids: tuple[int, ...] = ()
    """Its own and its children's numbers in `Frame.objects`."""
    light_type: str = ""
    constrained: bool = False
    """Whether something besides its transform decides where it is and where it looks."""


@dataclass(frozen=True)
class Support:
    """How a solid is held."""

    normal: Array
    """Of the surface that it stands on or hangs from; up, if there is none."""
    foot: Array
    resting: bool
    carries: bool
    attached: bool
    """Whether it passes through a solid other than its support, as the loose pieces of one object do."""


@dataclass(frozen=True)
class Frame:
    """One render. Images are linear, exposure included, with the top row first."""

    color: Array
    lamps: dict[str, Array]
    """The share of each light; the world's is under the empty name."""
    irradiance: Array
    """What a white diffuse surface would show."""
    albedo: Array
    normal: Array
    position: Array
    objects: Array
    """0 is the sky."""
    materials: Array
    camera: Array
    projection: Array


class Stage(Protocol):
    settings: dict[PropertyKey, FreeProperty]
    scene_objects: dict[str, StageObject]
    material_ids: dict[str, int]
    lamps: set[str]
    """The keys of `Frame.lamps`."""
    view: ViewTransform
    exact: bool
    """Whether `render` uses the scene's own engine. If not, `reference` does, slowly."""
    post_processed: bool
    """Whether the finished image is more than a render through `view`, so that only `picture` shows it."""

    def render(self, values: Values, request: RenderRequest) -> Frame: ...

    def reference(self, values: Values, size: tuple[int, int], samples: int) -> Array: ...

    def picture(self, values: Values, size: tuple[int, int]) -> Array:
        """The finished image in 8-bit display values, no larger than `size`. It is slow."""

    def support(self, name: str) -> Support: ...

    def moved(self, name: str, motion: Array) -> Values:
        """The transform properties that apply a world-space motion to an object."""

    def implausible(self, values: Values) -> set[str]:
        """The changed objects that newly float, sink or intersect, or that make others do so."""
