"""The plain shapes: their measures, and their tolerance of points that were picked from a picture."""

import numpy as np
import pytest
from design_loop.pipeline.modeling.library import forms
from design_loop.pipeline.modeling.meshing import face_areas, volume
from design_loop.pipeline.modeling.paths import circle
from design_loop.schemas.errors import CommandError
from support.geometry import assert_solid, blocks, bounds, whole

SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
COMB = [(0, 0, 0), (5, 0, 0), (5, 3, 0), (3, 3, 0), (3, 1, 0), (2, 1, 0), (2, 3, 0), (0, 3, 0)]
HOLES = [np.add(SQUARE, (x, y, 0)).tolist() for x, y in ((0.5, 0.2), (0.5, 1.5), (3.5, 1.5))]


def level_ring(radius, z, count):
    return np.c_[radius * circle(count), np.full(count, z)].tolist()


@pytest.mark.parametrize(
    "model",
    [
        forms.box((2, 1, 3)),
        forms.box((2, 1, 3), bevel=0.3),
        forms.box((2, 1, 3), bevel=9),
        forms.blob((2, 1, 3), square=0.7, taper=1, lumps=1),
    ],
)
def test_a_sized_shape_fills_its_size_and_stands_on_the_origin(model):
    assert_solid(whole(model))
    assert bounds(model) == pytest.approx(np.array([(-1, -0.5, 0), (1, 0.5, 3)]), abs=1e-5)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (forms.cylinder(1, 2), 2 * np.pi),
        (forms.cylinder(1, 3, top_radius=0), np.pi),
        (forms.sphere(1), 4 / 3 * np.pi),
        (forms.lathe([(1, 2), (1, 2), (1, 0)]), 2 * np.pi),
        (forms.lathe([(0, 0), (1, 0), (1, 2)], 0.05), np.pi * (2 - 0.95**2 * 1.95)),
        (forms.lathe([(1, 0), (1, 2)], 0.05), 2 * np.pi * (1 - 0.95**2)),
        (forms.lathe([(1, 0), (2, 0), (2, 1), (1, 1), (1, 0)]), 3 * np.pi),
        (forms.loft([level_ring(1, 0, 16), [(0, 0, 3)]]), np.pi),
        (forms.loft([level_ring(1, 0, 12), np.roll(level_ring(1, 2, 20), 7, 0)[::-1]]), 2 * np.pi),
        (forms.sweep([(0, 0, 0), (0, 0, 0), (0, 0, 3)], [1, 0]), np.pi),
        (forms.sweep(level_ring(2, 0, 16), 0.5, closed=True), np.pi**2),
        (forms.sweep(SQUARE, profile=[(0.1, 0), (-0.1, 0), (-0.1, 1), (0.1, 1)], smooth=False), 0.6),
        (forms.prism(COMB, 0.5, HOLES), 5),
        (forms.prism(COMB[::-1], (1, 1, -2), bevel=0), 26),
    ],
)
def test_a_solid_is_closed_and_has_its_volume(model, expected):
    assert_solid(whole(model))
    assert volume(whole(model)) == pytest.approx(expected, rel=0.04)


def test_a_list_of_radii_shapes_even_a_straight_sweep():
    vertices = whole(forms.sweep([(0, 0, 0), (4, 0, 0)], [0.1, 0.5, 0.1])).vertices
    widest = vertices[vertices[:, 2].argmax()]
    assert widest == pytest.approx((2, 0, 0.5), abs=0.03)


@pytest.mark.parametrize("order", [1, -1])
def test_an_upright_prism_grows_backward_from_a_rough_outline_of_either_winding(order):
    outline = [(0, 0, 0), (1, 0.004, 0), (1, 0.004, 0), (1, 0, 1), (0, 0.003, 1), (0, 0, 0)][::order]
    model = forms.prism(outline, 0.2)
    assert_solid(whole(model))
    assert bounds(model) == pytest.approx(np.array([(0, 0, 0), (1, 0.2, 1)]), abs=0.005)


def test_holes_and_notches_stay_open():
    probes = np.array([(1, 0.7, 0), (4, 2, 0), (2.5, 2, 0), (2.5, 0.5, 0), (1, 1.35, 0)])
    for model in forms.prism(COMB, 0.3, HOLES), forms.sheet(COMB, HOLES):
        assert blocks(model, probes, (0, 0, 1)).tolist() == [False, False, False, True, True]
    assert np.abs(face_areas(whole(forms.sheet(COMB, HOLES)))).sum() == pytest.approx(10)


def test_a_rind_and_its_inside_make_up_the_prism():
    inside, rind = forms.prism(SQUARE, 0.2, side_material=forms.paint("#804020"))
    assert_solid(inside.geometry)
    assert_solid(rind.geometry)
    assert volume(inside.geometry) + volume(rind.geometry) == pytest.approx(0.2, rel=0.01)


@pytest.mark.parametrize(
    "call",
    [
        lambda: forms.prism([(0, 0, 0), (1, 1, 1), (2, 2, 2)], 1),
        lambda: forms.prism(SQUARE, (1, 0, 0)),
        lambda: forms.prism(SQUARE, 1, holes=[HOLES[2]]),
        lambda: forms.lathe([(-1, 0), (1, 1)]),
        lambda: forms.sweep([(1, 1, 1), (1, 1, 1)]),
        lambda: forms.mesh(SQUARE, [(0, 1, 4)]),
    ],
)
def test_what_makes_no_shape_is_refused(call):
    with pytest.raises(CommandError):
        call()
