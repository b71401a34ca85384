"""Placing by intent: aim at that, stand on that, go to that pixel."""

import math
from typing import Any

import numpy as np
from mathutils import Matrix, Vector

from ....schemas import commands as c
from ....schemas.errors import CommandError
from .. import space
from ..transactions.edit import Edit

_NEGLIGIBLE = 1e-6
"""A length, in scene units or pixels, that counts as zero."""
_REACH_TOLERANCE = 1e-3
"""How far constraints may leave an object from its goal: in scene units, or as a share of a far goal."""
_RAY_CLEARANCE = 0.01
"""Scene units above a support, from which the ray is cast down."""
_SCALE_ITERATIONS = 3
"""Perspective makes a width in pixels not quite proportional to scale."""


def aim(edit: Edit, obj: Any, point: Any) -> None:
    """Turn an object's -Z towards a point in world space, with its Y up."""
    if space.is_carried(obj):
        edit.evaluated()
    direction = Vector(point) - space.world_matrix(obj).translation
    if direction.length < _NEGLIGIBLE:
        raise CommandError("bad_value", f'"{obj.name}" cannot look at its own position.')
    # Aimed within the parent's space, which may be mirrored or unevenly scaled.
    to_parent_space = space.moving_space(obj).to_3x3().inverted_safe()
    back = (to_parent_space @ -direction).normalized() * math.copysign(1, obj.scale.z)
    side = (to_parent_space @ direction.to_track_quat("-Z", "Y").to_matrix().col[1]).cross(back).normalized()
    rotation = Matrix([side, back.cross(side), back]).transposed()
    edit.set(obj, "rotation", [math.degrees(angle) for angle in space.euler_of(obj, rotation)])


def _translate(edit: Edit, obj: Any, by: Any) -> None:
    """By a vector in world space."""
    goal = obj.matrix_world.translation + Vector(by)
    local = space.moving_space(obj).to_3x3().inverted_safe() @ Vector(by)
    edit.set(obj, "location", list(obj.location + local))
    if obj.constraints:
        reached = obj.evaluated_get(edit.evaluated()).matrix_world.translation
        if (reached - goal).length > _REACH_TOLERANCE * max(1, goal.length):
            raise CommandError("protected", f'The constraints of "{obj.name}" keep it from that place.')


def _box_center(points: np.ndarray) -> np.ndarray:
    return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)


def _support(edit: Edit, obj: Any, name: str, depsgraph: Any) -> tuple[np.ndarray, np.ndarray]:
    support = edit.guard.object(name)
    if support in space.family(obj):
        raise CommandError("bad_value", f'"{obj.name}" cannot stand on itself.')
    points, faces = space.triangles(support, depsgraph, without=obj)
    if not len(faces):
        raise CommandError("bad_value", f'"{name}" has no surface to stand on.')
    return points, faces


def look_at(edit: Edit, command: c.LookAt) -> None:
    at: Any = command.at
    if isinstance(at, str):
        at = _box_center(space.points_of(edit.guard.object(at), edit.evaluated()))
    aim(edit, edit.guard.object(command.object), at)


def stand_on(edit: Edit, command: c.StandOn) -> None:
    obj = edit.guard.object(command.object)
    depsgraph = edit.evaluated()
    below, faces = _support(edit, obj, command.on, depsgraph)
    foot = space.floor_centre(space.points_of(obj, depsgraph))
    top, middle = below[:, 2].max(), _box_center(below)
    goal = [*middle[:2], top]
    for x, y in (foot[:2], middle[:2]):
        found = space.crossings(below, faces, (x, y, top + _RAY_CLEARANCE), (0, 0, -1))
        ledges = [point.z for point, normal in found if normal.z > 0]
        if ledges:
            goal = [x, y, min(ledges, key=lambda z: abs(z - foot[2]))]  # Of several shelves, the nearest.
            break
    _translate(edit, obj, goal - foot)


def place_at_pixel(edit: Edit, command: c.PlaceAtPixel) -> None:
    obj, depsgraph = edit.guard.object(command.object), edit.evaluated()
    view = space.SceneCamera(edit.scene, depsgraph, edit.frame)
    origin, direction = view.ray(command.pixel)
    if command.distance:
        anchor, goal = _box_center, origin + direction * command.distance
    else:
        if command.on:
            found = space.crossings(*_support(edit, obj, command.on, depsgraph), origin, direction)
            point = next((point for point, _ in found), None)
        else:
            own, seen = set(space.family(obj)), space.hits(edit.scene, depsgraph, origin, direction)
            point = next((point for hit, point, _ in seen if hit not in own), None)
        if point is None:
            surface = f'"{command.on}" is not' if command.on else "No surface is"
            raise CommandError("bad_value", f"{surface} at pixel {command.pixel}; give a distance instead.")
        anchor, goal = space.floor_centre, np.array(point)
    points = space.points_of(obj, depsgraph)
    if command.width_px:
        factor = 1.0
        for _ in range(_SCALE_ITERATIONS):
            box = view.box(goal + (points - anchor(points)) * factor)
            if box is None or box[2] - box[0] < _NEGLIGIBLE:
                raise CommandError("bad_value", f'"{obj.name}" has no width to scale.')
            factor *= command.width_px / (box[2] - box[0])
        edit.set(obj, "scale", [factor * scale for scale in obj.scale])
        points = space.points_of(obj, edit.evaluated())
    _translate(edit, obj, goal - anchor(points))
