import numpy as np
import pytest
from design_loop.pipeline.geometry.color import to_linear, to_srgb


def test_srgb_round_trips_at_every_level():
    levels = np.arange(256) / 255
    assert to_srgb(to_linear(levels)) == pytest.approx(levels)
    assert to_linear(np.array(0.5)) == pytest.approx(0.214, abs=1e-3)
