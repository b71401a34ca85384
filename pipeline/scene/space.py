"""Where things are: world bounds, rays and the camera's projection. Nothing here changes the scene."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from mathutils import Matrix, Vector

from ...schemas.errors import CommandError

SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


def world_matrix(obj: Any) -> Any:
    """Current even before the dependency graph has seen this transaction's changes."""
    if obj.constraints or (obj.parent and obj.parent_type != "OBJECT"):
        return obj.matrix_world.copy()
    above = world_matrix(obj.parent) @ obj.matrix_parent_inverse if obj.parent else Matrix()
    return above @ obj.matrix_basis


def parent_space(obj: Any) -> Any:
    return world_matrix(obj.parent) @ obj.matrix_parent_inverse if obj.parent else Matrix()


def family(obj: Any) -> list[Any]:
    return [obj, *obj.children_recursive]


def triangles(obj: Any, depsgraph: Any) -> tuple[np.ndarray, np.ndarray]:
    """World vertices and triangles of an object and its children, with modifiers applied."""
    points, faces, count = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
    for member in family(obj):
        if member.type not in SURFACES or (member.hide_render and member != obj):
            continue
        evaluated = member.evaluated_get(depsgraph)
        if mesh := evaluated.to_mesh():
            local = np.empty(len(mesh.vertices) * 3, np.float32)
            corners = np.empty(len(mesh.loop_triangles) * 3, np.int32)
            mesh.vertices.foreach_get("co", local)
            mesh.loop_triangles.foreach_get("vertices", corners)
            points.append(transformed(evaluated.matrix_world, local.reshape(-1, 3)))
            faces.append(corners.reshape(-1, 3) + count)
            count += len(mesh.vertices)
        evaluated.to_mesh_clear()
    return np.vstack(points), np.vstack(faces)


def points_of(obj: Any, depsgraph: Any) -> np.ndarray:
    """World vertices, or the origin of something that has none."""
    points, _ = triangles(obj, depsgraph)
    return points if len(points) else np.array([world_matrix(obj).translation])


def floor_centre(points: np.ndarray) -> np.ndarray:
    low, high = points.min(axis=0), points.max(axis=0)
    return np.array([*(low[:2] + high[:2]) / 2, low[2]])


def transformed(matrix: Any, points: np.ndarray) -> np.ndarray:
    m = np.array(matrix)
    return np.asarray(points @ m[:3, :3].T + m[:3, 3])


def hits(scene: Any, depsgraph: Any, origin: Any, direction: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each rendered object along a ray, with the point and the normal."""
    direction = Vector(direction).normalized()
    for _ in range(256):
        found, point, normal, _face, obj, _matrix = scene.ray_cast(depsgraph, origin, direction)
        if not found:
            return
        if not obj.original.hide_render:
            yield obj.original, point, normal
        origin = point + direction * 1e-5 * max(1, point.length)


class View:
    """The scene camera's projection onto an image of a given size."""

    def __init__(self, scene: Any, depsgraph: Any, size: tuple[int, int]) -> None:
        camera = require_camera(scene)
        self.size = np.array(size)
        self.projection = camera.calc_matrix_camera(depsgraph, x=size[0], y=size[1])
        self.to_camera = camera.matrix_world.normalized().inverted_safe()
        self._matrix = np.array(self.projection) @ np.array(self.to_camera)

    def box(self, points: np.ndarray) -> np.ndarray | None:
        """Left, top, right and bottom in pixels, not clipped to the image; None if all is behind."""
        clip = np.c_[points, np.ones(len(points))] @ self._matrix.T
        if (clip[:, 3] <= 0).all():
            return None
        pixels = (clip[:, :2] / np.maximum(clip[:, 3:], 1e-4) * [1, -1] + 1) / 2 * self.size
        return np.asarray(np.r_[pixels.min(axis=0), pixels.max(axis=0)])

    def ray(self, pixel: list[float]) -> tuple[np.ndarray, np.ndarray]:
        x, y = (np.array(pixel) / self.size * 2 - 1) * [1, -1]
        ends = np.array([[x, y, -1, 1], [x, y, 0, 1]]) @ np.linalg.inv(self._matrix).T
        near, far = ends[:, :3] / ends[:, 3:]
        return near, (far - near) / np.linalg.norm(far - near)


def require_camera(scene: Any) -> Any:
    if scene.camera is None or scene.camera.type != "CAMERA":
        raise CommandError("no_camera", "The scene has no camera: add one and make it the active camera.")
    return scene.camera


def euler_of(obj: Any, matrix: Any) -> Any:
    """A matrix's rotation as the object's `rotation` property would hold it."""
    if obj.rotation_mode in ("QUATERNION", "AXIS_ANGLE"):
        return matrix.normalized().to_euler()
    return matrix.normalized().to_euler(obj.rotation_mode, obj.rotation_euler)
