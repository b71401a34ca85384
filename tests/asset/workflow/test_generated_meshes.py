"""Buying meshes, with both real SDKs against loopback servers."""

import base64
import io
import json
import math

import bpy
import pytest
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.blender import files, space
from design_loop.pipeline.blender.asset.rig import build_rig
from design_loop.schemas.parts import Parts
from PIL import Image
from support.service import picture, program, verdict

PASS = {"reasoning": "Scripted.", "score": 90, "parts": []}
SHADES = {"body": 10, "door": 200}


@pytest.fixture
def glbs(parts, tmp_path):
    """Each part's own mesh, as a generator might return it: at an odd scale, and facing another way."""
    files.empty_scene()
    rig, folder = build_rig(build_asset(Parts(**parts))), tmp_path / "glbs"
    folder.mkdir()
    bpy.data.objects["body"].rotation_euler.z, bpy.data.objects["body"].scale = math.pi / 2, (37, 37, 37)
    for name in rig.objects:
        for obj in bpy.data.objects:
            obj.select_set(obj.name == name)
        bpy.ops.export_scene.gltf(filepath=str(folder / f"{name}.glb"), use_selection=True)
    return folder


@pytest.fixture
def shop(fal, service, glbs, tmp_path):
    """The image of each part is a flat shade, by which fal's stand-in knows which mesh is wanted."""
    for name, shade in SHADES.items():
        Image.new("RGB", (128, 128), (shade,) * 3).save(tmp_path / f"{name}.png")

    def draw(handler):
        picture(tmp_path / ("door.png" if b"the door" in handler.body else "body.png"))(handler)

    def mesh_for(arguments):
        uri = arguments.get("input_image_url") or arguments["image_url"]
        shade = Image.open(io.BytesIO(base64.b64decode(uri.removeprefix("data:image/png;base64,")))).getpixel(
            (0, 0)
        )[0]
        return (glbs / ("door.glb" if shade == SHADES["door"] else "body.glb")).read_bytes()

    fal.mesh_for = mesh_for
    return draw


def assert_cupboard(project):
    """Hollow towards the front, with the door before it: so both meshes were turned and scaled back."""
    files.open_blend(project.run / "iterations/001/assembled.blend")
    depsgraph = bpy.context.evaluated_depsgraph_get()
    (door, _, _), *behind = space.hits(bpy.context.scene, depsgraph, (0.02, -2, 0.6), (0, 1, 0))
    assert door.name == "door" and next(point.y for obj, point, _ in behind if obj.name == "body") > 0.15
    assert bpy.data.objects["body"].dimensions[:] == pytest.approx((0.5, 0.4, 0.7), abs=0.01)
    assert json.loads((project.run / "component_dims.json").read_text())["body"]["max"][2] > 20


def test_all_parts_are_bought_at_once_and_only_once(project, make, parts, service, online, fal, shop):
    assert make("--meshes", "fal", *online, parts=parts)["exit_reason"] == "plan"
    review = project.cli("approve", *online)
    assert review["exit_reason"] == "parts" and "1.15 USD for 2 generated meshes" in review["message"]
    assert project.cli("approve", "--max-cost", 0.6, *online)["exit_reason"] == "cost_cap"
    assert not service.requests and not fal.orders

    service.script += [shop, shop, PASS]
    fal.hold_until, fal.poll_status = 2, 401
    assert "Resume to collect" in project.cli("resume", "--max-cost", 2, *online)["message"]
    fal.poll_status = 200
    result = project.cli("resume", "--yes", *online)
    assert (result["code"], result["warnings"], len(fal.orders), len(service.requests)) == (0, [], 2, 3)
    assert_cupboard(project)
    path, headers, _ = fal.orders[0]
    assert path == "/fal-ai/hunyuan-3d/v3.1/pro/image-to-3d"
    assert (headers["Authorization"], headers["X-Fal-Store-IO"]) == ("Key fal-secret-key", "0")
    assert {headers["Authorization"] for headers in fal.downloads} == {None}

    parts["parts"][1]["shape"] = {"finish": "wood"}
    (project.run / "parts.json").write_text(json.dumps(parts))
    service.script += [PASS]
    assert (project.cli("resume", *online)["exit_reason"], len(fal.orders)) == ("layout", 2)


def test_a_failed_job_and_a_corrupt_file_fall_back_on_the_recipes(
    project, make, parts, service, online, fal, shop
):
    real = fal.mesh_for
    fal.mesh_for = lambda arguments: (
        "Out of memory" if arguments is fal.orders[0][2] else real(arguments)[:-9]
    )
    service.script += [shop, shop, PASS]
    result = make("--meshes", "fal", "--yes", *online, parts=parts)
    assert (result["code"], len(fal.orders)) == (0, 2)
    assert "Out of memory" in str(result["warnings"]) and "not a whole GLB" in str(result["warnings"])


def test_an_unconfirmed_order_is_not_placed_again(project, make, parts, service, online, fal, shop):
    service.script += [shop, shop]
    fal.submit_status = 500
    assert make("--meshes", "fal", "--yes", *online, parts=parts)["exit_reason"] == "unknown_call"
    assert (project.cli("resume", "--yes", *online)["exit_reason"], len(fal.orders)) == ("unknown_call", 2)
    assert project.state.cost > 1.05


def test_the_users_own_glbs(project, make, parts, glbs):
    (glbs / "door.glb").rename(glbs / "Door.GLB")
    assert make("--meshes", glbs, "--yes", parts=parts)["code"] == 0
    assert_cupboard(project)


def test_the_builder_orders_a_prop_through_the_same_code(project, service, online, fal, shop):
    order = (
        "with section('Cupboard'):\n    order('a cupboard', (0, 0, 6, 6), 0.9, at=drop((0, -1.5), 'Nothing'))"
    )
    service.script += [
        verdict(4),
        program(order),
        program(edits={"Nothing": "Floor"}),
        shop,
        verdict(9),
    ]
    result = project.match("--meshes", "fal", "--tier", "pro", "--yes", "--note", "plain", *online)
    assert (result["code"], [path for path, _, _ in fal.orders]) == (0, ["/fal-ai/trellis"])
    files.open_blend(project.out)
    heights = space.points_of(bpy.data.objects["Cupboard"], bpy.context.evaluated_depsgraph_get())[:, 2]
    assert (heights.min(), heights.max(), len(heights) > 100) == (
        pytest.approx(0, abs=1e-4),
        pytest.approx(0.9),
        True,
    )
