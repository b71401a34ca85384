"""Exports in other people's scenes: included or attached in MuJoCo, and loaded in PyBullet."""

import numpy as np
import pytest
from asset.objects import built, cupboard, part, tree
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.export.options import ExportOptions
from design_loop.pipeline.asset.export.package import export_asset
from design_loop.pipeline.asset.parts.edits import scaled_to_height

mujoco = pytest.importorskip("mujoco")

# Its two links overlap, so they would collide if parents and children did.
ARM = """<worldbody><body pos="5 0 1"><joint name="shoulder" range="-{0} {0}"/><geom size="0.2"/>
<body euler="0 0 {0}"><joint name="elbow"/><geom size="0.2" pos="0.1 0 0"/></body></body></worldbody>"""
HOSTS = {
    "degrees": ARM.format(90),
    "radians": '<compiler angle="radian" autolimits="true"/><option timestep="0.001"/>' + ARM.format(1.5),
    "folders and defaults": '<compiler meshdir="parts" texturedir="skins" conflict="error"/>'
    '<default><joint armature="9"/><geom margin="0.1"/><mesh scale="9 9 9"/></default>' + ARM.format(90),
}


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """Two that differ, with the same object and part names."""
    root = tmp_path_factory.mktemp("exports")
    export_asset(built("template/box"), root / "small")
    parts = built("template/box").parts.model_copy(deep=True)
    parts.named("lid").joint.limits = [0, 100]
    export_asset(build_asset(scaled_to_height(parts, 0.7)), root / "large")
    return root


def load(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"<mujoco>{text}</mujoco>")
    return mujoco.MjModel.from_xml_path(str(path))


def lid_ranges(model):
    joints = [model.joint(index) for index in range(model.njnt)]
    return [round(np.degrees(joint.range[1])) for joint in joints if joint.name.endswith("lid_joint")]


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("folder", [".", "scenes", "small"])
def test_including_exports_changes_neither_the_host_nor_them(exports, host, folder, capfd):
    path = exports / folder / "scene.xml"
    up = "" if folder == "." else "../"
    alone = load(path, HOSTS[host])
    includes = f'<include file="{up}small/robot.xml"/><include file="{up}large/robot.xml"/>'
    both = load(path, HOSTS[host] + includes)
    assert both.opt == alone.opt and "WARNING" not in "".join(capfd.readouterr())
    for field in ("jnt_range", "body_quat", "body_mass", "dof_armature", "geom_margin"):
        assert np.array_equal(getattr(both, field)[: len(getattr(alone, field))], getattr(alone, field))
    mujoco.mj_forward(both, data := mujoco.MjData(both))
    assert not any(contact.geom1 < alone.ngeom for contact in data.contact)
    assert lid_ranges(both) == [110, 100]
    assert not both.dof_armature[alone.nv :].any()
    apart = [mujoco.MjModel.from_xml_path(str(exports / name / "model.xml")) for name in ("small", "large")]
    assert np.array_equal(both.mesh_vert, np.vstack([model.mesh_vert for model in apart]))


def test_copies_of_one_export_can_be_attached(exports):
    asset = '<asset><model name="box" file="small/robot.xml"/></asset>'
    copies = "".join(f'<frame pos="{x} 0 0"><attach model="box" prefix="{x}_"/></frame>' for x in (1, 2))
    assert lid_ranges(load(exports / "copies.xml", f"{asset}<worldbody>{copies}</worldbody>")) == [110, 110]
    scene = mujoco.MjSpec()
    for prefix in ("left_", "right_"):
        child = mujoco.MjSpec.from_file(str(exports / "small/model.xml"))
        scene.attach(child, prefix=prefix, frame=scene.worldbody.add_frame())
    assert scene.compile().joint("right_lid_joint").range[1] == pytest.approx(np.radians(110))


def test_an_included_door_still_hits_its_own_free_body(tmp_path):
    inward = {"axis": [0, 0, 1], "pivot": [-0.25, -0.201, 0.3], "limits": [0, 90]}
    export_asset(build_asset(cupboard(joint=inward, locked=True)), tmp_path, ExportOptions(base="free"))
    model = load(tmp_path / "scene.xml", '<option gravity="0 0 0"/><include file="robot.xml"/>')
    data = mujoco.MjData(model)
    data.qfrc_applied[-1] = 2
    mujoco.mj_step(model, data, 500)
    assert 0 < np.degrees(data.qpos[-1]) < 30


@pytest.fixture
def bullet():
    pybullet = pytest.importorskip("pybullet")
    pybullet.connect(pybullet.DIRECT)
    pybullet.setGravity(0, 0, -9.81)
    yield pybullet
    pybullet.disconnect()


@pytest.mark.parametrize(
    ("base", "file", "falls"),
    [("fixed", "robot.urdf", False), ("fixed", "robot_pybullet.urdf", False), ("free", "robot_pybullet.urdf", True)],
)  # fmt: skip
def test_pybullet_holds_a_fixed_base_and_drops_a_free_one(bullet, tmp_path, base, file, falls):
    export_asset(built("template/box"), tmp_path, ExportOptions(base=base))
    body = bullet.loadURDF(str(tmp_path / file), [0, 0, 1])
    lid = bullet.getNumJoints(body) - 1
    start = bullet.getLinkState(body, lid)[0][2]
    for _ in range(120):
        bullet.stepSimulation()
    assert start - bullet.getLinkState(body, lid)[0][2] == pytest.approx(1.2 * falls, abs=0.05)


def test_in_pybullet_a_loose_part_falls_onto_its_parent(bullet, tmp_path):
    table = part("body", [0.5, 0.5, 0.1], [0, 0, 0.05], shape={"kind": "box"})
    asset = build_asset(tree("table", table, part("block", [0.1] * 3, [0, 0, 0.4], "floating")), settle=False)
    export_asset(asset, tmp_path)
    flags = bullet.URDF_USE_SELF_COLLISION | bullet.URDF_USE_INERTIA_FROM_FILE
    body = bullet.loadURDF(str(tmp_path / "robot_pybullet.urdf"), flags=flags)
    joints = range(bullet.getNumJoints(body))
    bullet.setJointMotorControlArray(body, joints, bullet.VELOCITY_CONTROL, forces=[0] * len(joints))
    for _ in range(240):
        bullet.stepSimulation()
    assert bullet.getLinkState(body, joints[-1])[0][2] == pytest.approx(0.15, abs=0.01)
