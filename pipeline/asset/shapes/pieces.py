"""Drawing a recipe's extra pieces."""

import numpy as np

from ....schemas.commands import Primitive, Sweep
from ....schemas.errors import CommandError
from ....schemas.parts import Piece
from ...geometry.boxes import centered_box
from ...geometry.convex import cuboid, hull
from ...geometry.meshes import triangulated
from ...geometry.surfaces import spline
from ...geometry.transforms import Y, apply
from ...geometry.voxels import decompose
from ..parts.pieces import naming_errors, placed_piece
from .blocks import HollowBox
from .materials import finished
from .meshing import shaded
from .part_builder import PartBuilder

_RUNS = 12  # colliders along a sweep, at most


def draw_pieces(builder: PartBuilder) -> None:
    builder.face(-Y)
    for piece in builder.shape.pieces:
        with naming_errors(builder.part, piece):
            _draw_piece(builder, piece)


def _draw_piece(builder: PartBuilder, piece: Piece) -> None:
    make, shape = piece.make, builder.shape
    material = finished(piece.color or str(shape.color), piece.finish or shape.finish or "paint")
    surface, scale, place = placed_piece(builder.part, make)
    if isinstance(make, Primitive) and make.shape == "cube":
        box = centered_box(scale * make.size)
        for visual in HollowBox(box, material, make.bevel or builder.bevel / 2).visuals():
            builder.visual(visual.moved(place))
        builder.collider(cuboid(box, place) if piece.solid else None)
        return
    visual = shaded(surface.vertices * scale, triangulated(surface), material)
    if not len(visual.triangles):
        raise CommandError("bad_value", "It has no area.")
    builder.visual(visual.moved(place))
    if not piece.solid:
        return
    if isinstance(make, Sweep):
        path = np.array(make.path, float)
        path = path[np.r_[True, np.linalg.norm(np.diff(path, axis=0), axis=1) > 1e-9]]
        path = np.vstack([path, path[:1]]) if make.closed and not np.allclose(path[0], path[-1]) else path
        path = spline(path, closed=False) if make.curved else path
        picked = np.unique(np.linspace(0, len(path) - 1, _RUNS + 1).round().astype(int))
        builder.along(apply(place, path[picked] * scale), make.radius * scale.min())
    elif isinstance(make, Primitive) and make.shape not in ("torus", "plane"):
        builder.collider(hull(apply(place, visual.points), most=32))
    else:
        for solid in decompose(visual.points, visual.triangles, most=32):
            builder.collider(solid.moved(place))
