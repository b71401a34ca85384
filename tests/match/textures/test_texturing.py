"""Textures for a plain scene, from a render of the same things with patterns."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from design_loop.pipeline.blender.keys import TARGET_TEXTURE
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.blender.transactions import execution
from design_loop.pipeline.blender.transactions.edit import Edit, Workspace
from design_loop.pipeline.match.textures.texturing import make_textures
from design_loop.pipeline.modeling.array_files import write_geometry, write_placements
from design_loop.pipeline.modeling.model import Placements
from design_loop.pipeline.vision.imaging import blur
from design_loop.schemas.fit import Departures
from design_loop.schemas.scope import Scope
from design_loop.schemas.textures import TextureOptions
from design_loop.schemas.transactions import Transaction
from PIL import Image
from support.photographed import POSTER_COLORS, SIZE, photograph, plain_room, texture_of
from support.scenes import changes, done, fingerprint
from support.sections import cube


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    return photograph(tmp_path_factory.mktemp("photo"))


def textured(scene, target, folder, *, scope=None, leave=(), masks=(), **options):
    options["departures"] = Departures(leave=leave, masks=masks)
    workspace = Workspace("run", folder, Scope(**scope or {}))
    result = make_textures(Edit(scene, workspace), target, TextureOptions(**{"users_too": True} | options))
    reply = execution.apply(
        scene, Transaction(request_id="1-textures-0", commands=result.commands), workspace
    )
    assert reply.error is None
    return result


def objects(result):
    return {surface.object for surface in result.surfaces}


def refusals(result):
    return {check.subject: check.check for check in result.checks if check.detail}


def floor_error(scene, photo):
    """Of the fine detail in front of the ball."""
    gap = np.asarray(capture.render(scene, SIZE), np.float32) - np.asarray(photo, np.float32)
    return np.abs(gap - blur(gap, 6))[140:].mean()


def assert_shows_the_poster(tolerance):
    image = texture_of("Poster")
    rows, columns = (np.array([0.12, 0.4, 0.6, 0.88]) * image.shape[:2][k] for k in (0, 1))
    quarters = image[rows.astype(int)][:, columns.astype(int)]
    assert np.abs(quarters - POSTER_COLORS.repeat(2, 0).repeat(2, 1) / 255).max() < tolerance


def test_surfaces_get_their_patterns_without_ghosts_or_shadows_and_a_revert_leaves_nothing(photo, tmp_path):
    scene = plain_room()
    untextured, before = floor_error(scene, photo), fingerprint()
    result = textured(scene, photo, tmp_path)
    assert objects(result) == {"Floor", "Poster", "Ball"} and not refusals(result)
    assert {m.name for m in bpy.data.materials if TARGET_TEXTURE in m} == {
        s.material for s in result.surfaces
    }
    assert floor_error(scene, photo) < 0.6 * untextured

    floor = blur(texture_of("Floor"), 1.5)
    assert (floor[..., 0] - floor[..., 1]).max() < 0.12, "the ball is printed on the floor"
    assert blur(floor, 20).min(axis=(0, 1))[1] > 0.88 * np.median(floor[..., 1]), (
        "the ball's shadow is baked in"
    )
    detail = np.abs(texture_of("Floor") - blur(texture_of("Floor"), 4)).mean(axis=-1)
    assert blur(detail, 10).min() > 0.25 * detail.mean(), "the pattern stops where the camera's view does"
    assert np.quantile(texture_of("Ball")[..., 1], 0.995) < 0.4, "the floor is printed on the ball"

    execution.rewind(scene, 0, Workspace("run", tmp_path))
    assert changes(before) == {}


def test_a_painted_texture_outlasts_a_revert_and_the_next_round(photo, tmp_path):
    scene = plain_room()
    textured(scene, photo, tmp_path, leave=["Floor", "Wall"])
    nodes = bpy.data.materials["Ball Target"].node_tree.nodes
    nodes.active.image.pixels[:4] = (0, 1, 0, 1)
    (note,) = execution.rewind(scene, 0, Workspace("run", tmp_path))
    assert "you have worked on it" in note and "Target" in bpy.data.objects["Ball"].data.uv_layers
    assert objects(textured(scene, photo, tmp_path, leave=["Floor", "Wall"])) == {"Poster"}
    assert texture_of("Ball")[-1, 0].tolist() == [0, 1, 0]


def test_the_hidden_side_of_a_patterned_object_keeps_its_pattern_and_nearly_its_colour(photo, tmp_path):
    scene = plain_room()
    colors = [{"name": "Color1", "value": [0.2, 0.02, 0.01]}, {"name": "Color2", "value": [0.3, 0.03, 0.02]}]
    nodes = [{"id": "checks", "type": "ShaderNodeTexChecker", "settings": colors}]
    links = [{"source": "checks.Color", "to": "surface.Base Color"}]
    done(scene, [{"op": "material", "name": "Clay", "nodes": nodes, "links": links}], owner="user")
    _, command = textured(scene, photo, tmp_path, leave=["Floor", "Wall", "Poster"]).commands
    alpha = np.asarray(Image.open(tmp_path / command.image))[..., 3]
    assert (alpha.min(), alpha.max()) == (0, 255) and 1.05 < command.tint[0] < 1.35
    assert bpy.data.materials["Ball Target"].node_tree.nodes["checks"].outputs["Color"].is_linked


def test_an_object_with_a_design_of_its_own_keeps_it(photo, tmp_path):
    scene = plain_room()
    colors = [{"name": "Color1", "value": [0.6, 0.05, 0.03]}, {"name": "Color2", "value": [0.6, 0.6, 0.03]}]
    nodes = [
        {"id": "checks", "type": "ShaderNodeTexChecker", "settings": [*colors, {"name": "Scale", "value": 2}]}
    ]
    links = [{"source": "checks.Color", "to": "surface.Base Color"}]
    done(scene, [{"op": "material", "name": "Clay", "nodes": nodes, "links": links}], owner="user")
    result = textured(scene, photo, tmp_path, leave=["Floor", "Wall", "Poster"])
    assert not result.commands and not refusals(result)


def test_masks_keep_the_targets_pixels_out(photo, tmp_path):
    pixels = np.array(photo)
    pixels[100:170, 10:110] = pixels[100:170, 10:110] * [0.8, 1, 0.8]
    masks = [[8, 98, 112, 172], [135, 50, 205, 120]]
    result = textured(plain_room(), Image.fromarray(pixels), tmp_path, leave=["Wall", "Paper"], masks=masks)
    floor = blur(texture_of("Floor"), 3)
    assert objects(result) == {"Floor"} and (floor[..., 1] - floor[..., 0]).max() < 0.01


def test_a_graph_that_shows_the_target_itself_fails(photo, tmp_path):
    scene = plain_room("run")
    photo.save(tmp_path / "target.png")
    node = {"id": "photo", "type": "ShaderNodeTexImage", "image": "target.png"}
    done(scene, [{"op": "material", "name": "Paper", "nodes": [node]}], tmp_path)
    (check,) = textured(scene, photo, tmp_path, only_pictures=True).checks
    assert check.blocks and check.check == "no_cards"


def test_scope_locks_hints_and_ownership_decide_who_gets_one(photo, tmp_path):
    scene = plain_room()
    assert not make_textures(Edit(scene, Workspace("run", tmp_path)), photo, TextureOptions()).commands
    done(scene, [{"op": "texture_hint", "object": "Ball", "use": "none"}], owner="user")
    result = textured(scene, photo, tmp_path, scope={"locked": ["Floor"]})
    assert objects(result) == {"Poster"}
    paper = bpy.data.objects["Wall"].material_slots[0].material
    assert paper.name == "Paper" and len(paper.node_tree.nodes) == 2


@pytest.mark.parametrize("use", ["picture", "screen"])
def test_a_picture_is_taken_from_its_corners_wherever_it_was_built(photo, tmp_path, use):
    scene = plain_room("run")
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    poster = bpy.data.objects["Poster"]
    bpy.context.view_layer.update()
    points = (poster.matrix_world @ poster.data.vertices[k].co for k in poster.data.polygons[0].vertices)
    shown = (world_to_camera_view(scene, scene.camera, point) for point in points)
    corners = [[place.x * SIZE[0], (1 - place.y) * SIZE[1]] for place in shown]
    poster.location.x -= 0.6
    done(scene, [{"op": "texture_hint", "object": "Poster", "use": use, "corners": corners}])
    assert objects(textured(scene, photo, tmp_path, users_too=False, only_pictures=True)) == {"Poster"}
    assert_shows_the_poster(0.2)
    shader = poster.material_slots[0].material.node_tree.nodes["surface"]
    assert shader.inputs["Emission Color"].is_linked == (use == "screen")


@pytest.mark.parametrize("use", [None, "picture"])
def test_a_card_that_stands_for_the_ball_is_refused(photo, tmp_path, use):
    scene = plain_room("run")
    card = {"name": "Ball", "size": [1.3, 1.3, 0], "location": [0.8, -0.2, 0.8], "rotation": [80, 0, 0]}
    commands = [
        {"op": "delete", "object": "Ball"},
        {"op": "primitive", "shape": "plane", "material": "Paper", **card},
    ]
    done(scene, [*commands, {"op": "texture_hint", "object": "Ball", "use": use}])
    result = textured(scene, photo, tmp_path, leave=["Floor", "Wall", "Poster"])
    assert not result.commands and refusals(result) == {"Ball": "no_cards"}


def test_what_the_scene_lacks_or_colours_otherwise_is_not_printed(tmp_path):
    crate = {
        "op": "primitive",
        "shape": "cube",
        "name": "Crate",
        "size": [0.4] * 3,
        "location": [-0.8, -0.6, 0.2],
    }
    photo = photograph(tmp_path, [crate | {"material": "Clay"}])
    scene = plain_room()
    done(
        scene,
        [{"op": "set", "kind": "material", "name": "Clay", "property": "base_color", "value": [0, 0.1, 0.7]}],
    )
    result = textured(scene, photo, tmp_path, leave=["Wall", "Poster"])
    assert objects(result) == {"Floor"} and refusals(result) == {"Ball": "no_ghosts"}
    floor = blur(texture_of("Floor"), 1.5)
    assert (floor[..., 0] - floor[..., 1]).max() < 0.12


def test_a_deep_shadow_that_the_scene_lacks_is_refused(photo, tmp_path):
    pixels = np.array(photo)
    pixels[:, :85] //= 4
    result = textured(plain_room(), Image.fromarray(pixels), tmp_path, leave=["Wall", "Poster", "Ball"])
    assert refusals(result) == {"Floor": "no_baked_shadows"}


def test_a_soft_shadow_and_a_tint_that_the_scene_lacks_leave_no_stain(photo, tmp_path):
    stain = np.zeros(SIZE[::-1])
    stain[:, :80] = 1
    pixels = np.array(photo) * (1 - blur(stain, 16)[..., None] * [0.3, 0.3, 0.22])
    result = textured(
        plain_room(), Image.fromarray(pixels.astype(np.uint8)), tmp_path, leave=["Poster", "Ball"]
    )
    floor = blur(texture_of("Floor"), 20)
    assert objects(result) == {"Floor"} and np.ptp(floor, axis=(0, 1)).max() < 0.1


def test_paving_of_instances_is_mapped_by_its_plane(photo, tmp_path):
    scene = plain_room("run")
    matrices = np.tile(np.diag([0.25, 0.25, 0.01, 1]), (24 * 20, 1, 1))
    matrices[:, :2, 3] = (np.argwhere(np.ones((24, 20))) - (12, 10)) * 0.25
    files = {
        "file": write_geometry(tmp_path, cube()),
        "placements": write_placements(tmp_path, Placements(matrices)),
    }
    paving = {"op": "mesh_file", "name": "Floor", "material": "Stone", "rotation": [0, 0, 20], **files}
    done(scene, [{"op": "delete", "object": "Floor"}, paving | {"location": [0.2, 0, -0.01]}], tmp_path)
    untextured = floor_error(scene, photo)
    assert objects(textured(scene, photo, tmp_path, leave=["Wall", "Poster", "Ball"])) == {"Floor"}
    assert floor_error(scene, photo) < 0.6 * untextured
