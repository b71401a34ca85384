"""The scene as a program sees it, free of bpy."""

import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...schemas.programs import ObjectSnapshot, SceneSnapshot
from ..geometry.boxes import aabb
from ..geometry.meshes import concatenated, has_area
from ..modeling import array_files
from ..modeling.model import Geometry
from . import space
from .render import framing
from .sections import in_prototype, is_intangible
from .transactions import revisions
from .units import metres_per_unit

MAX_TRIANGLES = 1_000_000
"""In all. Rays meet the boxes of the objects with the most."""


def take(scene: Any, folder: Path | None, size: tuple[int, int] | None = None) -> SceneSnapshot:
    """Pixels refer to `size`, or to the scene's resolution. Without the run's `folder` it has no surfaces."""
    layer, metres = revisions.view_layer(scene), metres_per_unit(scene)
    layer.update()
    depsgraph = layer.depsgraph
    boxes = _family_boxes(depsgraph)
    objects = {obj: _object(obj, layer, boxes.get(obj), metres) for obj in scene.objects}
    snapshot = SceneSnapshot(
        size=size or (scene.render.resolution_x, scene.render.resolution_y),
        metres_per_unit=metres,
        objects=list(objects.values()),
        other_objects=[obj.name for obj in bpy.data.objects if obj not in objects],
        materials=[material.name for material in bpy.data.materials],
    )
    if (camera := space.camera_of(scene)) and camera.type == "CAMERA":
        to_world = np.array(camera.matrix_world.normalized())
        to_world[:3, 3] *= metres
        projection = framing.projection(scene, camera, depsgraph, snapshot.size)
        snapshot.camera_to_world = to_world.tolist()
        projection = projection * [1, 1, 1, metres]
        snapshot.projection = (projection / (projection[3, 3] or 1)).tolist()
    if folder:
        snapshot.surfaces = _write_surfaces(objects, depsgraph, metres, folder)
    return snapshot


def _family_boxes(depsgraph: Any) -> dict[Any, list[np.ndarray]]:
    """For each object, the corners of its own boxes and its children's."""
    boxes: dict[Any, list[np.ndarray]] = {}
    for obj, corners in space.box_corners(depsgraph).items():
        owner = obj
        while owner and corners and (owner == obj or not obj.hide_render):
            boxes.setdefault(owner, []).append(aabb(np.vstack(corners)))
            owner = owner.parent
    return boxes


def _object(obj: Any, layer: Any, boxes: list[np.ndarray] | None, metres: float) -> ObjectSnapshot:
    is_euler = obj.rotation_mode not in ("QUATERNION", "AXIS_ANGLE")
    angles = obj.rotation_euler if is_euler else space.euler_of(obj, obj.matrix_basis)
    return ObjectSnapshot(
        name=obj.name,
        type=obj.type.lower(),
        parent=obj.parent and obj.parent.name,
        parent_space=np.nan_to_num(space.moving_space(obj)).tolist(),
        location=_usable(obj.location),
        rotation=_usable([math.degrees(angle) for angle in angles]),
        euler_order=obj.rotation_mode if is_euler else "XYZ",
        scale=_usable(obj.scale),
        bounds=_usable(aabb(boxes or obj.matrix_world.translation) * metres),
        materials=[slot.material and slot.material.name for slot in obj.material_slots],
        visible=not obj.hide_render,
        selected=obj.select_get(view_layer=layer),
    )


def _usable(values: Any) -> Any:
    """A broken object of the user's must not stop a program that never names it."""
    return np.nan_to_num(values).clip(-array_files.LARGEST_VALUE, array_files.LARGEST_VALUE).tolist()


def _write_surfaces(
    objects: dict[Any, ObjectSnapshot], depsgraph: Any, metres: float, folder: Path
) -> str | None:
    surfaces = (obj for obj in objects if obj.type in space.SURFACES and not obj.hide_render)
    shown = [
        obj.evaluated_get(depsgraph) for obj in surfaces if not (in_prototype(obj) or is_intangible(obj))
    ]
    meshes, count = [], 0
    for obj in sorted(shown, key=lambda obj: (len(getattr(obj.data, "loops", ())), obj.name)):
        vertices, triangles = space.world_mesh(obj, obj.matrix_world)
        if count + len(triangles) > MAX_TRIANGLES:
            break
        if len(triangles) and (np.abs(vertices * metres) < array_files.LARGEST_VALUE).all():
            triangles = triangles[has_area(vertices, triangles)]
            objects[obj.original].triangles = (count, count + len(triangles)) if len(triangles) else None
            meshes.append((vertices * metres, triangles))
            count += len(triangles)
    return array_files.write_geometry(folder, Geometry.from_faces(*concatenated(meshes))) if count else None
