"""Any USD file, as the file itself tells it. Needs pxr.

Static validators pass a door that is hinged through its middle, so its joints are swept too.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Tf, Usd, UsdGeom, UsdPhysics, UsdUtils

from ....schemas.assembly import Assembly
from ....schemas.base import read_json, short_folder
from ....schemas.checks import Check
from ....schemas.errors import InputError
from ....schemas.naming import Category
from ....schemas.parts import MAX_PARTS, MIN_SIZE, Joint, Part, Parts
from ...checks.results import FITNESS, VALIDITY, assumption, result
from ...geometry.arrays import Array, listed
from ...geometry.boxes import aabb, extent, grown, overlaps
from ...geometry.convex import Convex, aabbs
from ...geometry.transforms import X, apply, euler, nearest_upright, rigid, rotation_about, unit
from ..parts.kinematics import motions
from .joints import Body, check_mechanism
from .usd_colliders import colliders_of

_TOLERANCE = 1e-3
_SOCKET = 0.025  # the most room that is left around a part that turns in another
_UNSWEPT = "The joints were not swept"
_MAIN_COLLIDER = 0.2  # of the largest collider's face: smaller ones are fittings


class UsdFile:
    def __init__(self, path: Path) -> None:
        path = short_folder(path.parent) / path.name
        try:
            self.stage = Usd.Stage.Open(str(path))
        except Tf.ErrorException:
            raise InputError(f"{path.name} is not a USD file that can be read.") from None
        self.path, self.faults = path, list[str]()
        self.prims = list(self.stage.Traverse(Usd.TraverseInstanceProxies()))
        upright = rotation_about(X, 90 if UsdGeom.GetStageUpAxis(self.stage) == "Y" else 0)
        self.metres = UsdGeom.GetStageMetersPerUnit(self.stage)
        self._to_world = rigid(upright * self.metres)
        self.parts: dict[str, Part] = {}
        """By each body's name, once checked."""
        self._by_name: list[str] = []
        """The parts whose roles had to be inferred from their names."""

    @property
    def shapes(self) -> set[str]:
        """The names of the spheres, capsules and such, which have no vertices of their own."""
        return {
            prim.GetName() for prim in self.prims if prim.IsA(UsdGeom.Gprim) and not prim.IsA(UsdGeom.Mesh)
        }

    def check(self) -> list[Check]:
        checks = [check for prim in self.prims if prim.IsA(UsdGeom.Mesh) for check in _numbers(prim)]
        self.faults = [f"{name} is missing" for name in UsdUtils.ComputeAllDependencies(str(self.path))[2]]
        if joints := [prim for prim in self.prims if prim.IsA(UsdPhysics.Joint)]:
            try:
                checks += self._sweep(joints)
            except InputError as error:
                checks.append(
                    result(FITNESS, "joints_swept", self.path.name, 0, str(error), effect="warning")
                )
        fault = f"{self.path.name}: {'; '.join(self.faults[:5])}." if self.faults else None
        return [*checks, result(FITNESS, "export_reopens", self.path.name, len(self.faults), fault)]

    def _world(self, prim: Any) -> Array:
        matrix = UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.EarliestTime())
        return self._to_world @ np.array(matrix).T

    def _sweep(self, joints: list[Any]) -> list[Check]:
        ends = {joint: [self._body(joint, side) for side in "01"] for joint in joints}
        loose = [prim for prim in self.prims if prim.HasAPI(UsdPhysics.RigidBodyAPI)]
        solids = self._colliders([*(end for pair in ends.values() for end in pair if end), *loose])
        whole, bodies = self._parts(ends, solids)
        self.parts = {body.GetName(): whole.named(name) for name, body in bodies.items()}
        found = {}
        for name, motion in motions(whole).items():
            # The file does not say which parts sit in sockets, or which colliders stand for one mesh.
            host = motion.parent or name
            own, hosts = (aabb(aabbs(solids[bodies[one]])) for one in (name, host))
            socketed = overlaps(grown(own, _SOCKET if motion.moves else 0), hosts)
            found[name] = Body(
                whole.named(name), motion, solids[bodies[name]], [name, host] if socketed else [name]
            )
        return [*check_mechanism(whole, found), *self._assumptions(whole)]

    def _assumptions(self, whole: Parts) -> list[Check]:
        """A role decides whether a moving body must open as a door or a drawer does."""
        moving = [part for part in map(whole.named, self._by_name) if part.joint_type != "fixed"]
        roles = [f'"{part.name}": {part.role}' for part in moving if part.role != "other"]
        detail = f"These bodies are checked as what their names say they are. {'; '.join(roles)}."
        return [assumption(FITNESS, "roles", self.path.name, detail)] if roles else []

    def _colliders(self, bodies: list[Any]) -> dict[Any, list[Convex]]:
        solids: dict[Any, list[Convex]] = {body: [] for body in bodies}
        if not 0 < len(solids) <= MAX_PARTS:
            raise InputError(f"{_UNSWEPT}: that takes from 1 to {MAX_PARTS} bodies.")
        seen = set()
        for prim in self.prims:
            owner = prim
            while owner and owner not in solids:
                owner = owner.GetParent()
            if owner and prim.IsA(UsdGeom.Gprim):
                seen.add(owner)
                if (
                    prim.HasAPI(UsdPhysics.CollisionAPI)
                    and prim.GetAttribute("physics:collisionEnabled").Get()
                ):
                    solids[owner] += colliders_of(prim, self._world(prim))
        if bare := [body for body in solids if not solids[body]]:
            self.faults += [f"{body.GetName()} has no collider" for body in bare if body in seen]
            raise InputError(f'{_UNSWEPT}: "{bare[0].GetName()}" has no collider.')
        return solids

    def _parts(
        self, ends: dict[Any, list[Any]], solids: dict[Any, list[Convex]]
    ) -> tuple[Parts, dict[str, Any]]:
        """The bodies as a tree of parts, and each part's prim. A body that no joint holds is floating."""
        category, described = self._described()
        short = len({body.GetName() for body in solids}) == len(solids)
        parts: dict[Any, dict[str, Any]] = {}
        for body in solids:
            path = str(body.GetPath())
            guessed = {"name": (body.GetName() if short else path)[-255:]} | _boxed(solids[body])
            parts[body] = described.get(path, guessed) | {"joint": None, "joint_type": "floating"}
        hung = {child for parent, child in ends.values() if parent}
        root = max(parts, key=lambda body: (body not in hung, np.prod(parts[body]["world_size"])))
        for body, part in parts.items():
            part |= (
                {"parent": None, "joint_type": "fixed"} if body == root else {"parent": parts[root]["name"]}
            )
        reached = [root]
        for parent in reached:
            for joint, pair in ends.items():
                if parent in pair and (child := pair[pair[0] == parent]) and child not in reached:
                    parts[child] |= {"parent": parts[parent]["name"]} | self._joint(
                        joint, forward=pair[0] == parent
                    )
                    reached.append(child)
        title = (self.stage.GetDefaultPrim() or root).GetName()
        whole = Parts.parse(
            {"object": title, "category": category, "parts": list(parts.values())}, source=_UNSWEPT
        )
        self._by_name = [part["name"] for part in parts.values() if not part.get("role")]
        return whole, {part["name"]: body for body, part in parts.items()}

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

    def _described(self) -> tuple[Category | None, dict[str, dict[str, Any]]]:
        """What the product is, and by prim path each part, if we exported it. Never joints or colliders."""
        with suppress(InputError, KeyError, TypeError):
            paths = read_json(self.path.with_name("robot_prim_map.json"))
            assembly = Assembly.read(self.path.with_name("assembly.json"))
            fields = set(Part.model_fields)
            return assembly.category, {paths[p.name]: p.model_dump(include=fields) for p in assembly.parts}
        return None, {}


def _boxed(solids: list[Convex]) -> dict[str, Any]:
    """A body's main box, without its small fittings, turned as its largest collider is."""
    boxes = aabbs(solids)
    faces = np.sort(boxes[:, 1] - boxes[:, 0], axis=1)[:, 1:].prod(1)
    frame = solids[int(np.argmax(faces))].frame
    axes = np.eye(3) if frame is None else frame[:3, :3]
    # Of the 24 ways to name that box's axes, the one nearest the world's keeps the front in front.
    axes = nearest_upright(axes)
    main = [
        solid.points
        for solid, face in zip(solids, faces, strict=True)
        if face >= _MAIN_COLLIDER * faces.max()
    ]
    box = aabb(np.vstack(main) @ axes)
    size, center = np.maximum(extent(box), MIN_SIZE), axes @ box.mean(0)
    return {"world_size": listed(size), "world_center": listed(center), "euler_deg": listed(euler(axes))}


def _numbers(prim: Any) -> list[Check]:
    """Blender's importer would quietly mend these."""
    points = np.array(UsdGeom.Mesh(prim).GetPointsAttr().Get(Usd.TimeCode.EarliestTime()) or []).reshape(
        -1, 3
    )
    wrong = int((~np.isfinite(points)).any(1).sum())
    fault = f"{prim.GetPath()} has {wrong:,} points whose coordinates are not numbers."
    return [result(VALIDITY, "finite_vertices", prim.GetName(), wrong, fault)] if wrong else []
