"""Drawn pictures of two walls with windows, whose cameras are known."""

import numpy as np
from design_loop.pipeline.vision.calibration import parameters
from design_loop.schemas.camera import CameraErrors
from PIL import Image, ImageDraw

SIZE, OVERSAMPLING = (640, 480), 4


def photo_camera(pitch, yaw, roll, lens, shift=(0, 0)):
    """It has the origin in the middle of its frame."""
    state = np.array([*np.radians([pitch, yaw, roll]), np.log(lens / 36), *shift])
    location = -parameters.rotations(state) @ parameters.rays(state, np.zeros((1, 2)))[0] * lens / 3
    return parameters.solved_camera(state, location, SIZE, CameraErrors(pitch=0, roll=0, lens=0))


def street(camera, corner=90):
    """The walls meet at the origin, at an angle of `corner` degrees. With None there is one wall."""
    image = Image.new("RGB", (SIZE[0] * OVERSAMPLING, SIZE[1] * OVERSAMPLING), "#c8b8a0")
    side = 1 if camera.yaw > 0 else -1
    turn = np.radians(corner or 180)
    for along in ([-side, 0, 0], [-side * np.cos(turn), np.sin(turn), 0]):
        for u in np.arange(0.3, 6, 1.3):
            for z in np.arange(-3, 3, 1.3):
                points = np.outer([u, u + 0.9, u + 0.9, u], along) + np.outer(
                    [z, z, z + 0.8, z + 0.8], [0, 0, 1]
                )
                pixels = parameters.pinhole(camera).project(points)[:, :2] * OVERSAMPLING
                ImageDraw.Draw(image).polygon(pixels.ravel().tolist(), "#203040")
    return image.reduce(OVERSAMPLING)
