"""Copies of objects. They share their original's mesh, so thousands stay cheap."""

import math
from collections.abc import Iterator
from itertools import count
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ....schemas import commands as c
from ....schemas.errors import CommandError
from .. import space
from ..keys import LOCK
from ..sections import is_prototype
from ..transactions import geometry_limits
from ..transactions.edit import Edit
from ..transactions.guard import existence_family

# Lengths that keep a copy's name within Blender's 63 bytes.
_PREFIX_CHARACTERS, _CHILD_CHARACTERS = 30, 24
_STEM_BYTES = 56
_MIN_UPWARD = 0.5
"""The least Z of a unit normal: nothing is scattered on slopes over 60 degrees."""
_TRIES_PER_COPY = 20
"""Candidate points for each copy, of which those too near to an earlier one are dropped."""
_TRIES_FOR_A_DISC = 200_000
"""Points over the whole surface, of which few may fall within a small radius."""


def _hierarchy_to_copy(edit: Edit, obj: Any, copies: int) -> list[Any]:
    """An object and its children, if there is room for so many copies. Each evaluates its own modifiers."""
    if is_prototype(obj):
        raise CommandError("bad_value", f'"{obj.name}" is a prototype: copy it with `instances`.')
    members = edit.family(obj)
    edit.check_object_limit(copies * len(members))
    edit.count_faces(
        copies * sum(geometry_limits.estimate(m) for m in members if m.modifiers or m.type == "FONT"),
        obj.name,
    )
    return members


def _copy(edit: Edit, members: list[Any], name: str) -> Any:
    edit.check_name(name, bpy.data.objects)
    edit.guard.allow(existence_family(members[0]))
    copies = {}
    for member in members:
        copy = member.copy()
        if copy.override_library:
            copy = copy.make_local()
        copies[member] = copy
        copy.name = (
            name if member == members[0] else f"{name[:_PREFIX_CHARACTERS]}_{member.name[:_CHILD_CHARACTERS]}"
        )
        copy.animation_data_clear()
        copy.pop(LOCK, None)
        copy.lock_location = copy.lock_rotation = copy.lock_scale = (False,) * 3
        edit.link(copy, beside=member)
        if member.type in ("LIGHT", "CAMERA"):
            copy.data = edit.journal.create(member.data.copy())
    for member in members[1:]:
        copies[member].parent = copies[member.parent]
        copies[member].matrix_parent_inverse = member.matrix_parent_inverse
    return copies[members[0]]


def _copy_to(edit: Edit, members: list[Any], name: str, motion: Any) -> None:
    copy = _copy(edit, members, name)
    copy.matrix_basis = space.parent_space(copy).inverted_safe() @ motion @ space.world_matrix(members[0])


def _free_names(obj: Any) -> Iterator[str]:
    stem = obj.name.encode()[:_STEM_BYTES].decode(errors="ignore")
    names = (f"{stem}_{number}" for number in count(2))
    return (name for name in names if name not in bpy.data.objects)


def duplicate(edit: Edit, command: c.Duplicate) -> None:
    copy = _copy(edit, _hierarchy_to_copy(edit, edit.guard.object(command.object), 1), command.name)
    for name in ("location", "rotation", "scale"):
        if (value := getattr(command, name)) is not None:
            edit.set(copy, name, value)


def array(edit: Edit, command: c.Array) -> None:
    obj = edit.guard.object(command.object)
    members, names = _hierarchy_to_copy(edit, obj, command.count - 1), _free_names(obj)
    center = Matrix.Translation(command.center or space.world_matrix(obj).translation)
    for step in range(1, command.count):
        rotation = center @ Matrix.Rotation(math.radians(command.turn * step), 4, "Z") @ center.inverted()
        _copy_to(edit, members, next(names), Matrix.Translation(Vector(command.offset) * step) @ rotation)


def scatter(edit: Edit, command: c.Scatter) -> None:
    obj, depsgraph = edit.guard.object(command.object), edit.evaluated()
    members, names = _hierarchy_to_copy(edit, obj, command.count), _free_names(obj)
    random = np.random.default_rng(command.seed)
    points = _scatter_points(command, *space.triangles(edit.guard.object(command.on), depsgraph), random)
    to_origin = Matrix.Translation(tuple(-space.floor_centre(space.points_of(obj, depsgraph))))
    for point in points:
        rotation = Matrix.Rotation(random.uniform(0, math.tau), 4, "Z")
        size = Matrix.Scale(1 + random.uniform(-1, 1) * command.scale_spread, 4)
        _copy_to(edit, members, next(names), Matrix.Translation(point) @ rotation @ size @ to_origin)


def _scatter_points(
    command: c.Scatter, points: np.ndarray, faces: np.ndarray, random: np.random.Generator
) -> Any:
    """Dart throwing on the upward triangles, weighted by their area as seen from above."""
    corners = points[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    weights = np.where(normals[:, 2] > _MIN_UPWARD * np.linalg.norm(normals, axis=1), normals[:, 2], 0)
    if not weights.any():
        raise CommandError("bad_value", f'"{command.on}" has no upward faces to scatter on.')
    tries = _TRIES_FOR_A_DISC if command.radius else _TRIES_PER_COPY * command.count
    chosen = corners[random.choice(len(faces), tries, p=weights / weights.sum())]
    candidates = np.einsum("ij,ijk->ik", random.dirichlet(np.ones(3), tries), chosen)
    if command.radius:
        center = command.center or space.floor_centre(points)[:2]
        candidates = candidates[np.linalg.norm(candidates[:, :2] - center, axis=1) < command.radius]
    accepted = np.empty((0, 3))
    for candidate in candidates[: _TRIES_PER_COPY * command.count]:
        if (np.linalg.norm(accepted - candidate, axis=1) >= command.spacing).all():
            accepted = np.vstack([accepted, candidate])
            if len(accepted) == command.count:
                return accepted
    raise CommandError("bad_value", f"There is room for only {len(accepted)} of the {command.count} copies.")
