"""Where things are: world bounds, rays and the camera's projection. Nothing here changes the scene."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

from ...schemas.errors import CommandError
from ..geometry.meshes import concatenated
from ..geometry.transforms import apply
from ..vision.cameras import project
from . import rna
from .evaluated_objects import shown_objects
from .render import framing

SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
_MIN_DEPTH = 1e-4  # scene units: what is nearer to the camera, or behind it, is projected from here


def world_matrix(obj: Any) -> Any:
    """Current even before the dependency graph has seen this transaction's changes."""
    if obj.constraints or (obj.parent and obj.parent_type != "OBJECT"):
        return obj.matrix_world.copy()
    return parent_space(obj) @ obj.matrix_basis


def parent_space(obj: Any) -> Any:
    return world_matrix(obj.parent) @ obj.matrix_parent_inverse if obj.parent else Matrix()


def is_carried(obj: Any) -> bool:
    """By a bone, vertices, a path or a constraint, rather than by a plain parent."""
    carrying = (c.type in ("CHILD_OF", "FOLLOW_PATH", "ARMATURE") for c in obj.constraints)
    return bool(obj.parent and obj.parent_type != "OBJECT") or any(carrying)


def moving_space(obj: Any) -> Any:
    """The space of an object's own transform. For one that is carried, the scene must be evaluated."""
    return obj.matrix_world @ obj.matrix_basis.inverted_safe() if is_carried(obj) else parent_space(obj)


def family(obj: Any) -> list[Any]:
    return [obj, *obj.children_recursive]


def triangles(obj: Any, depsgraph: Any, without: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """World vertices and triangles of an object, its children and all that they instance, as rendered."""
    members = {member for member in family(obj) if member == obj or not member.hide_render}
    members.difference_update(family(without) if without else ())
    pieces = [
        world_mesh(m.evaluated_get(depsgraph), m.evaluated_get(depsgraph).matrix_world)
        for m in members
        if m.type in SURFACES
    ]
    if any(member.instance_collection or member.modifiers for member in members):
        copies = (i for i in depsgraph.object_instances if i.is_instance and i.parent.original in members)
        pieces += [
            world_mesh(copy.object, copy.matrix_world) for copy in copies if copy.object.type == "MESH"
        ]
    pieces.sort(key=lambda piece: piece[0][:1].tolist())  # The same in every process, for seeded scatters.
    return concatenated(pieces)


def world_mesh(evaluated: Any, matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    mesh = evaluated.to_mesh()
    vertices = rna.array(mesh.vertices, "co", np.float32, 3) if mesh else np.empty((0, 3))
    corners = rna.array(mesh.loop_triangles, "vertices", np.int32, 3) if mesh else np.empty((0, 3), np.int32)
    evaluated.to_mesh_clear()
    return apply(np.array(matrix), vertices), corners


def points_of(obj: Any, depsgraph: Any) -> np.ndarray:
    """World vertices, or the origin of something that has none."""
    points, _ = triangles(obj, depsgraph)
    return points if len(points) else np.array([world_matrix(obj).translation])


def box_corners(depsgraph: Any) -> dict[Any, list[np.ndarray]]:
    """For each object in the view layer, the corners of its box and of all that it instances."""
    corners: dict[Any, list[np.ndarray]] = {}
    for shown in shown_objects(depsgraph):
        boxes = corners.setdefault(shown.owner, [])
        if shown.obj.type in SURFACES:
            boxes.append(shown.corners())
    return corners


def floor_centre(points: np.ndarray) -> np.ndarray:
    low, high = points.min(axis=0), points.max(axis=0)
    return np.array([*(low[:2] + high[:2]) / 2, low[2]])


def _along(cast: Callable[[Any, Any], Any], origin: Any, direction: Any) -> Iterator[Any]:
    """Each hit along a ray. `cast` returns a tuple that starts with the point, or with None."""
    origin, direction = Vector(origin), Vector(direction).normalized()
    for _ in range(256):
        if (hit := cast(origin, direction))[0] is None:
            return
        yield hit
        origin = hit[0] + direction * 1e-5 * max(1, hit[0].length)


def crossings(
    points: np.ndarray, faces: np.ndarray, origin: Any, direction: Any
) -> Iterator[tuple[Any, Any]]:
    """Where a ray meets some triangles, with their normals."""
    tree: Any = BVHTree.FromPolygons(points.tolist(), faces.tolist())
    return (hit[:2] for hit in _along(tree.ray_cast, origin, direction))


def hits(scene: Any, depsgraph: Any, origin: Any, direction: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each rendered object along a ray, with the point and the normal."""

    def cast(origin: Any, direction: Any) -> Any:
        found, point, normal, _, obj, _ = scene.ray_cast(depsgraph, origin, direction)
        return (point, normal, obj.original) if found else (None,)

    return (
        (obj, point, normal) for point, normal, obj in _along(cast, origin, direction) if not obj.hide_render
    )


class SceneCamera:
    """The scene camera's projection onto an image of a given size."""

    def __init__(self, scene: Any, depsgraph: Any, size: tuple[int, int]) -> None:
        camera = require_camera(scene)
        self.size = size
        self.projection = Matrix(framing.projection(scene, camera, depsgraph, size).tolist())
        self.to_camera = camera.matrix_world.normalized().inverted_safe()
        self._matrix = np.array(self.projection) @ np.array(self.to_camera)

    def box(self, points: np.ndarray) -> np.ndarray | None:
        """Left, top, right and bottom in pixels, not clipped to the image; None if all is behind."""
        if (points @ self._matrix[3, :3] + self._matrix[3, 3] <= 0).all():
            return None
        x, y = project(self._matrix, points, self.size, dtype=float, min_depth=_MIN_DEPTH)
        return np.array([x.min(), y.min(), x.max(), y.max()])

    def ray(self, pixel: list[float]) -> tuple[np.ndarray, np.ndarray]:
        x, y = (np.array(pixel) / self.size * 2 - 1) * [1, -1]
        ends = np.array([[x, y, -1, 1], [x, y, 0, 1]]) @ np.linalg.inv(self._matrix).T
        near, far = ends[:, :3] / ends[:, 3:]
        return near, (far - near) / np.linalg.norm(far - near)


def camera_of(scene: Any) -> Any:
    """The camera that renders. Those bound to markers come before the scene's own."""
    markers = [marker for marker in scene.timeline_markers if marker.camera and not marker.camera.hide_render]
    if not markers:
        return scene.camera
    passed = [marker for marker in markers if marker.frame <= scene.frame_current]
    if passed:
        return max(passed, key=lambda marker: marker.frame).camera
    return min(markers, key=lambda marker: marker.frame).camera


def require_camera(scene: Any) -> Any:
    camera = camera_of(scene)
    if camera is None or camera.type != "CAMERA":
        raise CommandError("no_camera", "The scene has no camera: add one and make it the active camera.")
    return camera


def euler_of(obj: Any, matrix: Any) -> Any:
    """A matrix's rotation as the object's `rotation` property would hold it."""
    if obj.rotation_mode in ("QUATERNION", "AXIS_ANGLE"):
        return matrix.normalized().to_euler()
    return matrix.normalized().to_euler(obj.rotation_mode, obj.rotation_euler)
