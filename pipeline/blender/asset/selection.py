"""Parts from objects that the user has modelled. The objects themselves are only read."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ....schemas.errors import InputError
from ....schemas.naming import joint_type_of
from ....schemas.parts import MIN_SIZE, Joint, Part, Parts
from ...asset.parts.boxes import box_frame
from ...asset.parts.edits import rebox
from ...asset.parts.roles import kind_of
from ...asset.shapes.imported_meshes import ImportedMesh, main_box
from ...asset.shapes.meshing import joined
from ...geometry.arrays import Array, listed
from ...geometry.boxes import aabb, extent
from ...geometry.transforms import apply, euler, nearest_upright, rigid
from ..units import metres_per_unit
from .reading import visuals_of


def parts_from_objects(objects: Iterable[Any]) -> tuple[Parts, dict[str, ImportedMesh]]:
    """One part and one mesh for each object, in metres, with the largest upright at the origin as the root.

    Parenting is kept. A joint comes from a Limit Rotation or Limit Location constraint, or from the name.
    """
    shown = visuals_of(sorted(objects, key=lambda one: one.name))
    drawn = {one: visuals for one, visuals in shown.items() if visuals}
    if not drawn:
        raise InputError("Select the mesh objects that are the parts of the asset.")
    parents = {one: _ancestor(one, drawn) for one in drawn}
    root = max(
        (one for one in drawn if not parents[one]),
        key=lambda one: extent(aabb(joined(drawn[one]).points)).prod(),
    )
    metres = metres_per_unit(bpy.context.scene)
    to_asset = rigid(_axes(np.array(root.matrix_world)).T * metres)
    bounds = aabb(apply(to_asset, joined(drawn[root]).points))
    to_asset[:3, 3] = -np.array([*bounds.mean(0)[:2], bounds[0, 2]])
    found, local = [], {}
    for one, visuals in drawn.items():
        matrix = to_asset @ np.array(one.matrix_world)
        axes = _axes(matrix)
        local[one.name] = [visual.moved(rigid(axes.T) @ to_asset) for visual in visuals]
        box = aabb(joined(local[one.name]).points)
        kind, joint = ("fixed", None) if one is root else _joint(one, matrix)
        found.append(
            {
                "name": one.name,
                "description": f'The object "{one.name}"',
                "parent": None if one is root else (parents[one] or root).name,
                "joint_type": kind,
                "world_size": listed(np.maximum(extent(box), 10 * MIN_SIZE)),
                "world_center": listed(axes @ box.mean(0)),
                "euler_deg": listed(euler(axes).round(4)),
                "joint": joint,
            }
        )
    parts = Parts.parse({"object": root.name, "parts": found}, source="The selection")
    meshes = {}
    for part, one in zip(parts.parts, drawn, strict=True):
        box = main_box(parts, part, joined(local[part.name]))
        meshes[part.name] = ImportedMesh(local[part.name], box)
        if extent(box).min() >= MIN_SIZE:
            rebox(part, rigid(box_frame(part)[:3, :3]), box)
        if part.joint_type == "revolute" and not part.joint and kind_of(parts, part) != "knob":
            part.joint = _at_origin(part, apply(to_asset, one.matrix_world.translation))
    return parts, meshes


def _ancestor(one: Any, among: Iterable[Any]) -> Any:
    parent = one.parent
    while parent and parent not in among:
        parent = parent.parent
    return parent


def _axes(matrix: Array) -> Array:
    """The rotation nearest to a transform that may be scaled, sheared or mirrored."""
    u, _, v = np.linalg.svd(matrix[:3, :3])
    return nearest_upright(u @ v * np.sign(np.linalg.det(u @ v)))


def _joint(one: Any, matrix: Array) -> tuple[str, Joint | None]:
    for limit in one.constraints:
        if limit.type not in ("LIMIT_ROTATION", "LIMIT_LOCATION") or limit.mute:
            continue
        turns = limit.type == "LIMIT_ROTATION"
        ranges = np.array([[getattr(limit, f"{end}_{axis}") for end in ("min", "max")] for axis in "xyz"])
        index = int(np.argmax(ranges[:, 1] - ranges[:, 0]))
        if ranges[index, 1] <= ranges[index, 0]:
            continue
        offsets = ranges[index] - (one.rotation_euler if turns else one.location)[index]
        axis = matrix[:3, index] / abs(one.scale[index])
        limits = np.degrees(offsets) if turns else offsets * np.linalg.norm(axis)
        joint = Joint(
            axis=listed(axis / np.linalg.norm(axis)), pivot=listed(matrix[:3, 3]), limits=listed(limits)
        )
        return ("revolute" if turns else "prismatic"), joint
    return joint_type_of(one.name), None


def _at_origin(part: Part, origin: Array) -> Joint | None:
    """Artists put a door's origin on its hinge, unless they leave it in the middle or far away."""
    half = np.array(part.world_size) / 2
    offset = np.abs(apply(np.linalg.inv(box_frame(part)), origin))
    on_edge = np.delete(offset / half, np.argmin(half)).max() > 0.85 and (offset < half + 0.03).all()
    return Joint(pivot=listed(origin)) if on_edge else None
