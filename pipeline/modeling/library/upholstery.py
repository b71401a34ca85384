"""Cushions, pillows and padded shapes."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ...geometry.surfaces import signed_area
from ...geometry.transforms import X, rigid, rotation_about, unit
from ..meshing import grid_mesh, vertex_normals
from ..model import Component, Geometry, Model, joined
from ..noise import fbm
from ..padding import border, box_lattice, creases
from ..paths import arc_lengths, curve, resampled, turn_angles
from ..registry import Degrees, Distance, Length, Point2, Seed, Share, Size, refuse, register
from ..strands import fitted_to_box, ramp, tubes
from .surfaces import fabric

GROUP = "Soft and grown things"
Buttons = Annotated[int, Field(ge=0, le=16)]
_CELLS = 20_000  # on one cushion: enough for creases a centimetre wide
_MAX_CELLS_ACROSS = 260
_CREASE_SHADE = 0.12  # how much darker a crease is, for each cell of its depth


@register("generator", GROUP, "cushion((0.65, 0.6, 0.17))")
def cushion(
    size: Size = (0.6, 0.6, 0.15),
    material: Material | None = None,
    bulge: Share = 0.5,
    sag: Share = 0.2,
    wrinkles: Share = 0.5,
    piping: Distance = 0.004,
    tufts: tuple[Buttons, Buttons] = (0, 0),
    seed: Seed = 0,
) -> Model:
    """Stuffed box: seat, back, arm, mattress. `bulge` 0 is firm, 1 plump. `piping`: cord radius around
    the two largest faces. `tufts`: columns and rows of buttons."""
    rng = np.random.default_rng(seed)
    axes = _lying_axes(size)
    half = np.abs(axes.T @ size) / 2
    cell = _cell(half)
    mesh, index = box_lattice(*(_divided(extent, cell) for extent in half))
    flat = mesh.vertices.astype(float)
    radius = half[2] * (0.25 + 0.45 * bulge)
    core = np.clip(flat, radius - half, half - radius)
    points = core + unit(flat - core) * radius
    u, v, w = (flat / half).T
    dome = (1 - np.abs(u) ** 3) * (1 - np.abs(v) ** 3)
    points[:, 2] *= 1 + bulge * dome * np.where(w > 0, 1.5, 0.4)
    points[:, :2] += (flat / half)[:, :2] * (bulge * half[2] * 0.2 * (1 - w * w) * (1 - (u * v) ** 4))[
        :, None
    ]
    if axes[2, 2]:
        dip = np.exp(-3 * ((u - rng.normal(0, 0.12)) ** 2 + (v - 0.15) ** 2))
        points[:, 2] -= sag * half[2] * dip * (w + 1) * 0.5
    else:
        points[:, 2] *= 1 - 0.5 * sag * v
    buttons = _tuft(points, flat, half, tufts)
    points = fitted_to_box(points, 2 * half)
    seams = [border(index[:, :, end]) for end in (0, -1)]
    taut_sides = 0.3 + 0.7 * ramp(np.abs(w), 0.8, 1) * ramp(dome, 0, 0.3)
    body = _wrinkled(mesh, points, seams, wrinkles * taut_sides, cell, rng)
    studs = _buttons(body.vertices[buttons], min(0.013, half[2] / 4))
    return _finished(joined([body, *studs]), seams, piping, axes, size, material)


@register("generator", GROUP, "pillow((0.45, 0.16, 0.45), lean=20)")
def pillow(
    size: Size = (0.45, 0.15, 0.45),
    material: Material | None = None,
    lean: Degrees = 0,
    sag: Share = 0.4,
    wrinkles: Share = 0.5,
    piping: Distance = 0.003,
    seed: Seed = 0,
) -> Model:
    """Pillow or sack with pinched corners, flat along its smallest size. `lean` tips its top to +Y."""
    rng = np.random.default_rng(seed)
    axes = _lying_axes(size)
    half = np.abs(axes.T @ size) / 2
    cell = _cell(half) * 1.2
    xs, ys = (np.sin(_divided(extent, cell) / extent * 1.2) / np.sin(1.2) * extent for extent in half[:2])
    mesh, index = box_lattice(xs, ys, np.array([-1, 0, 1]) * half[2] / 50)
    u, v = np.clip(mesh.vertices[:, :2] / half[:2], -1, 1).T.astype(float)
    slump = 0 if axes[2, 2] else sag
    filling = ((1 - u * u) * (1 - v * v)) ** 0.5 * (1 - 0.6 * slump * v)
    pinch = rng.uniform(0.05, 0.1, 2)
    x = u * (1 - pinch[0] * (1 - v * v)) * (1 - 0.07 * slump * v)
    y = v * (1 - (pinch[1] + 0.12 * slump * v) * (1 - u * u))
    z = np.sign(mesh.vertices[:, 2]) * (filling + 0.04) - (sag - slump) * (1 - u * u) * (1 - v * v) * 0.6
    z += rng.normal(0, 0.15) * u * v + 0.3 * fbm(np.column_stack([u, v, 0 * u]) * 0.8, seed, 2)
    seams = [border(index[:, :, 1])]
    blunt = 1 - 0.035 * (u * v) ** 12
    points = fitted_to_box(np.column_stack([x * blunt, y * blunt, z]), 2 * half)
    body = _wrinkled(mesh, points, seams, 1.5 * wrinkles, cell, rng)
    (part,) = _finished(body, seams, piping, axes, size, material)
    return [replace(part, geometry=part.geometry.transformed(rigid(rotation_about(X, -lean))))]


@register(
    "generator",
    GROUP,
    "padded([(0, 0), (0.16, 0), (0.16, 0.36), (0.26, 0.44), (0.24, 0.58), (0.1, 0.62), (0, 0.5)], 0.8)",
)
def padded(
    outline: Annotated[list[Point2], Field(min_length=3, max_length=200)],
    depth: Length = 0.2,
    material: Material | None = None,
    bulge: Share = 0.5,
    wrinkles: Share = 0.5,
    piping: Distance = 0.004,
    seed: Seed = 0,
) -> Model:
    """Upholstered shape: rolled arm, curved back. `outline` is its front view (x, z), whose corners get
    rounded; `depth` is centred on y=0."""
    rng = np.random.default_rng(seed)
    rim, inward, room = _rim(np.array(outline, float))
    rounding = min(room.max(), depth / 2) * (0.2 + 0.25 * bulge)
    crown = min(room.max(), depth / 2) * 0.4 * bulge
    angles = np.linspace(0, np.pi / 2, 7)[:, None]
    shoulder = np.minimum(rounding, 0.6 * room)
    panel = shoulder + (0.85 * room - shoulder) * np.linspace(0, 1, 15)[1:, None]
    insets = np.vstack([shoulder * (1 - np.cos(angles)), panel])
    cap = rim + inward * insets[..., None]
    clearance = (np.linalg.norm(cap[7:, :, None] - rim, axis=-1) ** -4.0).sum(axis=-1) ** (-1 / 3)
    swell = 1 - (1 - (clearance - clearance[0]).clip(0) / np.ptp(clearance)) ** 2
    straight = depth / 2 - rounding - crown
    ys = straight + np.vstack([shoulder * np.sin(angles), shoulder + (rounding + crown - shoulder) * swell])
    back = np.stack([cap[..., 0], ys, cap[..., 1]], axis=-1)
    cell = max(float(np.linalg.norm(rim[1] - rim[0])) * 0.7, depth / 140)
    wall = back[0] * (_divided(straight, cell)[1:-1, None, None] / straight * (0, 1, 0) + (1, 0, 1))
    rings = np.concatenate([back[::-1] * (1, -1, 1), wall, back])[:, ::-1]
    mesh = grid_mesh(rings, tube=True, caps=True)
    index = np.arange(len(mesh.vertices)).reshape(rings.shape[:2])
    seams = [index[len(back) - 6], index[5 - len(back)]]
    body = _wrinkled(mesh, rings.reshape(-1, 3), seams, 0.7 * wrinkles, cell, rng)
    return [Component("Cover", _piped(body, seams, piping), material or fabric(), smooth_angle=180)]


def _rim(outline: Array) -> tuple[Array, Array, Array]:
    """A smooth counter-clockwise curve, its inward normals, and how far along each its middle lies."""
    area = signed_area(outline)
    if abs(area) <= 1e-4 * np.ptp(outline, axis=0).max() ** 2:
        raise refuse("The outline must enclose an area.")
    rim = resampled(
        _rounded(curve(outline[:: 1 if area > 0 else -1], closed=True, smooth=False)), 160, closed=True
    )
    for _ in range(4):
        rim = (np.roll(rim, 1, axis=0) + rim + np.roll(rim, -1, axis=0)) / 3
    inward = unit(np.roll(rim, -1, axis=0) - np.roll(rim, 1, axis=0))[:, ::-1] * (-1, 1)
    chords = rim - rim[:, None]
    rise = (chords * inward[:, None]).sum(axis=-1)
    radii = np.where(rise > 0, (chords**2).sum(axis=-1) / (2 * rise.clip(1e-20)), np.ptp(rim))
    room = radii.min(axis=1)
    for _ in range(12):
        room = np.minimum(room, (np.roll(room, 1) + room + np.roll(room, -1)) / 3)
    return rim, inward, room


def _rounded(outline: Array) -> Array:
    """Gentle corners become one curve, sharp ones stay tight, and long edges stay straight."""
    back, ahead = (np.roll(outline, shift, axis=0) - outline for shift in (1, -1))
    shorter = np.minimum(np.linalg.norm(back, axis=1), np.linalg.norm(ahead, axis=1))
    cuts = shorter * np.interp(np.degrees(turn_angles(outline, closed=True)), (70, 88), (0.5, 0.2))
    t = np.linspace(0, 1, 8)[:, None, None]
    arcs = outline + cuts[:, None] * (unit(back) * (1 - t) ** 2 + unit(ahead) * t**2)
    return arcs.swapaxes(0, 1).reshape(-1, 2)


def _lying_axes(size: Size) -> Array:
    """The rotation from a cushion's own space, where it lies flat, to this size. Its +Y turns up."""
    thinnest = int(np.argmin(size[::-1]))
    return np.array(
        [np.eye(3), [[1, 0, 0], [0, 0, -1], [0, 1, 0]], [[0, 0, 1], [1, 0, 0], [0, 1, 0]]][thinnest], float
    )


def _cell(half: Array) -> float:
    return max((8 * half @ np.roll(half, 1) / _CELLS) ** 0.5, 2 * half.max() / _MAX_CELLS_ACROSS)


def _divided(half: float, cell: float) -> Array:
    return np.linspace(-half, half, max(round(2 * half / cell), 4) + 1)


def _tuft(points: Array, flat: Array, half: Array, tufts: tuple[int, int]) -> Array:
    """Pulls the top face in at the buttons and along the folds between them. Returns their vertices."""
    if not all(tufts):
        return np.zeros(0, int)
    pitch = 2 * half[:2] / (np.array(tufts) + 0.6)
    cells = flat[:, :2] / pitch + (np.array(tufts) - 1) / 2
    nearest = cells.round().clip(0, np.array(tufts) - 1)
    offsets = np.abs(cells - nearest)
    distance = np.linalg.norm(offsets, axis=1)
    folds = np.exp(-offsets.min(axis=1) / 0.07) * np.exp(-1.5 * distance**2)
    top = ramp(flat[:, 2] / half[2], 0.7, 1)
    points[:, 2] -= top * min(half[2], pitch.min() * 0.5) * (0.65 * np.exp(-distance / 0.2) + 0.25 * folds)
    order = np.argsort(distance - top)
    return order[np.unique(nearest[order] @ (1, tufts[0]), return_index=True)[1]]


def _buttons(centres: Array, radius: float) -> list[Geometry]:
    angles = np.linspace(-0.6, np.pi / 2 - 0.01, 5)
    paths = centres[:, None] + np.outer(np.sin(angles) + 0.7, (0, 0, radius / 2))
    return [tubes(paths, radius * np.cos(angles), 10)] if len(centres) else []


def _wrinkled(
    mesh: Geometry,
    points: Array,
    seams: list[Array],
    amount: float | Array,
    cell: float,
    rng: np.random.Generator,
) -> Geometry:
    """With lumps, sunken seams, puckers across the seams, and long folds where the cover is slack."""
    normals = vertex_normals(replace(mesh, vertices=points))
    stitches = np.concatenate(seams)
    along = np.vstack([unit(np.gradient(points[seam], axis=0)) for seam in seams])
    extents = np.sort(np.ptp(points, axis=0))
    cell = min(cell, extents[0] / 10)

    def from_seams(count: int, length: float, width: float, skew: float) -> Array:
        picked = rng.integers(len(stitches), size=count)
        across = along[picked] + rng.normal(0, skew, (count, 3))
        return creases(points, points[stitches[picked]], across, length * cell, width * cell, rng)

    slack = rng.integers(len(points), size=8)
    across = np.cross(normals[slack], rng.normal(size=3) + rng.normal(0, 0.5, (8, 3)))
    heights = 0.5 * from_seams(110, 9, 0.8, 0.2) + 0.65 * from_seams(34, 26, 1.25, 0.5)
    heights += 0.4 * creases(points, points[slack], across, 30 * cell, 2 * cell, rng)
    marks = points[stitches[::3]]
    squares = (points**2).sum(axis=1) + ((marks**2).sum(axis=1) - 2 * points @ marks.T).min(axis=1)
    # The stitching holds the cover, so that a seam stays a clean line.
    free = ramp(np.sqrt(squares.clip(0)), 0, 5 * cell)
    heights = amount * 1.6 * cell * np.tanh(heights / (1.6 * cell)) * (0.15 + 0.85 * free)
    heights[stitches] -= 0.25 * cell
    lumps = free * fbm(points / (28 * cell), int(rng.integers(2**31)), 2) * cell * (0.2 + 0.9 * amount)
    shade = (1 + _CREASE_SHADE * heights / cell).clip(0.6, 1.1)
    shade[stitches] *= 0.75
    vertices = (points + normals * (heights + lumps)[:, None]).astype(np.float32)
    return replace(mesh, vertices=vertices, tints=np.outer(shade, np.ones(3)))


def _piped(body: Geometry, seams: list[Array], radius: float) -> Geometry:
    if not radius:
        return body
    loops = np.array([body.vertices[np.append(seam, seam[:2])] for seam in seams], float)
    loops[:, 1:-1] = (loops[:, :-2] + loops[:, 1:-1] + loops[:, 2:]) / 3
    return joined([body, tubes(loops, min(radius, arc_lengths(loops).max() / 100), 6)])


def _finished(
    body: Geometry, seams: list[Array], piping: float, axes: Array, size: Size, material: Material | None
) -> Model:
    mesh = _piped(body, seams, piping)
    mesh = replace(mesh, vertices=fitted_to_box(mesh.vertices @ axes.T, size).astype(np.float32))
    return [Component("Cover", mesh, material or fabric(), smooth_angle=180)]
