"""The camera, and the target's pixels as points and lengths in the scene."""

import re
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from .....schemas.camera import MOST_MARKS, Axis, CameraMarks, MarkedLine, SolvedCamera
from .....schemas.commands import Camera
from ....geometry.arrays import Array, listed
from ....geometry.transforms import apply, euler, rigid, rotation, unit
from ....vision.calibration.marks import solve_marks
from ....vision.calibration.parameters import LOG_FOCAL, YAW, usual_prior
from ....vision.cameras import SENSOR_MM, lens_projection
from ...registry import Coordinate, Degrees, Length, Point, Point2, refuse
from ..pieces import Effect, Thing, base_of
from ..state import ProgramState
from ..view import ProgramView
from .editing import transform
from .table import PICTURE, ObjectName, PixelBox, PixelCoordinate, aiming, as_point, define

_FARTHEST = 1e5  # metres
_FIT_STEPS = 12
Shift = Annotated[float, Field(ge=-10, le=10)]
Pixel = tuple[PixelCoordinate, PixelCoordinate]
PixelList = (
    Annotated[str, Field(max_length=20_000)] | Annotated[list[Pixel], Field(min_length=1, max_length=2_000)]
)


@define(PICTURE)
def camera(
    state: ProgramState,
    at: Point,
    pitch: Degrees = 0,
    yaw: Degrees = 0,
    roll: Degrees = 0,
    lens: Annotated[float, Field(ge=1, le=5_000)] = 50,
    shift: tuple[Shift, Shift] = (0, 0),
    look_at: Point | None = None,
    focus: Length | None = None,
    f_stop: Annotated[float, Field(ge=0.1, le=128)] = 2.8,
    lines: dict[Axis, PixelList] | None = None,
) -> None:
    """Looks along +Y; pitch < 0 looks down, yaw > 0 left. `lens` is mm on 36 across the longer side.
    `focus`, a distance, turns on depth of field. With no camera(), pixels use the scene's.
    `lines={'x': "u v u v ...", 'y': ...}`, the ends of 2 or more edges along each of 2 or 3 axes, solves
    pitch, yaw, roll, lens and shift; the yaw and lens given are first guesses."""
    if state.own_view or state.used_view:
        raise refuse("Call camera() once, before anything that uses pixels.")
    if look_at is not None:
        _, dip, heading = euler(aiming(np.subtract(look_at, at)))
        pitch, yaw = -dip, heading - 90
    if lines:
        solved = _solved_from(lines, state.scene.size, yaw, lens)
        pitch, yaw, roll, lens = solved.pitch, solved.yaw, solved.roll, solved.lens
        shift = solved.shift[0], solved.shift[1]
    turned = unit(state.matrix[:3, :3].T).T @ rotation((90 + pitch, 0, yaw)) @ rotation((0, 0, roll))
    to_world = rigid(rotation(euler(turned)), state.to_world(at))
    state.own_view = ProgramView(to_world, lens_projection(lens, shift, state.scene.size), state.scene.size)
    made = Camera(
        name="Camera",
        location=listed(to_world[:3, 3]),
        rotation=listed(euler(to_world)),
        lens=lens,
        shift=list(shift),
        focus_distance=focus,
        f_stop=f_stop,
    )
    state.add_effect(Effect([made], state.line), "camera")


def _solved_from(lines: dict[Axis, Any], size: tuple[int, int], yaw: float, lens: float) -> SolvedCamera:
    marked: list[MarkedLine] = []
    for axis, given in lines.items():
        ends = _parsed(given, "camera(): each of `lines`") if isinstance(given, str) else np.array(given)
        if len(ends) % 2 or len(marked) + len(ends) // 2 > MOST_MARKS:
            raise refuse(f"camera(): `lines` needs both ends of each edge, and at most {MOST_MARKS} edges.")
        marked += [MarkedLine(axis=axis, start=a, end=b) for a, b in ends.reshape(-1, 2, 2).tolist()]
    prior = usual_prior()
    prior.means[[YAW, LOG_FOCAL]] = np.radians(yaw), np.log(lens / SENSOR_MM)
    solved = solve_marks(CameraMarks(lines=marked), size, prior)
    if solved.certainty == "unknown":
        raise refuse(f"camera(): {solved.explanation}")
    return solved


@define(PICTURE)
def pixel(
    state: ProgramState,
    u: PixelCoordinate,
    v: PixelCoordinate,
    *,
    x: Coordinate | None = None,
    y: Coordinate | None = None,
    z: Coordinate | None = None,
    plane: tuple[Point, Point] | None = None,
    on: Thing | ObjectName | None = None,
    depth: Length | None = None,
) -> Point:
    """The point seen at a pixel on ONE of: the plane x=, y= or z= (default z=0), plane=(point, normal), a
    thing, or a depth from the camera. Planes and result are in the current frame's coordinates."""
    return pixels(state, [(u, v)], x=x, y=y, z=z, plane=plane, on=on, depth=depth)[0]


@define(PICTURE)
def pixels(
    state: ProgramState,
    pairs: PixelList,
    *,
    x: Coordinate | None = None,
    y: Coordinate | None = None,
    z: Coordinate | None = None,
    plane: tuple[Point, Point] | None = None,
    on: Thing | ObjectName | None = None,
    depth: Length | None = None,
) -> list[Point]:
    """A list of those from "u v u v ...", for any path, outline or region."""
    if sum(choice is not None for choice in (x, y, z, plane, on, depth)) > 1:
        raise refuse(f"{state.site.function}() takes only one of x, y, z, plane, on and depth.")
    wanted = _parsed(pairs) if isinstance(pairs, str) else np.array(pairs)
    origins, directions = state.view().rays(wanted)
    if on is not None:
        depths = _depths_on(state, state.thing(on), wanted)
    elif depth is not None:
        depths = np.full(len(wanted), depth)
    else:
        axis, offset = next(((i, c) for i, c in enumerate((x, y, z)) if c is not None), (2, 0))
        point, normal = plane or (np.eye(3)[axis] * offset, np.eye(3)[axis])
        depths = _depths_on_plane(state, origins, directions, np.array(point), np.array(normal))
        if not np.isfinite(depths).all():
            u, v = wanted[~np.isfinite(depths)][0]
            label = "that plane" if plane else f"the plane {'xyz'[axis]}={offset:g}"
            raise refuse(f"The pixel ({u:g}, {v:g}) lies beyond the horizon of {label}; give y= or depth=.")
    return [as_point(point) for point in state.from_world(origins + directions * depths[:, None])]


def _parsed(pairs: str, subject: str = "pixels(): `pairs`") -> Array:
    try:
        numbers = np.array([float(word) for word in re.findall(r"[^\s,;()\[\]]+", pairs)])
    except ValueError:
        numbers = np.array([])
    if not len(numbers) or len(numbers) % 2 or not (np.abs(numbers) <= _FARTHEST).all():
        raise refuse(f'{subject} must be an even count of numbers, such as "620 240 720 250".')
    return numbers.reshape(-1, 2)


def _depths_on_plane(
    state: ProgramState, origins: Array, directions: Array, point: Array, normal: Array
) -> Array:
    """Infinite where a ray does not meet it. The plane is in the current frame."""
    starts = state.from_world(origins)
    with np.errstate(divide="ignore", invalid="ignore"):
        depths = (point - starts) @ normal / ((state.from_world(origins + directions) - starts) @ normal)
    return np.where((depths > 0) & (depths < _FARTHEST), depths, np.inf)


def _depths_on(state: ProgramState, thing: Thing, wanted: Array) -> Array:
    """A pixel that misses it takes the depth of its nearest vertex in the picture."""
    view, surface = state.view(), state.surface(thing)
    depths = np.array(list(map(surface.first_hit, *view.rays(wanted))))
    if np.isinf(depths).any():
        vertices = surface.corners.reshape(-1, 3)
        vertices = vertices[view.depths(vertices) > 0]
        if not len(vertices):
            raise refuse(f'"{thing.name}" is behind the camera.')
        shown = view.pixels(vertices)
        for index in np.flatnonzero(np.isinf(depths)):
            depths[index] = view.depths(vertices[np.abs(shown - wanted[index]).sum(1).argmin()])
    return depths


@define(PICTURE)
def pixel_length(state: ProgramState, count: PixelCoordinate, point: Point) -> float:
    """The length that looks `count` pixels long at a point."""
    frame_scale = np.cbrt(abs(np.linalg.det(state.matrix)))
    return float(count * state.view().metres_per_pixel(state.to_world(point)) / frame_scale)


@define(PICTURE)
def drop(state: ProgramState, point: Point2, on: Thing | ObjectName) -> Point:
    """The highest point of a thing at this x and y."""
    surface, place = state.surface(state.thing(on)), state.to_world((*point, 0))[:2]
    (height,) = surface.top_heights(place[None])
    if np.isinf(height):
        vertices = surface.corners.reshape(-1, 3)
        height = vertices[np.abs(vertices[:, :2] - place).sum(1).argmin(), 2]
    return as_point(state.from_world((*place, height)))


@define(PICTURE)
def fit_pixels(state: ProgramState, thing: Thing | ObjectName, box: PixelBox, stretch: bool = False) -> Thing:
    """Slides a thing at its height, and scales it, to fill (left, top, right, bottom). `stretch` lets its
    proportions change."""
    found, view, wanted = state.thing(thing), state.view(), np.reshape(box, (2, 2))
    if (wanted[1] <= wanted[0]).any():
        raise refuse("fit_pixels(): `box` must be (left, top, right, bottom), with some width and height.")
    points, axes = state.points(found), view.level_axes()
    base, foot, factors = base_of(points), _bottom_center(wanted), np.ones(3)

    def motion() -> Array:
        return rigid(axes * factors @ axes.T, _standing_at(view, foot, base)) @ rigid(offset=-base)

    def shown() -> Array:
        pixels = view.pixels(apply(motion(), points))
        return np.array([pixels.min(0), pixels.max(0)])

    # It starts at about the right size, or else a large thing could reach behind the camera.
    reach = view.metres_per_pixel(_standing_at(view, foot, base)) * np.ptp(wanted, axis=0).max()
    factors *= reach / np.ptp(points, axis=0).max()
    for _ in range(_FIT_STEPS):
        wide, tall = np.ptp(wanted, axis=0) / np.maximum(np.ptp(shown(), axis=0), 1)
        factors *= (wide, wide, tall) if stretch else np.sqrt(wide * tall)
        foot += _bottom_center(wanted) - _bottom_center(shown())
    transform(state, found, motion())
    return found


def _bottom_center(box: Array) -> Array:
    return np.array([box[:, 0].mean(), box[1, 1]])


def _standing_at(view: ProgramView, foot: Array, base: Array) -> Array:
    """The point at a pixel that is as high as `base`, or else as deep."""
    (origin,), (direction,) = view.rays(foot)
    depth = (base[2] - origin[2]) / direction[2] if direction[2] else np.inf
    if not 0 < depth < _FARTHEST:
        depth = view.depths(base)
    if depth <= 0:
        raise refuse("fit_pixels(): that box is beyond the horizon; first place the thing at its distance.")
    return origin + direction * depth
