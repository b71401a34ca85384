"""Noise, and displacement by it."""

import numpy as np
import pytest
from design_loop.pipeline.modeling.library.forms import box, cylinder, prism
from design_loop.pipeline.modeling.meshing import following_corners, volume
from design_loop.pipeline.modeling.noise import cellular, displace, fbm, gradient_noise
from design_loop.pipeline.modeling.refinement import refined
from support.geometry import assert_solid, whole

POINTS = np.random.default_rng(0).uniform(-20, 20, (4000, 3))
ELL = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0)]


@pytest.mark.parametrize("noise", [gradient_noise, fbm])
def test_noise_is_centred_continuous_and_seeded(noise):
    values = noise(POINTS, 3)
    assert abs(values.mean()) < 0.03 and 0.3 < values.std() < 0.5
    assert np.abs(noise(POINTS + 1e-4, 3) - values).max() < 0.01
    assert abs(np.corrcoef(values, noise(POINTS, 4))[0, 1]) < 0.1


def test_cellular_distances_are_ordered_and_change_no_faster_than_the_point_moves():
    first, second, _ = cellular(POINTS)
    assert (first <= second).all()
    assert np.abs(cellular(POINTS + np.array([0.01, 0, 0]))[0] - first).max() <= 0.0101


@pytest.mark.parametrize("model", [box((1, 2, 0.5)), cylinder(0.3, 1), prism(ELL, 0.4)])
def test_refining_keeps_the_shape_and_opens_no_cracks(model):
    fine = refined(whole(model), 0.15, 100_000)
    assert_solid(fine)
    assert volume(fine) == pytest.approx(volume(whole(model)), rel=1e-4)
    ends = fine.vertices[fine.corners]
    assert np.linalg.norm(ends - ends[following_corners(fine)], axis=1).max() <= 0.15


def test_displacement_shows_on_a_plain_box_and_stays_within_its_amount():
    rough = displace(whole(box((1, 1, 1))), 0.03, 0.4)
    assert_solid(rough)
    off = np.abs(rough.vertices - (0, 0, 0.5)).max(1) - 0.5
    assert off.std() > 0.005 and np.abs(off).max() <= 0.0301


def test_the_finest_displacement_has_a_limit_of_faces():
    assert len(displace(whole(box((100, 100, 1))), 0.01, 1e-4).face_sizes) < 100_000
