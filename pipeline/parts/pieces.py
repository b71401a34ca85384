"""Extra pieces that a recipe composes from the scene vocabulary."""

import numpy as np

from ...schemas.commands import Primitive, Sweep
from ...schemas.errors import CommandError, InputError
from ...schemas.parts import Piece
from ..geometry.shapes import surface_of
from ..geometry.surfaces import spline
from .blocks import Block
from .boxes import Y, apply, around, rigid, rotation
from .convex import cuboid, hull
from .materials import finished
from .meshing import shaded, triangulated
from .sketch import Sketch
from .voxels import decompose

_RUNS = 12  # colliders along a sweep, at most


def draw_pieces(sketch: Sketch) -> None:
    sketch.face(-Y)
    for piece in sketch.shape.pieces:
        try:
            _draw_piece(sketch, piece)
        except CommandError as error:
            raise InputError(f'Piece "{piece.make.name}" of part "{sketch.part.name}": {error}') from None


def _draw_piece(sketch: Sketch, piece: Piece) -> None:
    make, shape = piece.make, sketch.shape
    material = finished(piece.color or str(shape.color), piece.finish or shape.finish or "paint")
    stretch = np.array(sketch.part.world_size) / (shape.drawn_size or sketch.part.world_size)
    turned = rotation(make.rotation)
    # Each of the piece's own axes takes the stretch along it, so a tilted piece is not sheared.
    scale = np.linalg.norm(turned.T * stretch, axis=1)
    place = rigid(turned, stretch * make.location)
    surface = surface_of(make)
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
