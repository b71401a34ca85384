"""Extra pieces that a recipe composes from the scene vocabulary."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ....schemas.commands import Extrude, Lathe, Primitive, Sweep
from ....schemas.errors import CommandError, InputError
from ....schemas.parts import Part, Piece
from ...geometry.convex import cuboid, hull
from ...geometry.shapes import surface_of
from ...geometry.surfaces import Surface, spline
from ...geometry.transforms import Array, Y, apply, around, box_frame, extent, rigid, rotation, span
from .blocks import Block
from .materials import finished
from .meshing import shaded, triangulated
from .part_builder import Sketch
from .voxels import decompose

_RUNS = 12  # colliders along a sweep, at most


def draw_pieces(sketch: Sketch) -> None:
    sketch.face(-Y)
    for piece in sketch.shape.pieces:
        with _named(sketch.part, piece):
            _draw_piece(sketch, piece)


def piece_surfaces(part: Part) -> Iterator[Surface]:
    """Each piece with few facets, along the part's own axes."""
    for piece in part.shape.pieces if part.shape else []:
        fewer = {"segments": min(getattr(piece.make, "segments", 0), 8 if piece.make.op == "sweep" else 24)}
        with _named(part, piece):
            surface, scale, place = _placed(part, piece.make.model_copy(update=fewer))
        yield Surface(apply(place, surface.vertices * scale), surface.faces)


def height_of_pieces(host: Part, frame: Array, box: Array) -> float:
    """The top of the broad pieces under the middle of a box, along the Z of its frame; -inf without any."""
    top, place = -np.inf, np.linalg.inv(frame) @ box_frame(host)
    for surface in piece_surfaces(host):
        points = apply(place, surface.vertices)
        if (extent(span(points)) < 0.8 * extent(box))[:2].any():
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
def _named(part: Part, piece: Piece) -> Iterator[None]:
    try:
        yield
    except CommandError as error:
        raise InputError(f'Piece "{piece.make.name}" of part "{part.name}": {error}') from None


def _placed(part: Part, make: Primitive | Lathe | Extrude | Sweep) -> tuple[Surface, Array, Array]:
    """Each of the piece's own axes takes the part's stretch along it, so a tilted piece is not sheared."""
    assert part.shape
    stretch = np.array(part.world_size) / (part.shape.drawn_size or part.world_size)
    axes = rotation(make.rotation)
    place = rigid(axes, stretch * make.location)
    return surface_of(make), np.linalg.norm(axes.T * stretch, axis=1), place


def _draw_piece(sketch: Sketch, piece: Piece) -> None:
    make, shape = piece.make, sketch.shape
    material = finished(piece.color or str(shape.color), piece.finish or shape.finish or "paint")
    surface, scale, place = _placed(sketch.part, make)
    if isinstance(make, Primitive) and make.shape == "cube":
        box = around(scale * make.size)
        for visual in Block(box, material, make.bevel or sketch.bevel / 2).visuals():
            sketch.visual(visual.moved(place))
        sketch.collider(cuboid(box, place) if piece.solid else None)
        return
    visual = shaded(surface.vertices * scale, triangulated(surface), material)
    if not len(visual.triangles):
        raise CommandError("bad_value", "It has no area.")
    sketch.visual(visual.moved(place))
    if not piece.solid:
        return
    if isinstance(make, Sweep):
        path = np.array(make.path, float)
        path = path[np.r_[True, np.linalg.norm(np.diff(path, axis=0), axis=1) > 1e-9]]
        path = np.vstack([path, path[:1]]) if make.closed and not np.allclose(path[0], path[-1]) else path
        path = spline(path, closed=False) if make.curved else path
        picked = np.unique(np.linspace(0, len(path) - 1, _RUNS + 1).round().astype(int))
        sketch.along(apply(place, path[picked] * scale), make.radius * scale.min())
    elif isinstance(make, Primitive) and make.shape not in ("torus", "plane"):
        sketch.collider(hull(apply(place, visual.points), most=32))
    else:
        for solid in decompose(visual, most=32):
            sketch.collider(solid.moved(place))
