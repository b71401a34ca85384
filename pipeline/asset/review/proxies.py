"""Keeping a review's parts and their proxies in step.

The parts are JSON on the scene, so they follow it through undo and saves, and the dialog, the sidebar and
the viewport all edit that one copy. A proxy that is not where the parts put it was moved by the user.
"""

import math
import re
import uuid
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....schemas.errors import InputError
from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import aabb
from ...geometry.transforms import apply, rigid
from ..parts.kinematics import Motion, forward_kinematics, motion_of, motions
from ..parts.roles import TURNING
from . import editing, proxy_shapes, tags

Edit = Callable[[Parts, Part], Any]

_NAMED = "_design_loop_named"
"""On a proxy: the name that we gave it, which a duplicate does not have."""
_POSED = "_design_loop_posed"
"""On the scene: the joint values that the boxes were last placed at, in degrees or metres."""
_STAMP = "_design_loop_stamp"
"""On the scene and each proxy: a random value, renewed at every update for the sake of undo."""
_BOX_OPACITY = 0.16


@lru_cache(4)
def _parsed(text: str) -> tuple[Parts, dict[str, Motion]]:
    parts = Parts.model_validate_json(text)
    return parts, motions(parts)


def current(scene: Any) -> tuple[Parts, dict[str, Motion]]:
    """The parts and their joints as of the last `sync`. They are shared, so change only a copy."""
    return _parsed(scene[tags.PARTS])


@lru_cache(1)
def _depths(text: str) -> dict[str, int]:
    return {part.name: depth for part, depth in _parsed(text)[0].outline()}


def depths(scene: Any) -> dict[str, int]:
    """Each part's depth in the tree, with each followed by all that hangs on it."""
    return _depths(scene[tags.PARTS])


def fill(scene: Any, parts: Parts) -> None:
    """Make the proxies in a new scene, posed as in the photo."""
    scene[tags.PARTS] = parts.model_dump_json()
    _update_proxies(
        scene, {}, {}, {name: motion.value_in_photo for name, motion in current(scene)[1].items()}
    )


def sync(scene: Any, name: str | None = None, edit: Edit | None = None) -> Any:
    """Take in what the user did in the viewport, make an edit to the named part, and place everything.

    Returns what the edit does. Whatever would make the parts invalid is taken back, with a notice.
    """
    before = current(scene)[0]
    boxes, copies = _find_proxies(scene, tags.BOX)
    axes, strays = _find_proxies(scene, tags.JOINT)
    parts, notice, result = before.model_copy(deep=True), "", None
    boxed = {part.name: (part, boxes[part.name]) for part in parts.parts if part.name in boxes}
    pairs = list(boxed.values())
    try:
        for box in copies:
            if box[tags.BOX] in boxed:
                original = boxed[box[tags.BOX]][0]
                pairs.append((editing.duplicate(parts, original), box))
        _read_transforms(scene, parts, pairs, axes)
        notice = _read_hierarchy(parts, pairs)
        if edit and name in boxed and any(part is boxed[name][0] for part in parts.parts):
            part, box = boxed[name]
            posing = _pose_key(part)
            result = edit(parts, part)
            if _pose_key(part) != posing:
                _set_slider(box, *_pose_key(part))
        if parts != before:
            scene[tags.PARTS] = Parts.parse(
                parts.model_dump(), source="That was taken back"
            ).model_dump_json()
    except InputError as error:
        notice, result = str(error), None
        pairs = [(before.named(key), box) for key, (_, box) in boxed.items()]
    if notice or parts != before:
        scene[tags.NOTICE] = notice
    joints = current(scene)[1]
    kept = {part.name: box for part, box in pairs if part.name in joints}
    kept_axes = {
        key: axes[box[tags.BOX]] for key, box in kept.items() if box not in copies and box[tags.BOX] in axes
    }
    unwanted = {*boxes.values(), *copies, *axes.values(), *strays} - {*kept.values(), *kept_axes.values()}
    values = {key: _slider_value(box, joints[key]) for key, box in kept.items()}
    if unwanted:
        bpy.data.batch_remove(unwanted)
    _update_proxies(scene, kept, kept_axes, values)
    return result


def pose(scene: Any, how: str) -> None:
    """Set every slider: "shut", "open" or as in the "photo"."""
    for name, motion in current(scene)[1].items():
        if box := tags.box_of(scene, name):
            _set_slider(
                box, motion.type, {"shut": 0, "open": motion.opened, "photo": motion.value_in_photo}[how]
            )
    sync(scene)


def _pose_key(part: Part) -> tuple[str, float]:
    """When this changes, so does the slider."""
    return part.joint_type, (part.joint and part.joint.value_in_photo) or 0


def _find_proxies(scene: Any, tag: str) -> tuple[dict[str, Any], list[Any]]:
    """Each part's proxy of this kind, and the duplicates."""
    ours = [obj for obj in scene.objects if tag in obj and obj.get(tags.REVIEW) == scene[tags.REVIEW]]
    first: dict[str, Any] = {}
    for obj in sorted(ours, key=lambda obj: obj.name != obj[_NAMED]):
        first.setdefault(obj[tag], obj)
    return first, [obj for obj in ours if obj != first[obj[tag]]]


def _world_matrix(obj: Any) -> Array:
    """Unlike `matrix_world`, this is current in a scene that is not shown."""
    own = np.array(obj.matrix_basis, float)
    return _world_matrix(obj.parent) @ np.array(obj.matrix_parent_inverse) @ own if obj.parent else own


def _mesh_transform(box: Any) -> Array | None:
    """From the unit cube to the box around the mesh, if Edit Mode or Apply has changed that."""
    if box.type != "MESH" or not box.data.vertices:
        return np.eye(4)
    points = np.empty((len(box.data.vertices), 3), np.float32)
    box.data.vertices.foreach_get("co", points.ravel())
    if len(points) == 8:
        if np.array_equal(points, proxy_shapes.CUBE):
            return None
        affine = rigid(points.T @ proxy_shapes.CUBE / 2, points.mean(0))
        if np.allclose(apply(affine, proxy_shapes.CUBE), points, atol=1e-5):
            return affine
    low, high = aabb(points)
    return rigid(np.diag(high - low), (low + high) / 2)


def _read_transforms(scene: Any, parts: Parts, pairs: list[tuple[Part, Any]], axes: dict[str, Any]) -> None:
    """A box stays where the user put it, whatever its pose: the rest pose is worked out backwards."""
    before, joints = current(scene)
    boxes = {part.name: box for part, box in pairs}
    values = dict(zip(joints, scene[_POSED], strict=True))
    placed = forward_kinematics(joints, values)
    moved: dict[str | None, Array] = {None: np.eye(4)}
    for part in parts.subtree():
        box, above = boxes.get(part.name), moved[part.parent]
        key = box[tags.BOX] if box else part.name
        motion, value, old = joints[key], values[key], before.named(key)
        if box is None:
            moved[part.name] = above @ motion.at(value)
            continue
        expected, world, mesh = (
            placed[key] @ editing.cube_to_box(old),
            _world_matrix(box),
            _mesh_transform(box),
        )
        shown = world if mesh is None else world @ mesh
        if not np.isfinite(shown).all():
            raise InputError(f'"{part.name}" was too large or too far away, so it is back where it was.')
        if not editing.is_close(shown, expected):
            editing.set_box_transform(part, motion, np.linalg.inv(above) @ shown, value)
        if key == part.name and (axis := axes.get(key)) and editing.has_axis(part):
            frame = placed[str(motion.parent)] @ proxy_shapes.joint_frame(old, motion)
            actual = _world_matrix(axis)
            if not editing.is_close(np.array(axis.matrix_basis), frame):
                rest, joint = np.linalg.inv(above) @ actual, editing.pin_joint(parts, part.model_copy())
                pivot = rest[:3, 3] if motion.type in TURNING else np.array(joint.pivot)
                if not editing.is_close(
                    np.r_[editing.nearest_orthogonal(rest)[:, 2], pivot], np.r_[motion.axis, motion.pivot]
                ):
                    part.joint = joint
                    editing.set_axis(part, editing.nearest_orthogonal(rest)[:, 2], pivot)
        moved[part.name] = above @ (motion if part == old else motion_of(parts, part)).at(value)


def _read_hierarchy(parts: Parts, pairs: list[tuple[Part, Any]]) -> str:
    """Renaming, parenting and deleting, by Blender's own commands. Returns a notice, if any."""
    notice, part_of = "", {box: part for part, box in pairs}
    for part, box in pairs:
        if box.name != box[_NAMED] and box[tags.BOX] == part.name:
            editing.rename(parts, part, re.sub(r"( \(part\))?(\.\d{3})?$", "", box.name))
        if (parent := part_of.get(box.parent)) and parent.name != part.parent:
            if parent in parts.subtree(part.name):
                notice = f'"{part.name}" cannot hang on "{parent.name}", which hangs on it.'
            else:
                part.parent = parent.name
    present = {part.name for part, _ in pairs}
    for part in [part for part in parts.parts if part.name not in present]:
        if part.parent:
            editing.remove(parts, part)
        else:
            notice = f'"{part.name}" holds all the other parts, so it cannot be removed.'
    return notice


def _slider_value(box: Any, motion: Motion) -> float:
    value = float(box.get(tags.POSE, 0)) if motion.moves else 0
    return min(
        max(math.degrees(value) if motion.type in TURNING else value, motion.limits[0]), motion.limits[1]
    )


def _set_slider(box: Any, kind: str, value: float) -> None:
    box[tags.POSE] = math.radians(value) if kind in TURNING else float(value)


def _update_proxies(
    scene: Any, boxes: dict[str, Any], axes: dict[str, Any], values: dict[str, float]
) -> None:
    (parts, joints), run_id, stamp = current(scene), scene[tags.REVIEW], uuid.uuid4().hex
    moved = forward_kinematics(joints, values)
    for part in parts.parts:
        name, motion, value = part.name, joints[part.name], float(values.get(part.name, 0))
        box = _proxy(scene, boxes.get(name), tags.BOX, name, "part", lambda: proxy_shapes.cube(run_id))
        if _mesh_transform(box) is not None and box.type == "MESH":
            box.data = proxy_shapes.cube(run_id)
        matrix = moved[name] @ editing.cube_to_box(part)
        _set_transform(box, None, matrix)
        proxy_shapes.paint(box, motion, _BOX_OPACITY)
        box[_STAMP] = stamp
        _set_slider(box, motion.type, value)
        low, high = motion.si_limits.tolist()
        box.id_properties_ui(tags.POSE).update(
            min=low, max=high, soft_min=low, soft_max=high,
            precision=0 if motion.type in TURNING else 3, step=100 if motion.type in TURNING else 1,
            subtype="ANGLE" if motion.type in TURNING else "DISTANCE",
            description="Try the joint's motion. This changes nothing in the asset",
        )  # fmt: skip
        if editing.has_axis(part):
            axis = _proxy(scene, axes.get(name), tags.JOINT, name, "joint", lambda: _curve(run_id))
            _set_transform(
                axis, box, moved[str(part.parent)] @ proxy_shapes.joint_frame(part, motion), matrix
            )
            proxy_shapes.draw_joint(axis.data, part, motion, max(parts.root.world_size))
            proxy_shapes.paint(axis, motion, 1)
            axis[_STAMP] = stamp
            if axis.lock_location[0] == (motion.type in TURNING):
                axis.lock_location = [motion.type not in TURNING] * 3
        elif name in axes:
            bpy.data.objects.remove(axes[name])
    # Undo restores only data that differs between two of its steps, and we write after a step is taken.
    # The stamp makes all that we may write differ.
    scene[_POSED], scene[_STAMP] = [float(values.get(name, 0)) for name in joints], stamp


def _curve(run_id: str) -> Any:
    return proxy_shapes.tagged(bpy.data.curves.new("Joint", "CURVE"), run_id)


def _proxy(scene: Any, obj: Any, tag: str, name: str, noun: str, make: Callable[[], Any]) -> Any:
    if obj is None:
        obj = proxy_shapes.tagged(bpy.data.objects.new(noun, make()), scene[tags.REVIEW])
        scene.collection.objects.link(obj)
        obj.hide_render, obj.show_wire, obj.show_in_front = True, tag == tags.BOX, tag == tags.JOINT
        obj.lock_scale = [tag == tags.JOINT] * 3
    elif obj.data.users > 1:  # A linked duplicate.
        obj.data = obj.data.copy()
    if (obj.get(tag), obj.get(_NAMED)) != (name, obj.name):
        obj.name = f"{name} ({noun})"
        obj[tag], obj[_NAMED] = name, obj.name
    return obj


def _set_transform(obj: Any, parent: Any, matrix: Array, parent_matrix: Array | None = None) -> None:
    """Writes only what differs, since every write brings another sync."""
    if obj.parent != parent:
        obj.parent = parent
    if parent_matrix is not None:
        inverse = np.linalg.inv(parent_matrix)
        if not editing.is_close(np.array(obj.matrix_parent_inverse), inverse):
            obj.matrix_parent_inverse = Matrix(inverse.tolist())
    if not editing.is_close(np.array(obj.matrix_basis), matrix):
        obj.matrix_basis = Matrix(matrix.tolist())
