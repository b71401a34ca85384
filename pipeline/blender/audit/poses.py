"""The extreme poses of meshes that deform, by shape keys or by an armature."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from mathutils import Euler

from ....schemas.checks import Check
from ...checks.distortion import check_stretch
from .. import rna

BEND = 30
"""Degrees by which a bone is bent if no constraint gives its range."""
MOST_FRAMES = 24


def check_poses(scene: Any, obj: Any, depsgraph: Any) -> list[Check]:
    """The scene is left as it was."""
    if obj.type != "MESH":
        return []
    rigs = [m for m in obj.modifiers if m.type == "ARMATURE" and m.object and m.show_render]
    if not (obj.data.shape_keys or rigs) or not obj.data.edges:
        return []
    rest, edges = _points(obj.data.vertices), rna.array(obj.data.edges, "vertices", np.int32, 2)
    if not np.isfinite(rest).all():
        return []
    # With the other modifiers off, the posed vertices are the mesh's own.
    only_rigs = [(modifier, {"show_viewport": modifier in rigs}) for modifier in obj.modifiers if rigs]
    with rna.overridden([*only_rigs, *((m.object.data, {"pose_position": "POSE"}) for m in rigs)]):

        def posed() -> np.ndarray:
            depsgraph.update()
            return _points(obj.evaluated_get(depsgraph).data.vertices)

        bent = ((words, posed()) for m in rigs for words in chain(_bent(m.object), _played(scene, m.object)))
        return check_stretch(obj.name, rest, edges, chain(_keyed(obj.data.shape_keys, rest), bent))


def _points(items: Any) -> np.ndarray:
    return rna.array(items, "co", np.float32, 3)


def _keyed(keys: Any, rest: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    for key in keys.key_blocks[1:] if keys else ():
        shift = _points(key.data) - _points(key.relative_key.data)
        for value in (key.slider_min, key.slider_max):
            if value and not key.mute:
                yield f'the shape key "{key.name}" at {value:g}', rest + value * shift


def _bent(rig: Any) -> Iterator[str]:
    """Takes each pose in turn: limited bones singly to their limits, then all the others at once."""
    free, poses = [], []
    for bone in rig.pose.bones:
        if limit := next((c for c in bone.constraints if c.type == "LIMIT_ROTATION" and not c.mute), None):
            axes = [axis for axis in "xyz" if getattr(limit, f"use_limit_{axis}")]
            ends = [(axis, getattr(limit, f"{end}_{axis}")) for axis in axes for end in ("min", "max")]
            poses += [(f'the bone "{bone.name}"', [bone], axis, angle) for axis, angle in ends if angle]
        elif bone.bone.use_deform:
            free.append(bone)
    bends = [(axis, math.radians(sign * BEND)) for axis in "xz" for sign in (1, -1)]
    poses += [("every bone", free, axis, angle) for axis, angle in bends if free]
    for words, bones, axis, angle in poses:
        turn = Euler([angle * (axis == name) for name in "xyz"])
        values = {"rotation_euler": turn, "rotation_quaternion": turn.to_quaternion()}
        saved = [(bone, attr, getattr(bone, attr).copy()) for bone in bones for attr in values]
        try:
            for bone, attr, _ in saved:
                setattr(bone, attr, values[attr])
            yield f"{words} turned {math.degrees(angle):.0f} degrees about {axis.upper()}"
        finally:
            for bone, attr, value in saved:
                setattr(bone, attr, value)


def _played(scene: Any, rig: Any) -> Iterator[str]:
    if not (action := rig.animation_data and rig.animation_data.action):
        return
    now, (first, last) = scene.frame_current, action.frame_range
    try:
        for frame in np.unique(np.linspace(first, last, MOST_FRAMES).round()).astype(int).tolist():
            scene.frame_set(frame)
            yield f"its armature at frame {frame}"
    finally:
        scene.frame_set(now)
