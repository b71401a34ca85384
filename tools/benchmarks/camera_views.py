"""Pictures whose cameras are known: views cut from a panorama, and renders of a scene."""

from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np
from design_loop.pipeline.geometry.arrays import Array
from design_loop.pipeline.geometry.transforms import euler
from design_loop.pipeline.vision.calibration import parameters
from design_loop.pipeline.vision.cameras import SENSOR_MM
from design_loop.pipeline.vision.imaging import sample
from PIL import Image

SIZE = (640, 480)
SAMPLES = 4
# Degrees of pitch, yaw, roll and field of view across the longer side. A render's yaw is from its camera's.
PANORAMA_RANGES = ((-10, 25), (-180, 180), (-10, 10), (60, 95))
RENDER_RANGES = ((-30, 30), (-30, 30), (-20, 20), (40, 90))
Views = Iterator[tuple[Image.Image, Array]]


def random_state(seed: int, ranges: tuple[tuple[int, int], ...]) -> Array:
    *angles, field_of_view = np.radians(np.random.default_rng(seed).uniform(*np.transpose(ranges)))
    return np.array([*angles, np.log(0.5 / np.tan(field_of_view / 2)), 0, 0])


def panorama_views(path: Path, seeds: range, size: tuple[int, int] = SIZE) -> Views:
    panorama = np.asarray(Image.open(path).convert("RGB"), np.float32)
    pixels = np.stack(np.meshgrid(*(np.arange(side) + 0.5 for side in size)), -1).reshape(-1, 2)
    for seed in seeds:
        state = random_state(seed, PANORAMA_RANGES)
        x, y, z = (
            parameters.rotations(state) @ parameters.rays(state, parameters.image_points(pixels, size)).T
        )
        shares = np.c_[0.5 + np.arctan2(x, y) / (2 * np.pi), 0.5 - np.arctan2(z, np.hypot(x, y)) / np.pi]
        view = sample(panorama, shares * panorama.shape[1::-1]).reshape(*size[::-1], 3)
        yield Image.fromarray(view.round().astype(np.uint8)), state


def rendered_views(path: Path, seeds: range, out: Path) -> Views:
    """From where the scene's camera stands. Renders that `out` already holds are used again."""
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene = bpy.context.scene
    camera, render = scene.camera, scene.render
    render.resolution_x, render.resolution_y, render.resolution_percentage = *SIZE, 100
    render.use_persistent_data, scene.cycles.samples = True, SAMPLES
    scene.cycles.denoising_quality = "BALANCED"
    camera.data.shift_x = camera.data.shift_y = 0
    camera.data.sensor_width, heading = SENSOR_MM, camera.rotation_euler.z
    for seed in seeds:
        state, file = random_state(seed, RENDER_RANGES), out / f"{path.stem}-{seed}.png"
        state[parameters.YAW] += heading
        if not file.exists():
            camera.rotation_euler = np.radians(euler(parameters.rotations(state)))
            camera.data.lens, render.filepath = SENSOR_MM * np.exp(state[parameters.LOG_FOCAL]), str(file)
            bpy.ops.render.render(write_still=True)
        yield Image.open(file).convert("RGB"), state
