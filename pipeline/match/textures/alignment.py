"""Finding where the target shows each surface. Each gets a stiff warp, so that lines stay straight."""

from functools import reduce

import numpy as np

from ...geometry.arrays import Array
from ...vision.cameras import perspective_divide
from ...vision.imaging import blur, resize, size_of
from ...vision.masks import dilated
from .surfaces import FLAT_TOLERANCE, SeenSurface, pixels_of

STEP = 2
"""Pixels between the shifts that are tried. The images are compared at that reduction."""
REACH = 10
"""The largest shift, in steps."""
CELL = 3
"""Costs are kept for squares of so many steps."""
LEVEL_SIGMA = 16
"""In steps. Differences in brightness that are wider than this are light, and are divided out."""
MOST_COLOR_COST, MOST_EDGE_COST = 0.3, 0.45
"""A pixel that shows something else costs no more than one that is a little wrong."""
EDGE_WEIGHT = 0.3
FAINT_EDGE = 0.015
OUTLINE_BAND = 4
"""Pixels beyond a surface's outline that move with it."""
HIDDEN_WEIGHT = 0.25
"""Of the outline of something in front, which moves with that thing."""
SHIFT_PENALTY, STRETCH_PENALTY, BEND_PENALTY = 6e-4, 2e-3, 2e-3
"""Mean cost for each squared step."""
BEND_SPACING = 36
"""Pixels between the centres of the bumps by which a curved surface may bend."""
MOST_BUMPS = 5
"""Along each side."""
SWEEPS = (1.0, 1.0, 0.5, 0.25)
"""The length, in steps, of the moves that each pass over the terms tries."""
_LEVELS = 255
_SQUARE = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])
_MOVES = np.stack(np.meshgrid(np.arange(-2, 3), np.arange(-2, 3)), axis=-1).reshape(-1, 2)


class Aligner:
    """Holds the cost of every shift at every place, for all surfaces to look up."""

    def __init__(self, render: Array, target: Array) -> None:
        """Both are in display values."""
        width, height = (max(side // (STEP * CELL), 1) * CELL for side in size_of(target))
        self._cell = np.array(size_of(target)) / (width, height) * CELL
        render, target = (blur(image, 0.7 * STEP, (width, height)) for image in (render, target))
        render = render * (blur(target, LEVEL_SIGMA) + 0.05) / (blur(render, LEVEL_SIGMA) + 0.05)
        ours = _features(render)
        theirs = np.pad(_features(target), ((0, 0), (REACH, REACH), (REACH, REACH)), mode="edge")
        side = 2 * REACH + 1
        self._costs = np.empty((side, side, height // CELL, width // CELL), np.int16)
        for y, x in np.ndindex(side, side):
            gap = np.abs(ours - theirs[:, y : y + height, x : x + width])
            cost = np.minimum(gap[0] + gap[1] + gap[2], round(MOST_COLOR_COST * _LEVELS))
            cost += np.minimum(gap[3] + gap[4], round(MOST_EDGE_COST * _LEVELS))
            self._costs[y, x] = _block_sums(cost, CELL)

    def places(self, surface: SeenSurface) -> Array:
        """For each pixel of the surface's window, the place in the target that shows the same point."""
        grid = pixel_grid(surface)
        if surface.is_expanse:
            return grid  # Its outline is mostly that of other things.
        cells, weights = self._cells(surface)
        costs = self._costs[:, :, cells[:, 1], cells[:, 0]].astype(np.float32) / (_LEVELS * CELL**2)
        terms, penalties = _terms(surface, (cells + 0.5) * self._cell)
        amounts = _minimize(costs, weights / weights.sum(), terms, penalties)
        coarse = resize(grid, (max(grid.shape[1] // 4, 2), max(grid.shape[0] // 4, 2)))
        shifts = _terms(surface, coarse.reshape(-1, 2))[0] @ amounts * STEP
        return grid + blur(shifts.reshape(coarse.shape), 0.8, size_of(grid))

    def _cells(self, surface: SeenSurface) -> tuple[Array, Array]:
        """The columns and rows of the cells that tell where a surface is, and the weight of each."""
        band = dilated(surface.mask, OUTLINE_BAND)
        weights = np.where(dilated(surface.in_front(), OUTLINE_BAND), HIDDEN_WEIGHT, 1)[band]
        rows, columns = self._costs.shape[2:]
        cell = (pixel_grid(surface)[band] // self._cell).astype(int).clip(0, (columns - 1, rows - 1))
        sums = np.bincount(cell[:, 1] * columns + cell[:, 0], weights)
        used = np.flatnonzero(sums)
        return np.column_stack([used % columns, used // columns]), sums[used]


def places_by_corners(surface: SeenSurface, vertices: Array, corners: list[list[float]]) -> Array | None:
    """As `Aligner.places`, by the homography that takes a flat picture's corners to those in the target."""
    center, normal = surface.plane
    front = vertices[np.abs((vertices - center) @ normal) < FLAT_TOLERANCE * surface.extent]
    if not surface.is_planar or len(front) < len(_SQUARE):
        return None
    wanted, shown = np.array(corners), pixels_of(surface.frame, front)
    # Where the picture is a square, its corners are the points that lie furthest along the diagonals.
    own = shown[(_mapped(wanted, _SQUARE, shown) @ _SQUARE.T).argmax(axis=0)]
    if len(np.unique(own, axis=0)) < len(_SQUARE):
        return None
    return _mapped(own, wanted, pixel_grid(surface))


def _mapped(start: Array, end: Array, points: Array) -> Array:
    """Points under the homography that takes four others from `start` to `end`."""
    middle, size = start.mean(axis=0), np.ptp(start) + 1e-9
    given = np.column_stack([(start - middle) / size, np.ones(len(start))])
    rows = [np.hstack([given * (axis == 0), given * (axis == 1), -given * end[:, [axis]]]) for axis in (0, 1)]
    matrix = np.linalg.svd(np.vstack(rows))[2][-1].reshape(3, 3)
    matrix *= np.sign(matrix[2, 2]) / (abs(matrix[2, 2]) + 1e-12)
    return perspective_divide((points - middle) / size @ matrix[:, :2].T + matrix[:, 2])


def pixel_grid(surface: SeenSurface) -> Array:
    """The x and y of the middle of each pixel of the surface's window."""
    rows, columns = surface.window
    x, y = (np.arange(part.start, part.stop, dtype=np.float32) + 0.5 for part in (columns, rows))
    return np.stack(np.meshgrid(x, y), axis=-1)


def _block_sums(image: Array, side: int) -> Array:
    """The sums over squares of this side, which must divide the image's."""
    rows = reduce(np.add, (image[k::side] for k in range(side)))
    return np.asarray(reduce(np.add, (rows[:, k::side] for k in range(side))))


def _features(image: Array) -> Array:
    """Colour, and the direction of edges whatever their contrast. Small integers compare fastest."""
    down, right = np.gradient(image, axis=(0, 1))
    strength = (right**2 + down**2).sum(axis=-1)
    doubled = np.stack([(right**2 - down**2).sum(axis=-1), 2 * (right * down).sum(axis=-1)])
    edges = EDGE_WEIGHT * doubled / (strength + blur(strength, 3) + FAINT_EDGE**2)
    return (np.concatenate([image.transpose(2, 0, 1), edges]) * _LEVELS).astype(np.int16)


def _terms(surface: SeenSurface, places: Array) -> tuple[Array, Array]:
    """The warp's basis functions at these places, an affine map and bumps, and the penalty on each."""
    rows, columns = np.flatnonzero(surface.mask.any(axis=1)), np.flatnonzero(surface.mask.any(axis=0))
    low = surface.corner + np.array([columns[0], rows[0]])
    extent = np.array([np.ptp(columns), np.ptp(rows)]) + 1
    shares = (places - low) / extent
    terms = [np.ones(len(places)), *(2 * shares - 1).T]
    penalties = [SHIFT_PENALTY, STRETCH_PENALTY, STRETCH_PENALTY]
    counts = np.minimum(np.round(extent / BEND_SPACING).astype(int) + 1, MOST_BUMPS)
    if not surface.is_flat and counts.min() > 1:
        for node in np.ndindex(*counts):
            terms.append(np.exp(-1.2 * ((shares * (counts - 1) - node) ** 2).sum(axis=1)))
            penalties.append(BEND_PENALTY * 4 / counts.prod())
    return np.column_stack(terms).astype(np.float32), np.array(penalties)


def _minimize(costs: Array, weights: Array, terms: Array, penalties: Array) -> Array:
    """Each term's shift, in steps: the best plain shift of all, and from there coordinate descent."""
    offsets = np.arange(-REACH, REACH + 1) ** 2
    plain = costs @ weights + penalties[0] * (offsets[:, None] + offsets)
    amounts = np.zeros((len(penalties), 2))
    amounts[0] = np.array(np.unravel_index(plain.argmin(), plain.shape))[::-1] - REACH
    for length in SWEEPS:
        for index, term in enumerate(terms.T):
            near = np.flatnonzero(np.abs(term) > 0.05)
            shifts = terms[near] @ amounts + length * _MOVES[:, None] * term[near, None]
            tried = amounts[index] + length * _MOVES
            totals = _costs_at(costs, near, shifts) @ weights[near] + penalties[index] * (tried**2).sum(
                axis=1
            )
            amounts[index] = tried[totals.argmin()]
    return amounts


def _costs_at(costs: Array, cells: Array, shifts: Array) -> Array:
    """Interpolated between the shifts that were tried."""
    place = (shifts + REACH).clip(0, 2 * REACH - 1e-3)
    x, y = place[..., 0].astype(int), place[..., 1].astype(int)
    u, v = place[..., 0] - x, place[..., 1] - y
    upper, lower = (costs[row, x, cells] * (1 - u) + costs[row, x + 1, cells] * u for row in (y, y + 1))
    return np.asarray(upper * (1 - v) + lower * v)
