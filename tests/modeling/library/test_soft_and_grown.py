"""Upholstery, cloth, plants, land and figures: their sizes, their seeds, and what each promises."""

import numpy as np
import pytest
from design_loop.pipeline.modeling.array_files import geometry_fault
from design_loop.pipeline.modeling.erosion import eroded
from design_loop.pipeline.modeling.library.drapery import cloth, curtain, drape
from design_loop.pipeline.modeling.library.land import rock, terrain
from design_loop.pipeline.modeling.library.mountains import mountains
from design_loop.pipeline.modeling.library.people import person
from design_loop.pipeline.modeling.library.plants import leaf, plant
from design_loop.pipeline.modeling.library.trees import bush, greenery, tree
from design_loop.pipeline.modeling.library.tufts import grass, pile
from design_loop.pipeline.modeling.library.upholstery import cushion, padded, pillow
from design_loop.pipeline.modeling.meshing import realized, volume
from design_loop.schemas.errors import CommandError

SQUARE = [(0, 0, 0), (2, 0, 0), (2, 2, 0), (0, 2, 0)]
ELL = [(0, 0, 0), (4, 0, 0), (4, 0, 1), (1, 0, 1), (1, 0, 4), (0, 0, 4)]
ARM = [(0, 0), (0.2, 0), (0.2, 0.4), (0.3, 0.5), (0.2, 0.6), (0, 0.6)]


def points(model):
    return np.vstack([(realized(c.geometry, c.copies) if c.copies else c.geometry).vertices for c in model])


def places(component):
    return component.copies.matrices[:, :3, 3]


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (cushion, ()), (pillow, ()), (padded, (ARM,)), (curtain, (SQUARE[:2],)), (drape, ()), (cloth, ([SQUARE[:2], SQUARE[:1:-1]],)),
        (leaf, ()), (plant, ()), (bush, ()), (greenery, (ELL,)), (tree, (4, 3)), (grass, (SQUARE, 0.4)), (pile, (SQUARE, 0.3)),
        (rock, ()), (terrain, ()), (person, ()),
    ],
)  # fmt: skip
def test_a_seed_repeats_and_another_differs(function, arguments):
    first, again, other = (function(*arguments, seed=seed) for seed in (1, 1, 2))
    assert [geometry_fault(c.geometry) for c in first] == [None] * len(first)
    assert np.array_equal(points(first), points(again))
    assert not np.array_equal(points(first), points(other))


@pytest.mark.parametrize("function", [cushion, pillow, rock])
@pytest.mark.parametrize("size", [(0.6, 0.5, 0.15), (0.7, 0.2, 0.5), (0.2, 0.9, 0.6)])
def test_solids_fill_their_size_and_face_outward(function, size):
    (part,) = function(size)
    assert part.geometry.vertices.min(0) == pytest.approx(np.array(size) * (-0.5, -0.5, 0), abs=1e-5)
    assert part.geometry.vertices.max(0) == pytest.approx(np.array(size) * (0.5, 0.5, 1), abs=1e-5)
    assert 0.3 < volume(part.geometry) / np.prod(size) < 1


@pytest.mark.parametrize("outline", [ARM, ARM[::-1]])
def test_a_padded_shape_keeps_to_its_outline(outline):
    (part,) = padded(outline, 0.8)
    assert np.ptp(part.geometry.vertices, axis=0) == pytest.approx((0.29, 0.8, 0.6), abs=0.03)
    assert volume(part.geometry) == pytest.approx(0.13 * 0.8, rel=0.15)


def test_tufts_pull_the_cover_in():
    def middle(model):
        cover = points(model)
        return cover[np.hypot(*cover[:, :2].T) < 0.02, 2].max()

    assert middle(cushion(tufts=(3, 3))) < middle(cushion()) - 0.015


def test_a_tied_curtain_narrows_toward_its_tie():
    hung = points(curtain([(0, 0, 2), (1, 0, 2)], 2, tie=1))
    assert (hung[:, 2].min(), hung[:, 2].max()) == pytest.approx((0, 2), abs=0.02)
    assert hung[hung[:, 2] > 1.99, 0].min() == pytest.approx(0, abs=0.01)
    assert hung[np.abs(hung[:, 2] - 0.75) < 0.05, 0].min() > 0.8


@pytest.mark.parametrize(("overhang", "lowest"), [((0.3, 0), 0.45), ((2, 2), 0)])
def test_a_drape_clears_its_table_and_the_floor(overhang, lowest):
    laid = points(drape((1.4, 0.9, 0.75), overhang))
    assert laid[(np.abs(laid[:, :2]) < (0.69, 0.44)).all(1), 2].min() >= 0.75
    assert laid[:, 2].min() == pytest.approx(lowest, abs=0.04)


def test_a_cloth_holds_its_corners_and_sags_between_them():
    hung = points(cloth([SQUARE[:2], SQUARE[:1:-1]], sag=0.4))
    assert max(np.linalg.norm(hung - corner, axis=1).min() for corner in SQUARE) < 1e-5
    assert hung[:, 2].min() == pytest.approx(-0.4, abs=0.05)


@pytest.mark.parametrize(
    ("function", "kind"),
    [(tree, kind) for kind in ("broadleaf", "conifer", "bare", "palm")] + [(plant, kind) for kind in ("oval", "heart", "fern", "palm", "strap")],
)  # fmt: skip
def test_plants_grow_to_their_height_and_width(function, kind):
    grown = points(function(3, 2, kind))
    assert grown[:, 2].max() == pytest.approx(3, rel=0.1)
    assert np.ptp(grown[:, :2], axis=0).max() == pytest.approx(2, rel=0.2)


def test_a_trees_leaves_sit_on_its_branches_and_less_detail_is_cheaper():
    wood, leaves = tree(8)
    gaps = np.linalg.norm(places(leaves)[::40, None] - wood.geometry.vertices, axis=2).min(1)
    assert gaps.max() < 0.7
    assert len(places(tree(8, detail=0.2)[1])) < len(places(leaves)) / 4


def test_a_hedge_fills_the_corners_that_a_bush_leaves():
    def in_corners(clipped):
        x, y, z = places(bush((2, 2, 1), clipped=clipped)[1]).T
        return np.mean((np.minimum(abs(x), abs(y)) > 0.7) & (z > 0.6))

    assert in_corners(1) > 0.02 > 4 * in_corners(0)


def test_greenery_keeps_to_a_concave_outline():
    x, y, z = places(greenery(ELL, 0.6)[0]).T
    assert np.minimum(x, z).max() < 1.6
    assert min(x.max(), z.max()) > 3.7
    assert np.abs(y).max() < 0.45


def test_grass_follows_a_slope_and_leaves_bare_what_it_should_avoid():
    slope = [(x, y, x / 2) for x, y, _ in SQUARE]
    x, _, z = places(grass(slope, avoid=[[(-1, -1, 0), (1, -1, 0), (1, 3, 0), (-1, 3, 0)]])[0]).T
    assert z == pytest.approx(x / 2)
    assert 0.9 < x.min() < 1.1


def test_a_large_field_gets_wider_tufts_and_not_more():
    assert len(places(grass((np.array(SQUARE) * 200).tolist())[0])) < 50_000


def test_terrain_passes_through_its_points():
    pins = [(10, -20, 12), (-30, 5, -2), (0, 0, 0)]
    ground = points(terrain(points=pins))
    assert max(np.linalg.norm(ground - pin, axis=1).min() for pin in pins) < 0.4


@pytest.mark.parametrize("rugged", [0.1, 0.9])
def test_a_skyline_passes_through_its_points(rugged):
    skyline = np.array([(-900, 3000, 200), (-300, 3100, 700), (0, 3000, 450), (800, 2900, 600)])
    land = points(mountains(skyline.tolist(), rugged=rugged))
    assert land[:, 2].min() == 0
    for x, y, z in skyline:
        assert np.linalg.norm(land - (x, y, z), axis=1).min() < 2
        in_line = land[np.abs(land[:, 0] / land[:, 1] - x / y) < 0.002]
        assert (in_line[:, 2] / in_line[:, 1]).max() == pytest.approx(z / y, rel=0.04)


def test_erosion_only_cuts_and_gathers_water_downhill():
    rng = np.random.default_rng(0)
    slope = np.linspace(1, 0, 40)[:, None] + rng.normal(0, 0.003, (40, 40))
    heights, drained = eroded(slope, 0.1, rng)
    assert heights.mean() < slope.mean()
    assert drained[-5].max() > 40 > drained[2].max()


@pytest.mark.parametrize("outfit", ["trousers", "shorts", "dress", "robe", "cloak"])
@pytest.mark.parametrize(("pose", "share"), [("stand", 1), ("walk", 0.98), ("sit", 0.78)])
def test_a_person_has_their_height_and_is_on_the_ground(pose, share, outfit):
    figure = points(person(1.6, pose, outfit))
    assert (figure[:, 2].min(), figure[:, 2].max()) == pytest.approx((0, 1.6 * share), abs=0.04)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: bush((10, 10, 10), leaf_size=0.001), "copies"),
        (lambda: curtain([(0, 0, 0), (1000, 0, 0)], spacing=0.01), "faces"),
        (lambda: padded([(0, 0), (1, 1), (2, 2)]), "area"),
        (lambda: mountains([(0, 0, 0), (10, 0, -1)]), "above z=0"),
        (lambda: terrain((10, 10), points=[(20, 0, 0)]), "outside"),
    ],
)
def test_what_cannot_be_made_is_refused_in_a_sentence(call, words):
    with pytest.raises(CommandError, match=words):
        call()
