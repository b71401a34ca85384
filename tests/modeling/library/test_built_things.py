"""Things laid piece by piece: each piece is a solid, the outline is covered, and openings stay open."""

import numpy as np
import pytest
from design_loop.pipeline.modeling.bonds import herringbone, stack_bond, voronoi
from design_loop.pipeline.modeling.cells import cell_areas, trimmed
from design_loop.pipeline.modeling.library.coverings import masonry, paving, planks
from design_loop.pipeline.modeling.library.joinery import moulding, panel, stairs
from design_loop.pipeline.modeling.library.openwork import lattice, railing
from design_loop.pipeline.modeling.library.roofs import roof, roof_tiles
from design_loop.pipeline.modeling.paths import circle
from design_loop.pipeline.modeling.regions import FlatRegion
from design_loop.schemas.errors import CommandError
from support.geometry import assert_solid, blocks, bounds, whole

GABLE = [(0, 0, 0), (3, 0, 0), (3, 0, 2), (1.5, 0, 3), (0, 0, 2)]
DOOR = [(1, 0, -0.1), (2, 0, -0.1), (2, 0, 1.5), (1, 0, 1.5)]
FLOOR = [(0, 0, 0), (3, 0, 0), (3, 2, 0), (0, 2, 0)]
Y, Z = (0, 1, 0), (0, 0, 1)


def probes(low, high):
    return np.random.default_rng(0).uniform(low, high, (40, 3))


@pytest.mark.parametrize(
    "pattern", [stack_bond, herringbone, lambda *sizes: voronoi(*sizes, np.random.default_rng(0))]
)
def test_trimmed_cells_cover_a_region_exactly(pattern):
    region = FlatRegion.of(GABLE, [DOOR], angle=20)
    parts, _ = trimmed(pattern(region.size, np.array([0.4, 0.1])), region)
    assert cell_areas(parts).sum() == pytest.approx(6, rel=1e-3)


@pytest.mark.parametrize(
    "build",
    [
        *(lambda outline, s=s: masonry(outline, s, openings=[DOOR]) for s in ("brick", "ashlar", "rubble")),
        lambda outline: planks(outline, angle=90, openings=[DOOR]),
        lambda outline: planks(outline, length=1, openings=[DOOR]),
        lambda outline: paving(outline, "tile", openings=[DOOR]),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_wall_fills_its_outline_but_for_its_door(build, order):
    model = build(GABLE[::order])
    assert_solid(whole(model))
    assert bounds(model)[:, ::2] == pytest.approx(np.array([(0, 0), (3, 3)]), abs=0.08)
    assert not blocks(model, probes((1.02, 0, 0), (1.98, 0, 1.48)), Y).any()
    assert blocks(model, probes((0.1, 0, 0.1), (0.9, 0, 1.9)), Y).all()


@pytest.mark.parametrize("path", [FLOOR, np.c_[1.5 + 1.5 * circle(16), np.zeros(16)].tolist()])
def test_a_door_is_cut_only_in_the_nearest_wall_of_a_building(path):
    through_one = masonry(path, "ashlar", 2, closed=True, openings=[DOOR])
    far_door = np.add(DOOR, (0, np.max(path, 0)[1], 0)).tolist()
    through_both = masonry(path, "ashlar", 2, closed=True, openings=[DOOR, far_door])
    assert_solid(whole(through_both))
    inside = probes((1.15, 0, 0.1), (1.85, 0, 1.4))
    assert blocks(through_one, inside, Y).all() and not blocks(through_both, inside, Y).any()


@pytest.mark.parametrize("style", ["flagstone", "cobble", "brick", "tile", "herringbone"])
def test_paving_lies_just_above_the_ground_and_covers_most_of_it(style):
    model = paving(FLOOR, style, angle=30)
    assert_solid(whole(model))
    assert 0 < bounds(model)[1, 2] < 0.07
    assert blocks(model[:1], probes((0.4, 0.4, 0), (2.6, 1.6, 0)), Z).mean() > 0.65


def test_flagstones_follow_an_outline_that_is_not_flat():
    outline = [(0, 0, 0), (3, 0, 1), (6, 0, 0), (6, 2, 0), (3, 2, 1), (0, 2, 0)]
    x, _, z = whole(paving(outline)).vertices.T
    assert z[np.abs(x - 3) < 0.3].mean() > 0.7 and z[x < 0.4].mean() < 0.25


@pytest.mark.parametrize("shape", ["gable", "hip", "cone"])
@pytest.mark.parametrize("style", ["pan", "flat", "scallop", "shingle"])
def test_a_roof_s_tiles_keep_the_rain_out(shape, style):
    model = roof((3, 2.4, 1.2), shape, style, overhang=0.3)
    assert_solid(whole(model))
    assert bounds(model)[1] == pytest.approx((1.8, 1.5, 1.35), abs=0.2)
    assert blocks(model[:1], probes((-1, -0.8, 0), (1, 0.8, 0)), Z).mean() > 0.9


def test_a_skylight_stays_open():
    slope, light = ([(x, y, y) for x, y, _ in ring] for ring in (FLOOR, np.add(np.divide(FLOOR, 3), 0.7)))
    model = roof_tiles(slope, openings=[light])
    assert not blocks(model, probes((0.85, 0.8, 0), (1.55, 1.2, 0)), Z).any()


@pytest.mark.parametrize("order", [1, -1])
def test_a_frame_surrounds_its_path_and_its_mitres_meet(order):
    model = moulding(DOOR[::order], "frame", 0.1, 0.03, closed=True)
    assert_solid(whole(model))
    assert bounds(model) == pytest.approx(np.array([(0.9, -0.03, -0.2), (2.1, 0.03, 1.6)]), abs=1e-5)
    vertices = whole(model).vertices
    assert len(np.unique(vertices, axis=0)) == len(vertices) / 2


def test_skirting_rises_and_crown_hangs():
    assert bounds(moulding(FLOOR, "skirting", 0.1))[:, 2] == pytest.approx((0, 0.1))
    assert bounds(moulding(FLOOR[:2], "crown", 0.1))[:, 2] == pytest.approx((-0.1, 0))


@pytest.mark.parametrize("style", ["raised", "flat", "glazed", "louvre", "cane"])
def test_a_panel_has_its_size(style):
    model = panel(0.5, 0.8, style, rows=[1, 2], columns=2, thickness=0.03)
    assert_solid(whole([part for part in model if part.name != "Glass"]))
    assert bounds(model) == pytest.approx(np.array([(-0.25, -0.015, 0), (0.25, 0.015, 0.8)]), abs=1e-5)


@pytest.mark.parametrize(
    ("style", "cover"), [("diamond", 0.44), ("square", 0.39), ("cane", 0.7), ("wicker", 0.95)]
)
def test_a_lattice_stays_in_its_outline_and_is_as_dense_as_the_real_thing(style, cover):
    model = lattice(GABLE, style, spacing=0.3)
    assert_solid(whole(model))
    assert bounds(model)[:, ::2] == pytest.approx(np.array([(0, 0), (3, 3)]), abs=0.16)
    assert blocks(model, probes((0, 0, 0), (3, 0, 2)), Y).mean() == pytest.approx(cover, abs=0.2)


@pytest.mark.parametrize("style", ["baluster", "bar", "picket", "rail"])
def test_a_railing_climbs_with_its_path(style):
    model = railing([(0, 0, 0), (2, 0, 0), (2, 3, 1)], style, height=1)
    assert_solid(whole(model))
    assert bounds(model) == pytest.approx(np.array([(0, 0, 0), (2, 3, 2.05)]), abs=0.07)


@pytest.mark.parametrize("solid", [True, False])
def test_stairs_fill_their_size_in_even_steps(solid):
    model = stairs((1, 2, 1.4), solid=solid)
    assert_solid(whole(model))
    assert bounds(model) == pytest.approx(np.array([(-0.5, -1, 0), (0.5, 1, 1.4)]), abs=1e-5)
    assert np.unique(model[1].geometry.vertices[:, 2])[1::2] == pytest.approx(np.arange(1, 9) * 0.175)


@pytest.mark.parametrize(
    "build", [masonry, paving, roof_tiles, lattice, lambda outline: planks(outline, length=1)]
)
def test_too_many_pieces_are_refused(build):
    with pytest.raises(CommandError, match="limit"):
        build(np.multiply(GABLE, 1e4).tolist())
