"""Exports, read back by ourselves, by MuJoCo and by usd-core."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import bpy
import numpy as np
import pytest
from asset.export.trial import trial
from asset.objects import BENCHMARK, TEMPLATE_NAMES, built, cupboard, part, piece, tree
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.checks.exported import check_export
from design_loop.pipeline.asset.export.options import ExportOptions
from design_loop.pipeline.asset.export.package import export_asset
from design_loop.schemas.assembly import Assembly

bpy.utils.expose_bundled_modules()

KEYS = [
    *TEMPLATE_NAMES,
    "guess/desk_lamp",
    "guess/pedal_bin",
    "guess/turned_chest",
    "guess/task_lamp",
    *BENCHMARK,
]
XML_FILES = ["robot.urdf", "robot.xml"]
BOX = [0.05, 0.05, 0.05]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    @cache
    def export(key):
        folder = tmp_path_factory.mktemp("export")
        export_asset(built(key), folder)
        return folder

    return export


@pytest.fixture
def mujoco():
    return pytest.importorskip("mujoco")


def usd_core_errors(*folders):
    """A plain interpreter never sees the USD inside bpy, so it finds usd-core or nothing."""
    python = os.environ.get("USD_CORE_PYTHON", sys.executable)
    script = Path(__file__).with_name("usd_validators.py")
    done = subprocess.run(
        [python, "-I", script, *(f / "robot.usda" for f in folders)], capture_output=True, text=True
    )
    if "No module named 'pxr'" in done.stderr:
        pytest.skip("usd-core is not installed, and USD_CORE_PYTHON names no interpreter that has it")
    found = json.loads(done.stdout)
    assert found["validators"] > 10
    return found["errors"]


def odd_asset():
    names = ["../x", "CON", "扉", '<a b="&">', "X"]
    kinds = ["planar", "floating", "continuous", "prismatic", "fixed"]
    label = piece("primitive", shape="plane", size=[0.1, 0.1, 0], location=[0, 0.1, 0.051], color="#ff0000")
    return build_asset(
        tree(
            'a "thing" --> @with@ <text>',
            part("body", [1, 0.5, 0.1], [0, 0, 0.05], shape={"pieces": [label]}),
            *(
                part(n, BOX, [0.2 * i - 0.4, 0, 0.126], k)
                for i, (n, k) in enumerate(zip(names, kinds, strict=True))
            ),
        )
    )


@pytest.mark.parametrize("key", KEYS)
def test_every_format_reopens_with_every_joint(exported, key):
    assert [(check.passed, check.detail) for check in check_export(built(key), exported(key))] == [
        (True, "")
    ] * 3


@pytest.mark.parametrize("file", XML_FILES)
@pytest.mark.parametrize("key", KEYS)
def test_mujoco_stands_still_drives_and_carries_a_parcel(mujoco, exported, key, file):
    result = trial(exported(key), file)
    assert result["passed"], result
    assert result["parcels"] >= sum(name.endswith("drawer") for name in built(key).links)


@pytest.mark.parametrize("file", XML_FILES)
def test_the_trial_fails_an_inward_door_and_a_drawer_without_a_floor(mujoco, tmp_path, file):
    inward = {"axis": [0, 0, 1], "pivot": [-0.25, -0.201, 0.3], "limits": [0, 90]}
    export_asset(build_asset(cupboard(joint=inward, locked=True)), tmp_path / "door")
    assert trial(tmp_path / "door", file)["miss_deg"] > 45
    asset = build_asset(built("template/cabinet").parts)
    drawer = asset.links["left_drawer"]
    drawer.colliders = [solid for solid in drawer.colliders if np.ptp(solid.points[:, 2]) > 0.02]
    export_asset(asset, tmp_path / "drawer")
    assert trial(tmp_path / "drawer", file)["parcels_lost"] == ["left_drawer"]


@pytest.mark.parametrize("file", ["robot.urdf", "model.xml"])
def test_a_free_base_stands_on_a_floor(mujoco, tmp_path, file):
    asset = built("template/oven")
    export_asset(asset, tmp_path, ExportOptions(base="free"))
    spec = mujoco.MjSpec.from_file(str(tmp_path / file))
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[2, 2, 1], pos=[0, 0, -0.005])
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 1000)
    assert np.allclose(data.body("body").xpos, [0, 0, -0.005], atol=0.001)
    assert np.abs(data.qpos[7:]).max() < 0.01
    assert model.body_mass.sum() == pytest.approx(sum(link.inertial.mass for link in asset.links.values()))


def test_usd_core_finds_nothing_wrong(exported, tmp_path):
    export_asset(odd_asset(), tmp_path / "odd")
    export_asset(built("template/oven"), tmp_path / "free", ExportOptions(base="free"))
    assert usd_core_errors(tmp_path / "odd", tmp_path / "free", *map(exported, TEMPLATE_NAMES)) == []


@pytest.mark.parametrize("key", BENCHMARK)
def test_usd_core_finds_nothing_wrong_with_the_benchmark(exported, key):
    assert usd_core_errors(exported(key)) == []


def test_without_usd_the_other_formats_are_written_and_the_check_says_why(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pxr", None)
    asset = built("template/box")
    assert "without USD" in export_asset(asset, tmp_path)[0]
    usd, urdf, mjcf = check_export(asset, tmp_path)
    assert (usd.passed, urdf.passed, mjcf.passed) == (False, True, True)
    assert "without USD" in usd.detail


def test_usd_core_notices_a_missing_texture(exported, tmp_path):
    shutil.copytree(exported("template/box"), tmp_path / "box", ignore=shutil.ignore_patterns("*.png"))
    assert usd_core_errors(tmp_path / "box")


@pytest.mark.parametrize("file", XML_FILES)
def test_odd_names_and_joints_load(mujoco, tmp_path, file):
    asset = odd_asset()
    notes = export_asset(asset, tmp_path / "out", ExportOptions(failed_checks=("attached: -->",)))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert [note.split(":")[0] for note in notes] == ['"../x" is planar', '"CON" is floating']
    assert set(json.loads((tmp_path / "out/robot_prim_map.json").read_text())) == set(asset.links)
    assert all(check.passed for check in check_export(asset, tmp_path / "out"))
    assert mujoco.MjModel.from_xml_path(str(tmp_path / "out" / file)).nv == 3 + 6 + 1 + 1
    for name in (file, "robot.usda"):
        assert "1 of its checks failed" in (tmp_path / "out" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("robot.usda", "physics:upperLimit = 110", "physics:upperLimit = 11", '"lid" has the wrong limits'),
        ("robot.usda", "physics:localPos1 = (0, 0, 0)", "physics:localPos1 = (0, 0.1, 0)", "do not coincide"),
        ("robot.usda", "PhysicsCollisionAPI", "ShadowAPI", "wrong colliders"),
        ("robot.usda", "#usda", "usda", "cannot be read"),
        ("robot.urdf", '<axis xyz="-1 0 0"', '<axis xyz="1 0 0"', '"lid" has the wrong axis'),
        ("model.xml", "meshes/lid", "meshes/lost", "is missing"),
    ],
)
def test_a_damaged_export_fails(exported, tmp_path, file, old, new, said):
    folder = shutil.copytree(exported("template/box"), tmp_path / "box")
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    (failed,) = (check for check in check_export(built("template/box"), folder) if not check.passed)
    assert failed.subject == file.replace("model", "robot")
    assert said in failed.detail


@pytest.mark.parametrize("key", ["guess/rough_wardrobe", "guess/flush_range", "guess/desk_lamp", *BENCHMARK])
def test_a_rebuild_from_the_assembly_gives_the_same_meshes(tmp_path, key):
    export_asset(built(key), tmp_path)
    assembly = Assembly.read(tmp_path / "assembly.json")
    again = build_asset(assembly.as_parts())
    for placed in assembly.parts:
        lines = (tmp_path / placed.visual_mesh).read_text().splitlines()
        stored = np.array([line.split()[1:] for line in lines if line.startswith("v ")], float)
        rebuilt = np.vstack([visual.points for visual in again.links[placed.name].visuals])
        assert np.abs(placed.node_origin + stored * placed.node_scale - rebuilt).max() < 1e-5
        assert "mass" in placed.estimated


def test_a_pedal_lifts_its_lid_which_falls_shut_again(mujoco, exported):
    model = mujoco.MjModel.from_xml_path(str(exported("guess/tapered_bin") / "model.xml"))
    data = mujoco.MjData(model)
    for torque, lid in ((20, 90), (0, 0)):
        data.joint("pedal_joint").qfrc_applied = torque
        mujoco.mj_step(model, data, 1500)
        assert np.degrees(data.joint("lid_joint").qpos[0]) == pytest.approx(lid, abs=3)
