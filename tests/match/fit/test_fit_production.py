"""The fit and the screenshots see what F12 renders, whatever the scene's settings."""

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import files, space
from design_loop.pipeline.blender.fit_stage.scene_stage import staged
from design_loop.pipeline.blender.render import capture, framing, output
from design_loop.pipeline.match import fitting, targets
from design_loop.pipeline.match.fit.objective import CAREFUL, MEDIUM, LinearizedImage, Objective
from design_loop.pipeline.match.fit.protocol import PropertyKey, RenderRequest
from design_loop.pipeline.runtime.storage import images
from design_loop.pipeline.vision.cameras import project
from design_loop.schemas.fit import FitOptions
from PIL import Image
from support import production
from support.production import f12, named, production_studio
from support.scenes import changes, fingerprint

SIZE = (64, 48)
OPTIONS = FitOptions(owner="run")
SETTINGS = [
    "region", "cropped_region", "cropped_upright_orthographic", "anamorphic", "grade", "lens_effects",
    "transparent_without_alpha", "shadow_catcher", "holdout", "two_layers", "working_layer",
    "unrendered_active_layer", "material_override", "output_override", "film_and_white_balance",
    "wide_display", "stamp", "freestyle", "motion_and_focus", "panorama", "camera_marker", "background_set",
    "shading_by_index", "scatters", "unbaked_cloth", "unbaked_particles", "cloth_on_disk",
    "baked_zone", "zone_on_disk",
]  # fmt: skip
# Mean squared errors of display values. Any of the settings, if ignored, leaves several times as much.
SCREENSHOT_NOISE, FIT_NOISE = 5e-4, 1e-4


@pytest.fixture(autouse=True)
def no_denoiser(monkeypatch):
    """Its start takes longer than these renders."""
    import _cycles

    monkeypatch.setattr(_cycles, "with_openimagedenoise", False)


def as_a_run_has_it(folder, setting, spoil=lambda: None, size=SIZE):
    """The worker's copy of a scene with this setting, whose own render is the target."""
    scene = production_studio(size)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
    getattr(production, setting)(scene)
    camera = scene.camera
    f12(scene, folder / "render.png")
    scene.camera = camera
    spoil()
    assert output.obstacle(scene) is None
    files.save_mirror(scene, folder / "run" / "start.blend")
    scene = files.open_mirror(folder / "run" / "start.blend")
    targets.import_target(scene, folder / "render.png", folder / "run")
    return scene, folder / "run" / "target.png"


def fitted(scene, target):
    quiet = {"progress": lambda *_: None, "improved": lambda _: None, "cancelled": lambda: False}
    result = fitting.fit_scene(scene, target, OPTIONS, **quiet)
    return {(command.name, command.property): command.value for command in result.commands}


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_scene_looks_like_its_own_render(tmp_path, setting):
    scene, target = as_a_run_has_it(tmp_path, setting)
    image, backdrop = Image.open(target), capture.backdrop_in(target.parent)
    shot = capture.render(scene, image.size, backdrop)
    assert ((np.asarray(shot) / 255 - images.pixels(target)) ** 2).mean() < SCREENSHOT_NOISE
    with staged(scene, image.width / image.height, OPTIONS, backdrop) as stage:
        objective = Objective(stage, LinearizedImage.of(np.asarray(image), stage.view), lambda: False)
        origin = np.zeros(objective.unknowns.size)
        objective.calibrate(origin, CAREFUL)
        assert objective.evaluate(origin, MEDIUM).error < FIT_NOISE


def spoil_light_and_color():
    bpy.data.lights["Key"].energy /= 2
    bpy.data.materials["Moss"].node_tree.nodes["surface"].inputs["Base Color"].default_value = (
        0.5,
        0.4,
        0.3,
        1,
    )


@pytest.mark.parametrize("setting", ["pencil", "blur"])
def test_only_the_spoiled_light_and_color_change(tmp_path, setting):
    found = fitted(*as_a_run_has_it(tmp_path, setting, spoil_light_and_color, (128, 96)))
    assert found.keys() == {("Key", "light.energy"), ("Moss", "base_color")}
    assert found["Key", "light.energy"] == pytest.approx(300, rel=0.05)
    assert found["Moss", "base_color"][:3] == pytest.approx([0.1, 0.45, 0.2], abs=0.03)


def test_only_the_moved_instance_moves_back(tmp_path):
    def nudge():
        named("Tin 1").location.x += 0.2

    found = fitted(*as_a_run_has_it(tmp_path, "collection_instances", nudge, (128, 96)))
    assert found.keys() == {("Tin 1", "location")}
    assert found["Tin 1", "location"] == pytest.approx([0, -1.1, 0], abs=0.03)


def test_every_kind_of_instance_has_the_number_of_the_object_that_shows_it():
    production.scatters(scene := production_studio())
    with staged(scene, 4 / 3, OPTIONS) as stage:
        frame = stage.render(
            {PropertyKey("object", "Tin 0", "location"): np.array([-1.3, -1, 0])}, RenderRequest((128, 96))
        )
        for name, x in (("Tin 0", -1.3), ("Tin 1", 0), ("Tin 2", 0.8)):
            points = frame.position[np.isin(frame.objects, stage.scene_objects[name].ids)]
            assert len(points) > 30
            assert np.quantile(np.abs(points[:, 0] - x), 0.95) < 0.16
        assert np.isin(frame.objects, stage.scene_objects["Spots"].ids).any()
        assert PropertyKey("material", "Brass", "base_color") in stage.settings


def test_a_prop_stands_on_the_floor_of_an_instanced_room():
    scene = production_studio()
    wall = production.add(scene, "Wall", named("Floor").data, (0, 6, 6))
    wall.rotation_euler.x = np.pi / 2
    room = production.add(scene, "Room", None)
    room.instance_type = "COLLECTION"
    room.instance_collection = production.grouped(scene, "Shell", named("Floor"), wall, linked=False)
    with staged(scene, 4 / 3, OPTIONS) as stage:
        assert stage.support("Ball").resting
        assert stage.implausible({PropertyKey("object", "Ball", "location"): np.array([0.7, 0, 1])}) == {
            "Ball"
        }


def test_the_material_of_a_locked_instance_stays():
    production.collection_instances(scene := production_studio())
    with staged(scene, 4 / 3, FitOptions(owner="run", scope={"locked": ["Tin 2"]})) as stage:
        assert PropertyKey("material", "Brass", "base_color") not in stage.settings


def test_what_only_renders_can_be_moved_and_what_a_simulation_placed_cannot():
    production.hidden_in_viewport(scene := production_studio())
    with staged(scene, 4 / 3, OPTIONS) as stage:
        assert stage.scene_objects.keys() == {"Floor", "Box", "Ball", "Key", "Camera"}
    production.unbaked_cloth(scene := production_studio())
    with staged(scene, 4 / 3, OPTIONS) as stage:
        assert {key.name for key in stage.settings if key.prop == "location"} == {"Floor", "Ball", "Key", "Camera"}  # fmt: skip


def test_a_backdrop_does_not_follow_the_world(tmp_path):
    scene, target = as_a_run_has_it(tmp_path, "transparent_film")
    with staged(scene, 4 / 3, OPTIONS, capture.backdrop_in(target.parent)) as stage:
        dim, bright = (stage.render({PropertyKey("world", "", "strength"): np.array([v])}, RenderRequest(SIZE)) for v in (0.5, 5))  # fmt: skip
    assert bright.color[0] == pytest.approx(dim.color[0])
    assert bright.color.mean() > 1.2 * dim.color.mean()


@pytest.mark.parametrize("setting", ["region", "transparent_film"])
def test_a_target_without_gaps_is_matched_whole(tmp_path, setting):
    f12(scene := production_studio(SIZE), tmp_path / "whole.png")
    getattr(production, setting)(scene)
    targets.import_target(scene, tmp_path / "whole.png", tmp_path)
    assert capture.backdrop_in(tmp_path) is None
    assert np.asarray(capture.render(scene, SIZE)).min() > 0


@pytest.mark.parametrize("setting", ["cropped_region", "cropped_upright_orthographic", "anamorphic"])
def test_a_builders_pixels_are_those_of_the_render(setting):
    getattr(production, setting)(scene := production_studio())
    size = framing.output_size(scene)
    with staged(scene, size[0] / size[1], OPTIONS) as stage:
        frame = stage.render({}, RenderRequest(size))
    point = frame.position[-10, 20][None]
    seen = np.ravel(project(frame.projection @ np.linalg.inv(frame.camera), point, size))
    assert seen == pytest.approx([20.5, size[1] - 9.5], abs=1)
    assert space.SceneCamera(scene, bpy.context.evaluated_depsgraph_get(), size).box(point)[:2] == pytest.approx(seen, abs=0.01)  # fmt: skip


@pytest.mark.parametrize("setting", ["lens_effects", "cropped_region", "two_layers", "render_only_geometry"])
def test_looking_changes_nothing(setting):
    getattr(production, setting)(scene := production_studio(SIZE))
    before, layers = fingerprint(), [(layer.name, layer.use) for layer in scene.view_layers]
    size = framing.output_size(scene)
    with staged(scene, size[0] / size[1], OPTIONS) as stage:
        stage.render({}, RenderRequest(size))
        stage.picture({}, size)
    assert changes(before) == {}
    assert [(layer.name, layer.use) for layer in scene.view_layers] == layers
    assert framing.output_size(scene) == size


def test_file_output_nodes_never_write(tmp_path):
    chain = production.lens_effects(scene := production_studio(SIZE))
    node = chain.tree.nodes.new("CompositorNodeOutputFile")
    if production.BLENDER_5:
        node.directory = str(tmp_path / "passes")
        node.file_output_items.new("RGBA", "Image")
    else:
        node.base_path = str(tmp_path / "passes") + "/"
    chain.tree.links.new(chain.last, node.inputs[0])
    with staged(scene, 4 / 3, OPTIONS) as stage:
        stage.picture({}, SIZE)
    assert not (tmp_path / "passes").exists()
    f12(scene, tmp_path / "render.png")
    assert list((tmp_path / "passes").iterdir())


def test_the_viewport_stands_in_only_for_a_plain_render():
    assert output.viewport_suffices(production_studio())
    for setting in ("region", "grade", "stamp", "working_layer", "camera_marker", "render_only_geometry"):
        getattr(production, setting)(scene := production_studio())
        assert not output.viewport_suffices(scene), setting
