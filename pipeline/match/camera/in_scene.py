"""A solved camera in the user's scene: its units, which way it faces, where it stands, and its commands."""

from typing import Any

import bpy
import numpy as np

from ....schemas.camera import CameraMarks, SolvedCamera
from ....schemas.commands import AnyCommand, Camera, PhotoCamera
from ...blender import space
from ...blender.transactions import revisions
from ...blender.units import metres_per_unit
from ...geometry.arrays import Array, listed
from ...geometry.transforms import unit
from ...vision.calibration import parameters
from ...vision.calibration.marks import solve_marks
from ...vision.calibration.parameters import LOG_FOCAL, PITCH, ROLL, SHIFT, YAW
from ...vision.calibration.placement import standing_place
from ...vision.imaging import Size

NEW_CAMERA = "Photo Camera"
_SAFE_FRAME = 0.8  # the share of the frame within which the old subject must stay
_PAIRS_FOR_YAW = 3  # with fewer, the blockout is taken to lie along the photo's lines
_ALIGNED_YAW_SIGMA = 2.0  # degrees


def camera_for(scene: Any, marks: CameraMarks, size: Size) -> SolvedCamera:
    """From marks alone, in the scene's units. It is quick enough to follow a drag."""
    prior = parameters.usual_prior()
    prior.means[YAW] = np.radians(_heading(scene))
    return _placed(scene, solve_marks(marks, size, prior), marks)


def camera_with_photo(scene: Any, marks: CameraMarks, measured: SolvedCamera) -> SolvedCamera:
    """The camera that was measured in the photo, corrected by marks that are too few by themselves."""
    turns = round((_heading(scene) - measured.yaw) / 90)
    turned = measured.model_copy(deep=True, update={"yaw": (measured.yaw + 90 * turns + 180) % 360 - 180})
    for line in turned.lines if turns % 2 else ():
        line.axis = "z" if line.axis == "z" else "y" if line.axis == "x" else "x"
    state, size = parameters.state_of(turned), (measured.size[0], measured.size[1])
    if not (marks.lines or marks.pairs):
        marked_size = (marks.size[0], marks.size[1]) if marks.size else size
        turned.location = listed(standing_place(state, marks, marked_size))
        return _placed(scene, turned, marks)
    prior, errors = parameters.usual_prior(), measured.errors
    prior.means[:], prior.sigmas[LOG_FOCAL] = state, errors.lens
    prior.sigmas[[PITCH, ROLL]] = np.radians([errors.pitch, errors.roll])
    if not marks.lines and len(marks.pairs) < _PAIRS_FOR_YAW:
        prior.sigmas[YAW] = np.radians(_ALIGNED_YAW_SIGMA)
    camera = _placed(scene, solve_marks(marks, size, prior), marks)
    if camera.certainty != "unknown":
        camera.explanation = "Solved from the marks and the photo's lines together."
    return camera


def _heading(scene: Any) -> float:
    """The yaw of the scene's camera, in degrees."""
    if not (camera := space.camera_of(scene)):
        return 0
    right = space.world_matrix(camera).col[0]
    return float(np.degrees(np.arctan2(right.y, right.x)))


def _placed(scene: Any, camera: SolvedCamera, marks: CameraMarks) -> SolvedCamera:
    """Unless the marks place it, a camera that shows something stays, or else circles what it showed."""
    if marks.pairs:
        return camera
    location = np.array(camera.location) / metres_per_unit(scene)
    if not marks.origin and (seen := _line_of_sight(scene)):
        (eye, subject), state, height = seen, parameters.state_of(camera), location[2]
        location = np.array([*eye[:2], height if marks.length else eye[2]])
        if not _shows(state, subject - location, camera.size):
            ahead = parameters.rotations(state) @ unit([*state[SHIFT], -np.exp(state[LOG_FOCAL])])
            location = subject - ahead * np.linalg.norm(subject - eye)
            if marks.length or location[2] < 0 < eye[2]:  # Never under the ground.
                location[2] = height if marks.length else min(height, eye[2])
    return camera.model_copy(update={"location": listed(location)})


def _line_of_sight(scene: Any) -> tuple[Array, Array] | None:
    """The camera's place, and what it shows in the middle: a surface, or else the objects' centre."""
    camera = space.camera_of(scene)
    solids = [obj for obj in scene.objects if obj.type in space.SURFACES or obj.instance_collection]
    if not (camera and solids):
        return None
    matrix, layer = space.world_matrix(camera), revisions.view_layer(scene)
    layer.update()
    hit = next(space.hits(scene, layer.depsgraph, matrix.translation, -matrix.col[2].xyz), None)
    subject = hit[1] if hit else np.median([obj.matrix_world.translation for obj in solids], axis=0)
    return np.array(matrix.translation), np.array(subject)


def _shows(state: Array, direction: Array, size: list[int]) -> bool:
    ((*point, depth),) = parameters.homogeneous(state, direction[None] @ parameters.rotations(state))
    return bool((np.abs(point) <= depth * _SAFE_FRAME * np.array(size) / max(size) / 2).all())


def commands_for(scene: Any, camera: SolvedCamera, photo: str) -> list[AnyCommand]:
    """They set the scene's camera. One that is rigged or animated is left as it is, and gets a successor."""
    view = parameters.pinhole(camera).view
    setting = PhotoCamera(
        location=view.location, rotation=view.euler_deg, lens=camera.lens, shift=camera.shift, photo=photo
    )
    if (present := space.camera_of(scene)) and _is_free(present):
        return [setting]
    names = (f"{NEW_CAMERA} {number}".removesuffix(" 1") for number in range(1, len(bpy.data.objects) + 2))
    return [Camera(name=next(name for name in names if name not in bpy.data.objects)), setting]


def _is_free(camera: Any) -> bool:
    if camera.type != "CAMERA" or camera.constraints or space.is_carried(camera) or camera.data.library:
        return False
    animations = filter(None, (camera.animation_data, camera.data.animation_data))
    held = (
        *camera.lock_location,
        *camera.lock_rotation,
        *camera.delta_location,
        *camera.delta_rotation_euler,
    )
    mirrored = space.world_matrix(camera).is_negative
    return not (mirrored or any(held) or any(a.action or a.drivers or a.nla_tracks for a in animations))
