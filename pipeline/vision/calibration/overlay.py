"""A solved camera's grid drawn over its photo, by which a person can judge it at a glance."""

import numpy as np
from PIL import Image, ImageDraw

from ....schemas.camera import CameraMarks, SolvedCamera
from ...geometry.arrays import Array
from ...geometry.transforms import X, Y, Z, unit
from . import parameters
from .placement import standing_place

_CELLS = 12  # from the grid's middle to its edge
_CELL_SIZE = 0.07  # in its middle, as a share of the picture's longer side
_POST_SPACING, _POST_HEIGHT = 6, 8  # cells
_NEAREST = 0.05  # cells in front of the camera, where lines are cut off
_OVERSAMPLING = 2
_COLORS = {"x": "#ff4060", "y": "#70e020", "z": "#3090ff"}


def with_grid(photo: Image.Image, camera: SolvedCamera) -> Image.Image:
    """The ground's grid in Blender's axis colours, upright posts on it, and the horizon in yellow."""
    size = (photo.width * _OVERSAMPLING, photo.height * _OVERSAMPLING)
    image, state = photo.convert("RGB").resize(size), parameters.state_of(camera)
    draw, turned = ImageDraw.Draw(image), parameters.rotations(state)

    def line(start: Array, end: Array, color: str) -> None:
        far, near = sorted(
            parameters.homogeneous(state, np.array([start, end]) @ turned), key=lambda p: -p[2]
        )
        if far[2] > _NEAREST:
            if near[2] < _NEAREST:
                near = far + (near - far) * (far[2] - _NEAREST) / (far[2] - near[2])
            points = np.array([far[:2] / far[2], near[:2] / near[2]])
            draw.line(parameters.pixels_of(points, size).ravel().tolist(), color, _OVERSAMPLING)

    place = standing_place(state, CameraMarks(), size)
    ground = -unit(place) * np.exp(state[parameters.LOG_FOCAL]) / _CELL_SIZE
    steps, post = np.arange(-_CELLS, _CELLS + 1), _POST_HEIGHT * Z
    for step in steps:
        line(ground + step * Y - _CELLS * X, ground + step * Y + _CELLS * X, _COLORS["x"])
        line(ground + step * X - _CELLS * Y, ground + step * X + _CELLS * Y, _COLORS["y"])
    for x in steps[::_POST_SPACING]:
        for y in steps[::_POST_SPACING]:
            line(ground + x * X + y * Y, ground + x * X + y * Y + post, _COLORS["z"])
    for start, end in ((X, Y), (Y, -X), (-X, -Y), (-Y, X)):
        line(start, end, "yellow")
    return image.reduce(_OVERSAMPLING)
