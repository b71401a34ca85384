"""The forms of a rotation agree with each other, and turn the right way."""

import numpy as np
import pytest
from design_loop.pipeline.geometry.transforms import (
    QUARTER_TURNS,
    X,
    Y,
    Z,
    euler,
    from_rotation_vector,
    nearest_upright,
    quaternion,
    rodrigues,
    rotation,
    rotation_about,
    to_rotation_vector,
    unit,
)


def test_rotation_vectors_round_trip():
    vectors = np.array([[0, 0, 0], [0, 0, np.pi / 2], [0.3, -1, 2]])
    assert from_rotation_vector(vectors[1]) @ [1, 0, 0] == pytest.approx([0, 1, 0])
    assert to_rotation_vector(from_rotation_vector(vectors)) == pytest.approx(vectors)


def test_rodrigues_broadcasts_axes_against_angles():
    axes, angles = unit([[1, 2, 3], [0, -1, 0]]), np.array([[0.1, 2.0], [-3.0, 0.0], [1.0, 1.0]])
    matrices = rodrigues(axes, angles)
    assert matrices.shape == (3, 2, 3, 3)
    assert matrices[1, 0] == pytest.approx(rotation_about([2, 4, 6], np.degrees(-3.0)))
    assert matrices[1, 1] == pytest.approx(np.eye(3))


@pytest.mark.parametrize("angles", [(10, 20, 30), (-170, 5, 120), (25, 90, 0)])
def test_euler_angles_turn_about_x_then_y_then_z(angles):
    x, y, z = (rotation_about(axis, angle) for axis, angle in zip((X, Y, Z), angles, strict=True))
    assert rotation(angles) == pytest.approx(z @ y @ x)
    assert euler(rotation(angles)) == pytest.approx(angles)


def test_a_half_turn_has_a_quaternion():
    assert quaternion(rotation_about(Y, 180)) == pytest.approx([0, 0, 1, 0])


def test_relabelled_axes_come_back_upright():
    tilted = rotation((5, -10, 20))
    assert len(QUARTER_TURNS) == 24
    for quarter in QUARTER_TURNS:
        assert nearest_upright(tilted @ quarter) == pytest.approx(tilted)
