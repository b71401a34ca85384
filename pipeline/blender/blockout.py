"""The scene's visible objects as a wireframe, for pairing their corners with a photo's pixels."""

from typing import Any

import numpy as np

from ..geometry.boxes import CORNER_SIGNS, aabb, extent
from ..geometry.meshes import concatenated
from ..geometry.transforms import apply
from ..vision.cameras import SENSOR_MM, lens_projection
from ..vision.wireframes import Viewpoint, Wireframe
from . import viewports
from .space import SceneCamera, camera_of, world_mesh

MOST_OBJECTS, MOST_FACES, MOST_FACES_EACH = 300, 15_000, 3_000
"""They keep a drag smooth. A mesh past either of the last two stands in as its box."""
_BOX_QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_BOX_TRIANGLES = np.vstack([_BOX_QUADS[:, :3], _BOX_QUADS[:, [0, 2, 3]]])


def wireframe(layer: Any) -> Wireframe:
    """The selected meshes come first, and then the largest."""
    visible = [obj for obj in layer.objects if obj.type == "MESH" and obj.visible_get(view_layer=layer)]
    visible.sort(key=lambda obj: (not obj.select_get(view_layer=layer), -obj.dimensions.length))
    pieces, faces_left = [], MOST_FACES
    for obj in visible[:MOST_OBJECTS]:
        evaluated = obj.evaluated_get(layer.depsgraph)
        matrix, faces = evaluated.matrix_world, len(evaluated.data.polygons)
        if faces <= min(MOST_FACES_EACH, faces_left):
            points, triangles = world_mesh(evaluated, matrix)
            faces_left -= faces
        else:
            box = aabb(np.array(evaluated.bound_box))
            points, triangles = (
                apply(np.array(matrix), box.mean(0) + CORNER_SIGNS * extent(box) / 2),
                _BOX_TRIANGLES,
            )
        pieces.append((points, triangles[:, ::-1] if matrix.is_negative else triangles))
    return Wireframe.of_triangles(*concatenated(pieces))


def viewpoint(scene: Any, depsgraph: Any, area: Any, size: tuple[int, int]) -> Viewpoint:
    """The scene through what a viewport shows, framed for a picture of this size."""
    space, camera = area.spaces.active, camera_of(scene)
    if space.region_3d.view_perspective == "CAMERA" and camera and camera.type == "CAMERA":
        seen = SceneCamera(scene, depsgraph, size)
        projection, to_camera = np.array(seen.projection), np.array(seen.to_camera)
    else:
        projection = lens_projection(space.lens * SENSOR_MM / viewports.SENSOR_MM, (0, 0), size)
        to_camera = np.array(space.region_3d.view_matrix)
    return Viewpoint(projection @ to_camera, np.linalg.inv(to_camera)[:3, 3], size)
