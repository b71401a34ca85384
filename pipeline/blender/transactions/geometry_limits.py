"""Refuses geometry heavy enough to hang Blender: by estimate before it is evaluated, and by count after."""

import math
from typing import Any

import numpy as np

from ....schemas.errors import CommandError
from .. import rna
from ..evaluated_objects import shown_objects
from ..scatters import is_intact
from . import graph_size

MAX_FACES = 8_000_000
"""That one transaction may add."""
_GROWTH = {"SOLIDIFY": 2, "WIREFRAME": 8}
"""Faces out for each face in, of the modifiers whose settings do not matter."""
# Generous guesses, in faces, for objects whose geometry exists only once it is evaluated.
_OTHER_OBJECT_FACES = 1_000
_LETTER_FACES, _BEVELLED_LETTER_FACES = 200, 1_000
_SHORTEST_STEP = 1e-6
"""Metres. An array that does not advance counts as very long, and not as a division by zero."""


def estimate(obj: Any) -> float:
    """About how many faces Blender has to hold for an object, with its modifiers."""
    faces: float = _OTHER_OBJECT_FACES
    if obj.type == "MESH":
        faces = len(obj.data.polygons) or len(obj.data.vertices)
    elif obj.type == "FONT":
        faces = len(obj.data.body) * (_BEVELLED_LETTER_FACES if obj.data.bevel_depth else _LETTER_FACES)
    peak = faces
    for modifier in obj.modifiers:
        if not (modifier.show_viewport or modifier.show_render):
            continue
        if modifier.type == "NODES" and modifier.node_group and is_intact(modifier.node_group):
            continue  # `scatter_limits` counts its copies.
        if modifier.type == "NODES" and modifier.node_group:
            faces = graph_size.estimate(obj, modifier, faces)
        else:
            faces *= _growth(obj, modifier)
        peak = max(peak, faces)
    return min(peak, graph_size.SATURATION)


def _growth(obj: Any, modifier: Any) -> float:
    """The factor by which a modifier multiplies the faces."""
    if modifier.type == "SUBSURF":
        return float(4 ** max(modifier.levels, modifier.render_levels))
    if modifier.type == "ARRAY":
        return modifier.count if modifier.fit_type != "FIT_LENGTH" else _copies_to_fill(obj, modifier)
    if modifier.type == "BEVEL":
        return float((1 + modifier.segments) ** (2 if modifier.limit_method == "NONE" else 1))
    if modifier.type == "MIRROR":
        return float(2 ** sum(modifier.use_axis))
    if modifier.type == "SCREW":
        return float(2 * max(modifier.steps, modifier.render_steps) * modifier.iterations)
    return _GROWTH.get(modifier.type, 1)


def _copies_to_fill(obj: Any, array: Any) -> float:
    """How many copies fill an array's length."""
    points = rna.array(obj.data.vertices, "co", np.float32, 3) if obj.type == "MESH" else np.eye(3)
    step = np.array(array.constant_offset_displace) if array.use_constant_offset else np.zeros(3)
    if array.use_relative_offset and len(points):
        step += np.array(array.relative_offset_displace) * np.ptp(points, axis=0)
    return float(1 + array.fit_length / max(math.hypot(*step), _SHORTEST_STEP))


def scene_faces(depsgraph: Any) -> int:
    """Faces that Blender has to hold. An instance counts as a few, but a scatter's have their own limit."""
    meshes, instances = {}, 0
    for shown in shown_objects(depsgraph):
        instances += 1
        if shown.obj.type == "MESH":
            meshes[shown.obj.data.as_pointer()] = len(shown.obj.data.polygons)
    return sum(meshes.values()) + graph_size.INSTANCE_FACES * instances


def check_growth(before: int, depsgraph: Any) -> None:
    if (added := scene_faces(depsgraph) - before) > MAX_FACES:
        raise CommandError("too_large", f"These commands add {added:,} faces; the limit is {MAX_FACES:,}.")
