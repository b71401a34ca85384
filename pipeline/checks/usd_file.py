"""Any USD file, as the file itself tells it. Needs pxr.

Static validators pass a door that is hinged through its middle, so its joints are swept too.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Tf, Usd, UsdGeom, UsdPhysics, UsdUtils

from ...schemas.assembly import Assembly
from ...schemas.base import read_json
from ...schemas.checks import Check
from ...schemas.errors import InputError
from ...schemas.parts import MAX_PARTS, MIN_SIZE, Joint, Part, Parts
from ..parts.boxes import Array, X, apply, extent, listed, meets, rigid, span, turn, unit
from ..parts.convex import Convex, spans
from ..parts.kinematics import motions
from .joints import Body, check_mechanism
from .results import result
from .usd_colliders import colliders_of

_TOLERANCE = 1e-3


class UsdFile:
    def __init__(self, path: Path) -> None:
        try:
            self.stage = Usd.Stage.Open(str(path))
        except Tf.ErrorException:
            raise InputError(f"{path.name} is not a USD file that can be read.") from None
        self.path, self.faults = path, list[str]()
        self.prims = list(self.stage.Traverse(Usd.TraverseInstanceProxies()))
        upright = turn(X, 90 * (UsdGeom.GetStageUpAxis(self.stage) == "Y"))
        self.metres = UsdGeom.GetStageMetersPerUnit(self.stage)
        self._to_world = rigid(upright * self.metres)
        self.joint_types: dict[str, str] = {}
        """By each body's name, once checked."""

    def check(self) -> list[Check]:
        checks = [check for prim in self.prims if prim.IsA(UsdGeom.Mesh) for check in _numbers(prim)]
        self.faults = [f"{name} is missing" for name in UsdUtils.ComputeAllDependencies(str(self.path))[2]]
        if joints := [prim for prim in self.prims if prim.IsA(UsdPhysics.Joint)]:
            try:
                checks += self._sweep(joints)
            except InputError as error:
                checks.append(result(4, "joints_swept", self.path.name, 0, str(error), effect="warning"))
        fault = f"{self.path.name}: {'; '.join(self.faults[:5])}." if self.faults else None
        return [*checks, result(4, "export_reopens", self.path.name, len(self.faults), fault)]

    def _world(self, prim: Any) -> Array:
        matrix = UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.EarliestTime())
        return self._to_world @ np.array(matrix).T

    def _sweep(self, joints: list[Any]) -> list[Check]:
        ends = {joint: [self._body(joint, side) for side in "01"] for joint in joints}
        rigid_bodies = [prim for prim in self.prims if prim.HasAPI(UsdPhysics.RigidBodyAPI)]
        bodies = list(
            dict.fromkeys(filter(None, [*(end for pair in ends.values() for end in pair), *rigid_bodies]))
        )
        if not 0 < len(bodies) <= MAX_PARTS:
            raise InputError(f"The joints were not swept: that takes from 1 to {MAX_PARTS} bodies.")
        names = {body: body.GetName() for body in bodies}
        if len(set(names.values())) < len(bodies):
            names = {body: str(body.GetPath())[-255:] for body in bodies}
        solids: dict[Any, list[Convex]] = {body: [] for body in bodies}
        for prim in self.prims:
            if prim.HasAPI(UsdPhysics.CollisionAPI) and prim.GetAttribute("physics:collisionEnabled").Get():
                owner = prim
                while owner and owner not in solids:
                    owner = owner.GetParent()
                if owner:
                    solids[owner] += colliders_of(prim, self._world(prim))
        if bare := [names[body] for body in bodies if not solids[body]]:
            raise InputError(f'The joints were not swept: "{bare[0]}" has no collider.')
        described = self._described()
        parts = {body: described.get(str(body.GetPath())) or _boxed(solids[body]) for body in bodies}
        hung = {child for parent, child in ends.values() if parent}
        root = max(bodies, key=lambda body: (body not in hung, np.prod(parts[body]["world_size"])))
        for body in bodies:
            loose = {"parent": names[root], "joint_type": "floating"}
            parts[body] |= {"name": names[body], "joint": None} | (
                loose if body != root else {"parent": None}
            )
        reached = [root]
        for parent in reached:
            for joint, pair in ends.items():
                if parent in pair and (child := pair[pair[0] == parent]) and child not in reached:
                    parts[child] |= {"parent": names[parent]} | self._joint(joint, forward=pair[0] == parent)
                    reached.append(child)
        title = (self.stage.GetDefaultPrim() or root).GetName()
        whole = Parts.parse(
            {"object": title, "parts": list(parts.values())}, source="The joints were not swept"
        )
        self.joint_types = {part.name: part.joint_type for part in whole.parts}
        colliders = {names[body]: solids[body] for body in bodies}
        found = {}
        for name, motion in motions(whole).items():
            # The file does not say which parts sit in sockets, or which colliders stand for one mesh.
            own, host = (span(spans(colliders[one])) for one in (name, motion.parent or name))
            found[name] = Body(
                whole.named(name),
                motion,
                colliders[name],
                [name, *[motion.parent or name] * meets(own, host)],
            )
        return check_mechanism(whole, found)

    def _body(self, joint: Any, side: str) -> Any:
        """None for the world."""
        for target in joint.GetRelationship(f"physics:body{side}").GetTargets():
            if not (prim := self.stage.GetPrimAtPath(target)):
                self.faults.append(f"{joint.GetName()} joins {target}, which does not exist")
                return None
            body = prim
            while body and not body.HasAPI(UsdPhysics.RigidBodyAPI):
                body = body.GetParent()
            static = any(one.HasAPI(UsdPhysics.CollisionAPI) for one in Usd.PrimRange(prim))
            holds_bodies = any(one.HasAPI(UsdPhysics.RigidBodyAPI) for one in Usd.PrimRange(prim))
            return body or (prim if static and not holds_bodies else None)
        return None

    def _joint(self, prim: Any, *, forward: bool) -> dict[str, Any]:
        turns, slides = prim.IsA(UsdPhysics.RevoluteJoint), prim.IsA(UsdPhysics.PrismaticJoint)
        if not (turns or slides):
            return {"joint_type": "fixed" if prim.IsA(UsdPhysics.FixedJoint) else "floating"}
        index, frames = "XYZ".index(prim.GetAttribute("physics:axis").Get()), []
        for side in "01":
            target = self.stage.GetPrimAtPath(prim.GetRelationship(f"physics:body{side}").GetTargets()[0])
            turned = np.array(Gf.Matrix3d(Gf.Quatd(prim.GetAttribute(f"physics:localRot{side}").Get()))).T
            world = self._world(target)
            axes = unit(world[:3, :3].T).T @ turned
            frames.append((apply(world, prim.GetAttribute(f"physics:localPos{side}").Get()), axes))
        (pivot, axes), (other, other_axes) = frames
        axis, across, shift = axes[:, index], other_axes[:, index - 1], other - pivot
        # A file may be saved with its joints anywhere in their ranges.
        now = (
            shift @ axis
            if slides
            else np.degrees(np.arctan2(-across @ axes[:, index - 2], across @ axes[:, index - 1]))
        )
        apart = np.linalg.norm(shift - axis * now * slides)
        if apart > _TOLERANCE or axis @ other_axes[:, index] < 1 - _TOLERANCE:
            self.faults.append(f"the two frames of {prim.GetName()} do not coincide, so it would snap")
        low, high = (prim.GetAttribute(f"physics:{end}Limit").Get() for end in ("lower", "upper"))
        if low > high:
            self.faults.append(f"the lower limit of {prim.GetName()} is above its upper limit")
        limited = bool(np.isfinite([low, high]).all() and low <= high)
        if low == high:
            return {"joint_type": "fixed"}
        limits = (
            listed(np.array([low, high]) * (self.metres if slides else 1) - round(now, 5))
            if limited
            else None
        )
        joint = Joint(axis=listed(axis * (1 if forward else -1)), pivot=listed(pivot), limits=limits)
        return {
            "joint_type": "prismatic" if slides else "revolute" if limited else "continuous",
            "joint": joint,
        }

    def _described(self) -> dict[str, dict[str, Any]]:
        """By prim path, what our own export says that each part is. Joints and colliders never come from it."""
        with suppress(InputError, KeyError, TypeError):
            paths = read_json(self.path.with_name("robot_prim_map.json"))
            parts = Assembly.read(self.path.with_name("assembly.json")).parts
            return {paths[part.name]: part.model_dump(include=set(Part.model_fields)) for part in parts}
        return {}


def _boxed(solids: list[Convex]) -> dict[str, Any]:
    """A body's main box, without its small fittings."""
    boxes = spans(solids)
    faces = np.sort(boxes[:, 1] - boxes[:, 0], axis=1)[:, 1:].prod(1)
    box = span(boxes[faces >= 0.2 * faces.max()])
    return {"world_size": listed(np.maximum(extent(box), MIN_SIZE)), "world_center": listed(box.mean(0))}


def _numbers(prim: Any) -> list[Check]:
    """Blender's importer would quietly mend these."""
    points = np.array(UsdGeom.Mesh(prim).GetPointsAttr().Get(Usd.TimeCode.EarliestTime()) or []).reshape(
        -1, 3
    )
    wrong = int((~np.isfinite(points)).any(1).sum())
    fault = f"{prim.GetPath()} has {wrong:,} points whose coordinates are not numbers."
    return [result(1, "finite_vertices", prim.GetName(), wrong, fault)] if wrong else []
