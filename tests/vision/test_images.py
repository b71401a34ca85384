"""Filters, masks and the line detector, on drawn images."""

import numpy as np
import pytest
from design_loop.pipeline.vision.imaging import blur, resize, sample
from design_loop.pipeline.vision.lines import detect_segments
from design_loop.pipeline.vision.masks import dilated, eroded, label_regions


def test_blurring_and_resizing_keep_a_flat_image_flat_to_its_border():
    flat = np.full((30, 40, 3), 0.25)
    assert blur(flat, 5) == pytest.approx(flat)
    assert resize(flat, (7, 5)) == pytest.approx(flat[:5, :7])


def test_samples_are_measured_from_the_corner_of_the_first_pixel():
    ramp = np.arange(12.0).reshape(3, 4)
    assert sample(ramp, np.array([[0.5, 0.5], [2, 1]])) == pytest.approx([0, 3.5])


def test_eroding_undoes_dilating_a_point():
    mask = np.zeros((9, 9), bool)
    mask[4, 5] = True
    assert dilated(mask, 2).sum() == 25 and (eroded(dilated(mask, 2), 2) == mask).all()


def test_regions_follow_winding_shapes():
    mask = np.array([[c == "#" for c in row] for row in ("#.#.#", "#.#..", "###.#")])
    assert label_regions(mask).tolist() == [[1, 0, 1, 0, 2], [1, 0, 1, 0, 0], [1, 1, 1, 0, 3]]
    assert not label_regions(np.zeros((2, 2), bool)).any()


def test_faint_edges_are_found_to_a_fraction_of_a_pixel_and_soft_ones_are_not():
    image = np.full((120, 160, 3), 250, np.float32)
    image[30:90, 40:130] = 240
    found = detect_segments(image)
    vertical = np.abs(found.tangents[:, 1]) > 0.5
    assert sorted(found.middles[vertical, 0]) == pytest.approx([40, 130], abs=0.1)
    assert sorted(found.middles[~vertical, 1]) == pytest.approx([30, 90], abs=0.1)
    assert len(detect_segments(blur(image, 8)).lengths) == 0
