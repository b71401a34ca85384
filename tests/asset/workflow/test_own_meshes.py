"""A folder of the user's GLBs, from the command line to the exported files."""

import numpy as np
import pytest
from design_loop.pipeline.asset.components import match_names, own_meshes
from design_loop.schemas.errors import InputError
from PIL import Image
from support.gltf_builder import BLUE, GREEN, RED, SQUARE, Gltf, stripes

PLATES = {
    "object": "plates",
    "parts": [
        {"name": name, "parent": "plate_1_12" if row else None, "world_size": [0.3, 0.002, 0.3], "world_center": [0, 0.002 * row, 0.15]}
        for row, name in enumerate(["plate_1_12", "plate_11_2", "lamp"])
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("names", "stems", "matched"),
    [
        (["rack_1_12", "rack_11_2"], ["rack_11_2", "rack_1_12"], ["rack_1_12", "rack_11_2"]),
        (["rack_1_12", "rack_11_2"], ["Rack 11-2", "Rack 1-12"], ["Rack 1-12", "Rack 11-2"]),
        (["left_door", "Left Door"], ["LeftDoor", "Left Door"], ["LeftDoor", "Left Door"]),
        (["t\u00fcr", "tur"], ["tu\u0308r"], ["tu\u0308r", None]),
    ],
)
def test_each_part_gets_the_file_that_is_closest_to_its_name(names, stems, matched):
    assert [*map(match_names(names, stems, "").get, names)] == matched


@pytest.mark.parametrize(("names", "stems"), [(["a_1_12", "a_11_2"], ["a112"]), (["a_b"], ["a-b", "A b"])])
def test_a_tie_is_an_error(names, stems):
    with pytest.raises(InputError, match="unclear"):
        match_names(names, stems, "")


def test_a_mesh_in_another_format_is_not_passed_over(tmp_path):
    (gltf := Gltf()).node(gltf.square())
    gltf.write(tmp_path / "body.glb")
    (tmp_path / "body.fbx").touch()
    assert [path.name for path in own_meshes(tmp_path)] == ["body.glb"]
    (tmp_path / "door.gltf").touch()
    with pytest.raises(InputError, match=r"door\.gltf is not a GLB"):
        own_meshes(tmp_path)


def test_a_run_stops_for_each_unusable_file_and_then_exports_their_looks(project, make):
    mujoco, folder = pytest.importorskip("mujoco"), project.root / "glbs"
    gltf, shift = Gltf(), {"KHR_texture_transform": {"offset": [0.6, 0], "scale": [0.3, 1]}}
    gltf.node(gltf.square(gltf.material(gltf.texture(stripes(RED, GREEN), extensions=shift))))
    gltf.write(folder / "plate_1_12.glb")
    (gltf := Gltf()).node(gltf.square(COLOR_0=[[0, 0, 1]] * 4))
    gltf.write(folder / "plate_11_2.glb")
    (gltf := Gltf()).node(gltf.square(POSITION=SQUARE) | {"mode": 0})
    gltf.write(folder / "lmap.glb")

    assert "No part is named like lmap.glb" in make("--meshes", folder, "--yes", parts=PLATES)["message"]
    (project.run / "component_glbs/lmap.glb").rename(lamp := project.run / "component_glbs/lamp.glb")
    stopped = project.cli("resume", "--yes")
    assert stopped["code"] == 2 and "lamp.glb shows no faces" in stopped["message"]
    gltf = Gltf()
    glow = {"emissiveFactor": [1, 1, 1], "emissiveTexture": gltf.texture(stripes(RED))}
    gltf.node(gltf.square(gltf.material(color=(0, 0, 0, 1), **glow)))
    gltf.write(lamp)
    assert project.cli("resume", "--yes")["code"] == 0

    out = project.root / "export"
    model = mujoco.MjModel.from_xml_path(str(out / "robot.urdf"))
    for name, color in zip(("plate_1_12", "plate_11_2", "lamp"), (GREEN, BLUE, RED), strict=True):
        assert 255 * model.geom(f"{name}__visual0").rgba[:3] == pytest.approx(color, abs=2)
    (flat,) = out.glob("textures/*__flat.png")
    assert flat.name in (out / "model.xml").read_text() and (np.asarray(Image.open(flat)) == RED).all()
    assert "inputs:emissiveColor.connect" in (out / "robot.usda").read_text()
