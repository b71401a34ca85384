"""Which part of the camera's view an image shows: the resolution, the pixel aspect and the render region.

An image shaped like the scene's render shows what that shows. Any other shows the camera's whole view at its
own aspect ratio, in square pixels.
"""

from typing import Any

import numpy as np

from ...vision.cameras import cropped_projection
from ...vision.imaging import Size

# Aspect ratios that differ by less than this share are one, rounded to whole pixels at different sizes.
ASPECT_TOLERANCE = 0.015
# Blender's limit, in millimetres.
SMALLEST_SENSOR = 1


def full_size(scene: Any) -> Size:
    render = scene.render
    share = render.resolution_percentage
    return max(render.resolution_x * share // 100, 1), max(render.resolution_y * share // 100, 1)


def region(scene: Any) -> tuple[int, int, int, int] | None:
    """The render region's left, bottom, right and top in pixels, if it is on and leaves something out."""
    render, (width, height) = scene.render, full_size(scene)
    shares = render.border_min_x, render.border_min_y, render.border_max_x, render.border_max_y
    # Blender rounds down, in single precision.
    edges = np.array(shares, np.float32) * np.array([width, height, width, height], np.float32)
    left, bottom, right, top = (int(edge) for edge in edges)
    partial = left < right and bottom < top and (right - left, top - bottom) != (width, height)
    return (left, bottom, right, top) if render.use_border and partial else None


def _crop(scene: Any) -> tuple[int, int, int, int] | None:
    return region(scene) if scene.render.use_crop_to_border else None


def output_size(scene: Any) -> Size:
    """The size of the image that F12 gives."""
    left, bottom, right, top = _crop(scene) or (0, 0, *full_size(scene))
    return right - left, top - bottom


def _is_same_shape(one: float, other: float) -> bool:
    return abs(one / other - 1) <= ASPECT_TOLERANCE


def is_output(scene: Any, aspect: float) -> bool:
    """Whether an image with this ratio of width to height is shaped like the scene's render."""
    width, height = output_size(scene)
    return _is_same_shape(aspect, width / height)


def is_cropped(scene: Any, aspect: float) -> bool:
    return _crop(scene) is not None and is_output(scene, aspect)


def has_margin(scene: Any, aspect: float) -> bool:
    """Whether F12 gives such an image, and leaves it blank around a render region."""
    return region(scene) is not None and not scene.render.use_crop_to_border and is_output(scene, aspect)


def margin(scene: Any) -> np.ndarray:
    """Which pixels of the whole frame lie outside the render region, with the top row first."""
    width, height = full_size(scene)
    left, bottom, right, top = region(scene) or (0, 0, width, height)
    outside = np.ones((height, width), bool)
    outside[bottom:top, left:right] = False
    return outside[::-1]


def _pixel_ratio(scene: Any) -> float:
    return float(scene.render.pixel_aspect_x / scene.render.pixel_aspect_y)


def difference(scene: Any, size: Size, *, kept_margin: bool) -> str | None:
    """A sentence on how F12's frame differs from that of a target of this size, if it does."""
    aspect, (width, height) = size[0] / size[1], output_size(scene)
    desqueezed = not _crop(scene) and _is_same_shape(aspect, width / height * _pixel_ratio(scene))
    if has_margin(scene, aspect) and not kept_margin:
        return (
            "The whole frame was matched, but F12 renders a part: turn off Output > Format > Render Region."
        )
    if is_output(scene, aspect) or desqueezed:
        return None
    steps = [f"set Output > Format > Resolution to {size[0]} x {size[1]}, or a multiple"]
    if _pixel_ratio(scene) != 1:
        steps.append("set its Aspect to 1:1")
    if region(scene):
        steps.append("turn off Render Region")
    return (
        f"F12 will show another frame than the one that was matched: the scene renders {width} x {height} "
        f"pixels, and the target is {size[0]} x {size[1]}. To see the match, {' and '.join(steps)}."
    )


def settings(scene: Any, size: Size, aspect: float) -> list[tuple[Any, dict[str, Any]]]:
    """What makes a render of `size` pixels show the same as an image of this aspect ratio."""
    # Whole pixels cannot give every aspect ratio exactly; slightly oblong ones can.
    stretch = aspect * size[1] / size[0] * (_pixel_ratio(scene) if is_output(scene, aspect) else 1)
    frame = {
        "resolution_x": size[0],
        "resolution_y": size[1],
        "resolution_percentage": 100,
        "pixel_aspect_x": max(1, stretch),
        "pixel_aspect_y": max(1, 1 / stretch),
        "use_border": False,
    }
    if is_cropped(scene, aspect):
        return [(scene.render, frame), (scene.camera.data, cropping(scene, scene.camera.data))]
    return [(scene.render, frame)]


def cropping(scene: Any, camera: Any) -> dict[str, Any]:
    """The settings of a camera's data with which its whole view is the cropped render region.

    A region of a small render would be rounded to whole pixels, and so be off by enough to move the camera.
    """
    size = np.array(full_size(scene))
    low, high = np.reshape(_crop(scene) or (0, 0, *size), (2, 2)) / size
    aspect = size[0] / size[1] * _pixel_ratio(scene)
    upright = camera.sensor_fit == "VERTICAL" or (camera.sensor_fit == "AUTO" and aspect < 1)
    # Lengths are in the frame's side that the sensor fits, as Blender's shifts are.
    extent = np.array([aspect, 1] if upright else [1, 1 / aspect])
    width = float((high - low)[0] * extent[0])
    shift = ((camera.shift_x, camera.shift_y) + ((low + high) / 2 - 0.5) * extent) / width
    sensor = camera.sensor_height if camera.sensor_fit == "VERTICAL" else camera.sensor_width
    return {
        "sensor_fit": "HORIZONTAL",
        "sensor_width": sensor * width,
        "ortho_scale": camera.ortho_scale * width,
        "shift_x": shift[0],
        "shift_y": shift[1],
    }


def projection(scene: Any, camera: Any, depsgraph: Any, size: Size) -> np.ndarray:
    """A camera object's projection matrix for an image of this size."""
    aspect = size[0] / size[1]
    ratio = _pixel_ratio(scene) if is_output(scene, aspect) else 1
    cropped = is_cropped(scene, aspect)
    width, height = full_size(scene) if cropped else size
    matrix = np.array(camera.calc_matrix_camera(depsgraph, x=width, y=height, scale_x=ratio))
    if not cropped:
        return matrix
    return cropped_projection(matrix, *np.reshape(_crop(scene) or (), (2, 2)) / (width, height))
