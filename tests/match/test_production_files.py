"""Whole matches on files with production settings: what is refused, said and kept."""

import shutil

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.render import output, simulations
from support import production
from support.production import f12, named, production_studio
from support.project import Project


def saved(project, setting):
    """With its own render as the target."""
    scene = production_studio((64, 48))
    bpy.ops.wm.save_as_mainfile(filepath=str(project.scene))
    setting(scene)
    wanted = f12(scene, project.target)
    bpy.ops.wm.save_mainfile()
    return wanted


def test_a_cropped_graded_scene_stays_as_it_is_and_the_result_keeps_its_bake(tmp_path):
    def shot(scene):
        production.cloth_on_disk(scene)
        production.cropped_region(scene)
        production.grade(scene)

    wanted = saved(project := Project(tmp_path), shot)
    project.out = tmp_path / "elsewhere" / "final.blend"
    reply = project.match()
    assert (reply["code"], reply["warnings"], len(reply["rounds"])) == (0, [], 1)
    shutil.rmtree(tmp_path / "blendcache_scene")
    assert np.abs(f12(files.open_blend(project.out), tmp_path / "again.png") - wanted).mean() < 1e-3


def test_a_target_of_another_shape_says_what_f12_will_show(tmp_path):
    warnings = Project(tmp_path, size=(24, 40)).match("--scope", "shapes")["warnings"]
    assert len(warnings) == 1
    assert "F12 will show another frame" in warnings[0]
    assert "1920 x 1080" in warnings[0]
    assert "Resolution to 24 x 40" in warnings[0]


def test_an_unbaked_simulation_zone_is_refused_and_leaves_nothing(tmp_path):
    saved(project := Project(tmp_path), production.unbaked_zone)
    reply = project.match()
    assert reply["code"] == 2
    assert 'zone of "Box" is not baked' in str(reply)
    assert not project.out.exists()
    assert not list(tmp_path.glob(".blender-loop/*/*"))


def test_rigid_bodies_need_a_bake_once_they_have_moved():
    production.rigid_bodies(scene := production_studio())
    assert "Rigid Body World" in simulations.missing_bake(scene)
    scene.frame_set(1)
    assert simulations.missing_bake(scene) is None
    assert simulations.settled(scene) == set()
    scene.rigidbody_world.point_cache.frame_end = 12
    bpy.ops.ptcache.bake_all(bake=True)
    scene.frame_set(12)
    assert simulations.missing_bake(scene) is None
    assert simulations.settled(scene) == {"Ball", "Floor"}


def test_relative_bake_paths_lead_to_the_same_place_from_a_copy(tmp_path):
    scene = production_studio()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    production.unbaked_zone(scene)
    cache, nodes = production.cloth(scene), named("Box").modifiers[0]
    cache.use_external, cache.filepath, nodes.bakes[0].directory = True, "//cloth", "//zone"
    files.save_copy(scene, tmp_path / "deeper" / "copy.blend")
    assert cache.filepath == "//cloth"
    files.open_blend(tmp_path / "deeper" / "copy.blend")
    paths = named("Sheet").modifiers[0].point_cache.filepath, named("Box").modifiers[0].bakes[0].directory
    assert [bpy.path.abspath(path) for path in paths] == [str(tmp_path / "cloth"), str(tmp_path / "zone")]


def strips(scene):
    length = {"length": 9} if production.BLENDER_5 else {"frame_end": 10}
    scene.sequence_editor_create().strips.new_effect("Slate", "COLOR", 1, 1, **length)


def stereo(scene):
    scene.render.use_multiview = True


def unconnected_compositor(scene):
    production.Chain(scene).tree.links.clear()


def line_scripts(scene):
    scene.render.use_freestyle, scene.view_layers[0].freestyle_settings.mode = True, "SCRIPT"


def cropped_panorama(scene):
    production.panorama(scene)
    production.cropped_region(scene)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        (strips, "Sequencer"),
        (stereo, "Stereoscopy"),
        (unconnected_compositor, "Compositing"),
        (line_scripts, "Freestyle"),
        (cropped_panorama, "Crop to Render Region"),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(tmp_path, setting, words):
    project = Project(tmp_path, size=(16, 16))
    setting(scene := files.open_blend(project.scene))
    files.save_copy(scene, project.scene)
    reply = project.match()
    assert (reply["code"], words in str(reply)) == (2, True)
    assert not (tmp_path / ".blender-loop").exists()


def test_strips_that_do_not_render_are_no_obstacle():
    strips(scene := production_studio())
    scene.render.use_sequencer = False
    assert output.obstacle(scene) is None
