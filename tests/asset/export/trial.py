"""Puts an export through its paces in a simulator, knowing only its files.

It needs nothing of Design Loop, so that `tools/simulators.py` can run it in Newton's own environment:
    python trial.py EXPORT robot.usda|robot.urdf|robot.xml
"""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

STEP = 0.002
PARCEL = 0.03
GAINS = {True: (4000.0, 200.0), False: (300.0, 20.0)}  # by whether the joint slides
# Degrees and millimetres.
LIMITS = {
    "drift_deg": 0.5,
    "drift_mm": 1.0,
    "miss_deg": 1.0,
    "miss_mm": 2.0,
    "pose_mm": 0.1,
    "pose_deg": 0.05,
}


def turned(axis, angle):
    cross = np.cross(np.eye(3), axis)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


class Export:
    def __init__(self, folder):
        self.folder = Path(folder)
        paths = json.loads((self.folder / "robot_prim_map.json").read_text())
        parts = json.loads((self.folder / "assembly.json").read_text())["parts"]
        ids = {name: path.rsplit("/", 1)[1] for name, path in paths.items()}
        self.parts = {ids[part["name"]]: part | {"parent": ids.get(part["parent"])} for part in parts}
        kinds = ("revolute", "continuous", "prismatic")
        self.movers = [key for key, part in self.parts.items() if part["joint_type"] in kinds]
        self.drawers = [
            key
            for key in self.movers
            if self.parts[key]["shape"]["kind"] in ("drawer", "rack")
            and min(self.parts[key]["world_size"]) > 0.05
        ]

    def slides(self, key):
        return self.parts[key]["joint_type"] == "prismatic"

    def limits(self, key):
        return np.array(self.parts[key]["joint"]["limits"]) * (1 if self.slides(key) else np.pi / 180)

    def expected(self, key, values):
        """A link's rotation and position according to assembly.json."""
        part, matrix = self.parts[key], np.eye(3)
        position = np.array(part["node_origin"], float)
        if part["parent"]:
            matrix, above = self.expected(part["parent"], values)
            position = above + matrix @ (position - self.parts[part["parent"]]["node_origin"])
        if key not in self.movers:
            return matrix, position
        axis = np.array(part["joint"]["axis"])
        if self.slides(key):
            return matrix, position + matrix @ axis * values[key]
        return matrix @ turned(axis, values[key]), position


class MuJoCo:
    def __init__(self, export, file, driven):
        import mujoco

        self.mujoco, self.export = mujoco, export
        spec = mujoco.MjSpec.from_file(str(export.folder / file))
        attach = ElementTree.parse(export.folder / file).find("worldbody/attach")
        self.prefix = "" if attach is None else attach.get("prefix")
        if driven:  # Stiff motors need it, and an export leaves the options to its scene.
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        for key in export.movers if driven else []:
            joint = f"{self.prefix}{key}_joint"
            motor = spec.add_actuator(name=key, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            stiffness, damping = GAINS[export.slides(key)]
            motor.set_to_position(kp=stiffness, kv=damping)
        for key in export.drawers if driven else []:
            parcel = spec.worldbody.add_body(
                name=f"{self.prefix}{key}__parcel", pos=export.parts[key]["world_center"]
            )
            parcel.add_freejoint()
            parcel.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[PARCEL / 2] * 3)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)

    def advance(self, targets, steps):
        for key, value in targets.items():
            self.data.actuator(key).ctrl = value
        self.mujoco.mj_step(self.model, self.data, steps)
        self.mujoco.mj_kinematics(self.model, self.data)

    def value(self, key):
        return float(self.data.joint(f"{self.prefix}{key}_joint").qpos[0])

    def pose(self, key):
        body = self.data.body(self.prefix + key)
        return body.xmat.reshape(3, 3).copy(), body.xpos.copy()


class Newton:
    def __init__(self, export, file, driven):
        import newton
        import warp

        builder = newton.ModelBuilder()
        newton.solvers.SolverMuJoCo.register_custom_attributes(builder)
        builder.add_usd(str(export.folder / file))
        builder.add_ground_plane()
        joints = {label.rsplit("/", 1)[-1]: index for index, label in enumerate(builder.joint_label)}
        self.position = {key: builder.joint_q_start[joints[f"{key}_joint"]] for key in export.movers}
        self.freedom = {key: builder.joint_qd_start[joints[f"{key}_joint"]] for key in export.movers}
        for key, index in self.freedom.items() if driven else []:
            builder.joint_target_ke[index], builder.joint_target_kd[index] = GAINS[export.slides(key)]
            builder.joint_target_mode[index] = int(newton.JointTargetMode.POSITION)
        for key in export.drawers if driven else []:
            place = warp.transform(export.parts[key]["world_center"], warp.quat_identity())
            parcel = builder.add_body(xform=place, label=f"{key}__parcel")
            builder.add_shape_box(parcel, hx=PARCEL / 2, hy=PARCEL / 2, hz=PARCEL / 2)
        self.bodies = {label.rsplit("/", 1)[-1]: index for index, label in enumerate(builder.body_label)}
        self.newton, self.model = newton, builder.finalize("cpu")
        self.solver = newton.solvers.SolverMuJoCo(self.model, use_mujoco_cpu=True, enable_multiccd=True)
        self.now, self.then, self.control = self.model.state(), self.model.state(), self.model.control()
        newton.eval_fk(self.model, self.model.joint_q, self.model.joint_qd, self.now)

    def advance(self, targets, steps):
        for key, value in targets.items():
            self.control.joint_target_q.numpy()[self.freedom[key]] = value
        for _ in range(steps):
            self.solver.step(self.now, self.then, self.control, None, STEP)
            self.now, self.then = self.then, self.now

    def value(self, key):
        return float(self.now.joint_q.numpy()[self.position[key]])

    def pose(self, key):
        row = self.now.body_q.numpy()[self.bodies[key]].astype(float)
        sine = np.linalg.norm(row[3:6])
        return turned(row[3:6] / max(sine, 1e-12), 2 * np.arctan2(sine, row[6])), row[:3]


def trial(folder, file):
    """The worst figures over: 3 s at rest, then doors open, the rest to each limit, and all back."""
    export = Export(folder)
    engine = Newton if file.endswith(".usda") else MuJoCo
    result = dict.fromkeys(LIMITS, 0.0) | {"parcels": len(export.drawers), "parcels_lost": []}

    def note(what, slides, amount):
        key = f"{what}_{'mm' if slides else 'deg'}"
        result[key] = max(round(abs(float(amount)) * (1000 if slides else 180 / np.pi), 4), result[key])

    still = engine(export, file, driven=False)
    still.advance({}, round(3 / STEP))
    for key in export.movers:
        note("drift", export.slides(key), still.value(key))
    shut = dict.fromkeys(export.movers, 0.0)
    doors = [key for key in export.movers if export.parts[key]["shape"]["kind"] == "panel"]
    doors += [
        mimic.get("joint")[:-6] for mimic in ElementTree.parse(export.folder / "robot.urdf").iter("mimic")
    ]
    opened = shut | {key: max(export.limits(key), key=abs) for key in doors}
    ends = [
        opened | {key: export.limits(key)[side] for key in export.movers if key not in doors}
        for side in (1, 0)
    ]
    moving, before = engine(export, file, driven=True), shut
    for goal in (opened, *ends, opened, shut):
        for share in (1 - np.cos(np.linspace(0, np.pi, 250))) / 2 if goal != before else []:
            moving.advance({key: before[key] + share * (goal[key] - before[key]) for key in goal}, 4)
        moving.advance(goal, 300)
        before, values = goal, {key: moving.value(key) for key in goal}
        for key in goal:
            note("miss", export.slides(key), values[key] - goal[key])
        for key in export.parts:
            (matrix, position), (wanted, place) = moving.pose(key), export.expected(key, values)
            note("pose", True, np.linalg.norm(position - place))
            note("pose", False, np.linalg.norm(matrix - wanted) / np.sqrt(2))
        for key in export.drawers:
            offset = moving.pose(f"{key}__parcel")[1] - moving.pose(key)[1]
            # One that fell through would be swept along by the back wall, so it must stay near the middle.
            offset -= np.subtract(export.parts[key]["world_center"], export.parts[key]["node_origin"])
            if (np.abs(offset) > np.array(export.parts[key]["world_size"]) * [0.25, 0.25, 0.5]).any():
                result["parcels_lost"] = sorted({*result["parcels_lost"], key})
    result["passed"] = not result["parcels_lost"] and all(result[key] <= most for key, most in LIMITS.items())
    return result


if __name__ == "__main__":
    outcome = trial(*sys.argv[1:])
    print(json.dumps(outcome))
    sys.exit(not outcome["passed"])
