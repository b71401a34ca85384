"""Reading light in pictures that are ray traced here, so that the true light is known exactly."""

import numpy as np
import pytest
from design_loop.pipeline.geometry.transforms import unit
from design_loop.pipeline.match.look.cast_shadows import directions
from design_loop.pipeline.match.look.reading import read_light
from design_loop.pipeline.vision.imaging import blur

BALLS = [((-1.2, 0.2, 0.5), (0.7, 0.1, 0.1)), ((0.9, -0.3, 0.5), (0.1, 0.3, 0.7))]
RADIUS, PITCH, GREY = 0.5, np.radians(25), np.full(3, 0.5)


def distance_to(center, origins, rays):
    offset = np.subtract(center, origins)
    along = (offset * rays).sum(axis=-1)
    inside = RADIUS**2 - (offset**2).sum(axis=-1) + along**2
    return np.where((inside > 0) & (along > 0), along - np.sqrt(np.abs(inside)), np.inf)


def balls(azimuth, elevation=40, *, width=0, fill=0.08, color=(1, 1, 1), ground=GREY):
    """Two balls on a floor, under a key that is `width` degrees wide."""
    row, column = np.indices((192, 256)) - np.array([96, 128])[:, None, None]
    forward, up = np.array([0, np.cos(PITCH), -np.sin(PITCH)]), np.array([0, np.sin(PITCH), np.cos(PITCH)])
    rays = unit(360 * forward + column[..., None] * (1, 0, 0) - row[..., None] * up)
    eye = (0, 0, 0.4) - 7 * forward
    depths = np.array([-eye[2] / rays[..., 2], *(distance_to(center, eye, rays) for center, _ in BALLS)])
    which, points = depths.argmin(axis=0), eye + rays * depths.min(axis=0)[..., None]
    centers = np.array([(0, 0, 0), *(center for center, _ in BALLS)])
    normals = np.where(which[..., None] > 0, unit(points - centers[which]), (0, 0, 1))
    light, offsets = 0, width * np.random.default_rng(0).uniform(-0.5, 0.5, (16 if width else 1, 2))
    for towards in directions(*(offsets + np.array([azimuth, elevation])).T):
        clear = np.isinf([distance_to(center, points + 1e-4 * normals, towards) for center, _ in BALLS])
        light = light + np.maximum(normals @ towards, 0) * clear.all(axis=0) / len(offsets)
    albedo = np.array([ground, *(albedo for _, albedo in BALLS)])[which]
    return blur(albedo * (light[..., None] * color + fill), 0.6)


def read(picture):
    return read_light(picture, PITCH, GREY)


@pytest.mark.parametrize(("azimuth", "elevation"), [(-60, 30), (70, 55), (135, 40)])
def test_the_key_is_found(azimuth, elevation):
    reading = read(balls(azimuth, elevation))
    agreement = directions(reading.azimuth, reading.elevation) @ directions(azimuth, elevation)
    assert np.degrees(np.arccos(agreement)) < 25
    assert reading.certainty > 0.5


def test_softness_and_contrast_are_told_apart():
    hard, soft, filled = read(balls(-80)), read(balls(-80, width=40)), read(balls(-80, fill=0.6))
    assert max(hard.angle, filled.angle) < 8 < 16 < soft.angle
    assert max(hard.fill[1], soft.fill[1]) < 0.2 < 0.3 < filled.fill[1]


def test_warm_light_is_carried_over_and_a_green_floor_is_not():
    warm, green = read(balls(60, color=(1.3, 0.9, 0.5))), read(balls(60, ground=(0.2, 0.55, 0.2)))
    assert warm.light[0] > 1.7 * warm.light[2]
    assert warm.fill[2] > warm.fill[0]
    assert green.light[1] < 1.15 * green.light[0]


def test_a_bright_outline_against_the_dark_is_a_rim():
    dark = {"ground": (0.01, 0.01, 0.01), "fill": 0.02}
    front = balls(-40, **dark)
    assert read(front).rim == 0
    assert read(0.3 * front + 6 * balls(150, 5, ground=(0, 0, 0), fill=0)).rim > 0.3


@pytest.mark.parametrize("shape", [(192, 256), (12, 4000), (4000, 12)])
def test_noise_gives_an_ordinary_light(shape):
    reading = read(np.random.default_rng(1).uniform(0.05, 0.6, (*shape, 3)))
    assert 15 <= abs(reading.azimuth) < 110
    assert 20 < reading.elevation < 65
    assert 0.3 < reading.light.min() <= reading.light.max() < 2
