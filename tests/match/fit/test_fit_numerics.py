import numpy as np
import pytest
from design_loop.pipeline.match.fit.edge_matching import search
from design_loop.pipeline.match.fit.parameters import ScalarParameter
from design_loop.pipeline.match.fit.protocol import FreeProperty, PropertyKey
from design_loop.pipeline.match.fit.stepwise_regression import QuadraticModel, solve

GROUPS = [np.array([0, 1]), np.array([2]), np.array([3, 4, 5]), np.array([6])]
WIDE = np.full(7, 100.0)


def regression(truth, start):
    random = np.random.default_rng(0)
    columns = random.normal(size=(400, 7)) + random.normal(size=(400, 1))
    residual = columns @ (np.array(truth) - start) + 0.05 * random.normal(size=400)
    return QuadraticModel(
        columns.T @ columns, columns.T @ residual, np.array(start), WIDE * 1e-6, GROUPS, np.ones(4)
    )


def test_selection_adds_what_pays_and_drops_what_does_not():
    truth = [1, -2, 0, 0, 0, 0, 0.5]
    z = solve(regression(truth, [0, 0, 0.7, 0.1, 0.2, 0.3, 0]), -WIDE, WIDE, WIDE)
    assert not z[2:6].any()
    assert z == pytest.approx(truth, abs=0.02)


def test_selection_keeps_to_bounds_and_trust():
    model = regression([3, 0, 0, 0, 0, 0, -4], [0.0] * 7)
    assert solve(model, -WIDE / 50, WIDE, WIDE).min() == -2
    assert 0.2 < np.abs(solve(model, -WIDE, WIDE, WIDE / 200)).max() <= 0.6


def test_search_returns_distinct_peaks_best_first():
    peaks = np.array([[1.5, -1], [-1, 0.5]])

    def score(points, stage):
        return np.exp(-8 * ((points[:, None] - peaks) ** 2).sum(axis=-1)) @ [1, 0.7]

    found = search(score, np.ones(2), np.ones(2), 600, 2)
    assert np.array([place for _, place in found]) == pytest.approx(peaks, abs=0.05)


def test_a_colour_can_reach_and_leave_zero_but_not_pass_one():
    setting = FreeProperty(np.array([0, 0.5, 1]), 0, np.inf, color=True)
    scalar = ScalarParameter(PropertyKey("material", "Any", "base_color"), setting, 1, 0.02)
    assert scalar.value(np.zeros(3)) == pytest.approx(setting.value)
    assert scalar.value(scalar.coordinates(np.array([0.4, 0, 1]))) == pytest.approx([0.4, 0, 1])
    assert scalar.value(scalar.high).max() <= 1
