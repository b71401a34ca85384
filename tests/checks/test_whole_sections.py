"""The checks, the summary and the fit take a section as one thing."""

from dataclasses import replace

import numpy as np
import pytest
from design_loop.pipeline.blender import meshes
from design_loop.pipeline.blender.audit.scenes import check_scene, items_of, scene_digest
from design_loop.pipeline.blender.fit_stage import realizing
from design_loop.pipeline.blender.fit_stage.scene_stage import staged
from design_loop.pipeline.blender.transactions.guard import Guard
from design_loop.pipeline.checks import support
from design_loop.pipeline.checks.equivalence import check_rebuild
from design_loop.pipeline.match.fit.protocol import RenderRequest
from design_loop.pipeline.modeling.array_files import write_geometry, write_placements
from design_loop.pipeline.modeling.model import joined
from design_loop.schemas.fit import FitOptions
from design_loop.schemas.scope import Scope
from design_loop.schemas.spec import Spec
from support.scenes import changes, done, fingerprint
from support.sections import ROW, cube, instances, piece, prototype, row, section, write_files

VILLAGE = [
    {"op": "primitive", "shape": "plane", "name": "Ground", "size": [40, 40, 0]},
    {"op": "camera", "name": "Camera", "location": [4, 0, 20], "ortho_scale": 16},
    section("House"),
    piece("Wall", "House"),
    piece("Porch", "House", location=[0.5, 0.2, 0]),
    piece("Smoke", "House", location=[0, 0, 2]),
    prototype("Tree"),
    piece("Leaves", "Tree", placements=ROW, scale=[0.2, 1, 1]),
    section("Forest"),
    instances("Trees", "Forest", "Tree", location=[4, 4, 0]),
    section("Hedge"),
    piece("Bushes", "Hedge", placements=ROW, location=[4, -4, 0], rotation=[0, 0, 10]),
]


@pytest.fixture
def village(scene, tmp_path):
    write_files(tmp_path)
    done(scene, VILLAGE, tmp_path)
    return scene


def failures(scene, spec=None):
    checks = check_scene(scene, spec, gated=meshes.gated(Guard(scene, Scope(), "run")))
    return {check.check: check for check in checks if not check.passed}


@pytest.mark.parametrize("most", [100_000, 5])
@pytest.mark.parametrize("name", ["House", "Forest", "Hedge"])
def test_a_section_is_supported_as_a_whole(village, monkeypatch, name, most):
    monkeypatch.setattr(support, "_MOST_COPIED_TRIANGLES", most)
    assert failures(village) == {}
    village.objects[name].location.z = 0.7
    (found,) = failures(village).values()
    assert (found.check, found.subject, found.blocks) == ("supported", name, True)


def test_a_shadow_caster_needs_no_support(village, tmp_path):
    done(village, [section("Blind"), piece("Slat", "Blind", location=[-4, 0, 1], shadow="only")], tmp_path)
    assert failures(village) == {}


def test_a_blemish_warns_and_an_inverted_mesh_fails_and_both_name_their_section(village, tmp_path):
    twice = write_geometry(tmp_path, joined([cube(), cube()]))
    inverted = write_geometry(tmp_path, replace(cube(), corners=cube().corners[::-1]))
    done(village, [piece("Twin", "House", twice), piece("Fruit", "Tree", inverted, placements=ROW)], tmp_path)
    found = failures(village)
    assert found["doubled_vertices"].effect == "warning" and '"House"' in found["doubled_vertices"].detail
    assert found["outward_normals"].blocks and 'prototype "Tree"' in found["outward_normals"].detail


def test_scatters_are_read_as_blender_shows_them_and_left_as_they_were(village):
    before = fingerprint()
    quick = {item.name: (item.triangles, item.bounds) for item in items_of(village) if item.solid}
    assert changes(before) == {}
    for name in ("Trees", "Bushes"):
        village.objects[name].modifiers["Instances"].name = "Renamed"  # Now each copy is visited.
    for item in filter(lambda item: item.solid, items_of(village)):
        assert not item.copies and item.triangles == quick[item.name][0]
        assert np.allclose(item.bounds, quick[item.name][1], atol=1e-4)


def test_copies_count_as_triangles_but_not_as_unique_ones(village):
    limits = [
        {"name": name, "measure": name, "of": "Hedge", "max": 12}
        for name in ("triangles", "unique_triangles")
    ]
    assert failures(village, Spec(assertions=limits)).keys() == {"triangles"}
    assert "unique" in failures(
        village, Spec(assertions=[{"name": "unique", "measure": "unique_triangles", "max": 12}])
    )


def test_the_digest_notices_copies_that_have_moved(village, tmp_path):
    before, places = scene_digest(village), write_placements(tmp_path, row(3, (2.1, 0, 0)))
    done(
        village,
        [section("Forest"), instances("Trees", "Forest", "Tree", places, location=[4, 4, 0])],
        tmp_path,
    )
    assert [c.subject for c in check_rebuild(before, scene_digest(village)) if not c.passed] == ["Trees"]


def test_the_summary_lists_sections_and_not_their_pieces(village):
    (text,) = done(village, [{"op": "scene.inspect"}]).summaries
    assert 'section "House" (3 pieces): world_min=[-0.5,-0.5,0] world_max=[1,0.7,3]' in text
    assert 'prototype "Tree" (1 piece, 3 instances)' in text and "world_max=[8.9,4.5,1]" in text
    assert "Wall" not in text and "Leaves" not in text


@pytest.mark.parametrize("few", [500, 2])
def test_the_fit_sees_and_moves_whole_sections(village, monkeypatch, few):
    monkeypatch.setattr(realizing, "FEW_INSTANCES", few)
    before = scene_digest(village)
    with staged(village, 1, FitOptions(owner="run")) as stage:
        assert stage.scene_objects.keys() == {"Camera", "Ground", "House", "Forest", "Hedge"}
        assert {key.name for key in stage.settings if key.kind == "object"} == stage.scene_objects.keys()
        objects = stage.render({}, RenderRequest((64, 64))).objects
        for name, (x, y) in {"House": (16, 32), "Forest": (49, 16), "Hedge": (32, 48)}.items():
            assert (objects[y, x],) == stage.scene_objects[name].ids
        assert stage.support("House").resting
        for height, offenders in ((0, set()), (1, {"House"})):
            motion = np.eye(4)
            motion[:3, 3] = -1, 0, height
            assert stage.implausible(stage.moved("House", motion)) == offenders
    assert scene_digest(village) == before
