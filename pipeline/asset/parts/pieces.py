"""The surfaces of a recipe's extra pieces, which it composes from the shape commands."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ....schemas.commands import Extrude, Lathe, Primitive, Sweep
from ....schemas.errors import CommandError, InputError
from ....schemas.parts import Part, Piece
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, extent
from ...geometry.meshes import triangulated
from ...geometry.shapes import surface_of
from ...geometry.surfaces import Surface
from ...geometry.transforms import apply, rigid, rotation
from .boxes import box_frame


def piece_surfaces(part: Part) -> Iterator[Surface]:
    """Each piece with few facets, along the part's own axes."""
    for piece in part.shape.pieces if part.shape else []:
        fewer = {"segments": min(getattr(piece.make, "segments", 0), 8 if piece.make.op == "sweep" else 24)}
        with naming_errors(part, piece):
            surface, scale, place = placed_piece(part, piece.make.model_copy(update=fewer))
        yield Surface(apply(place, surface.vertices * scale), surface.faces)


def height_of_pieces(host: Part, frame: Array, box: Array) -> float:
    """The top of the broad pieces under the middle of a box, along the Z of its frame; -inf without any."""
    top, place = -np.inf, np.linalg.inv(frame) @ box_frame(host)
    for surface in piece_surfaces(host):
        points = apply(place, surface.vertices)
        if (extent(aabb(points)) < 0.8 * extent(box))[:2].any():
            continue  # a spindle or a mark
        corners = points[triangulated(surface)]
        x, y = (corners[..., :2] - box.mean(0)[:2]).transpose(2, 0, 1)
        weights = np.cross(x, y)
        hit = ((weights >= 0).all(1) | (weights <= 0).all(1)) & (np.abs(weights.sum(1)) > 1e-12)
        heights = (weights * corners[..., 2])[hit].sum(1) / weights[hit].sum(1)
        if hit.any() and heights.min() < box[:, 2].mean():  # not a cover in front of the box
            top = max(top, heights.max())
    return float(top)


@contextmanager
def naming_errors(part: Part, piece: Piece) -> Iterator[None]:
    try:
        yield
    except CommandError as error:
        raise InputError(f'Piece "{piece.make.name}" of part "{part.name}": {error}') from None


def placed_piece(part: Part, make: Primitive | Lathe | Extrude | Sweep) -> tuple[Surface, Array, Array]:
    """Each of the piece's own axes takes the part's stretch along it, so a tilted piece is not sheared."""
    assert part.shape
    stretch = np.array(part.world_size) / (part.shape.drawn_size or part.world_size)
    axes = rotation(make.rotation)
    place = rigid(axes, stretch * make.location)
    return surface_of(make), np.linalg.norm(axes.T * stretch, axis=1), place
