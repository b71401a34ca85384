"""Where the arrangements put their copies."""

import numpy as np
import pytest
from design_loop.pipeline.modeling.library.repetition import along, at_points, grid, heap, ring, scatter
from design_loop.schemas.errors import CommandError

TRIANGLE = [(0, 0, 0), (4, 0, 1), (0, 4, 0)]
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


def positions(copies):
    return copies.matrices[:, :3, 3]


def gaps(points):
    return np.linalg.norm(points[:, None] - points, axis=-1) + 1e9 * np.eye(len(points))


def test_a_scatter_has_its_count_on_a_slope_and_avoids_what_it_is_told_to():
    copies = scatter(TRIANGLE, 300, tilt=10, avoid=[[(x, y, x / 4) for x, y, _ in SQUARE]])
    x, y, z = positions(copies).T
    assert len(x) == 300 and (x + y < 4).all() and (np.maximum(x, y) > 1).all()
    assert z == pytest.approx(x / 4)
    ups = copies.matrices[:, :3, 2]
    leans = np.degrees(np.arccos(ups[:, 2] / np.linalg.norm(ups, axis=1)))
    assert 8 < leans.max() <= 10 and copies.tints.std() > 0.05


@pytest.mark.parametrize("count", [None, 100_000])
def test_spacing_holds_and_fills_the_region(count):
    points = positions(scatter(SQUARE, count, spacing=0.05))
    assert gaps(points).min() >= 0.05 and len(points) > 190


def test_the_seed_decides_a_scatter():
    first, again, other = (positions(scatter(SQUARE, 20, seed=seed)) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.allclose(first, other)


def test_each_ball_of_a_heap_rests_on_the_table_or_on_others_and_sinks_into_none():
    copies = heap(SQUARE, 60, (0.2, 0.2, 0.2), variation=0)
    centres = positions(copies) + 0.1 * copies.matrices[:, :3, 2]
    on_table = np.isclose(centres[:, 2], 0.1)
    supported = ((gaps(centres) < 0.21) & (centres[:, 2] < centres[:, 2:])).any(1)
    assert gaps(centres).min() > 0.18 and (on_table | supported).all()
    assert 12 < on_table.sum() < 40 and centres[:, 2].min() > 0.0999


def test_copies_along_a_path_are_even_and_face_along_it():
    copies = along([(0, 0, 0), (2, 0, 0), (2, 2, 0)], spacing=1, smooth=False)
    assert positions(copies)[:, :2] == pytest.approx(np.array([(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]))
    assert copies.matrices[[0, -1], :3, 0] == pytest.approx(np.eye(3)[:2])
    assert gaps(positions(along([*SQUARE, SQUARE[0]], 8, smooth=False))).min() == pytest.approx(0.5)


def test_grid_ring_and_points():
    assert positions(grid((3, 2), (1, 2, 0))).max(0) == pytest.approx((2, 2, 0))
    circle = ring(7, 2)
    assert positions(circle) == pytest.approx(2 * circle.matrices[:, :3, 0])
    given = at_points(SQUARE, turns=[90], scales=[1, 2])
    assert given.matrices[:, 1, 0] == pytest.approx((1, 2, 1, 2))


@pytest.mark.parametrize(
    "call",
    [
        lambda: scatter(SQUARE, spacing=1e-5),
        lambda: grid((1000, 1000, 1000), 1),
        lambda: along(SQUARE, spacing=1e-6),
    ],
)
def test_too_many_copies_are_refused(call):
    with pytest.raises(CommandError, match="limit"):
        call()
