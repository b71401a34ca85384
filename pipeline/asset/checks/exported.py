"""Whether the exported files, read back, hold the asset. Needs pxr, as the export does."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from ....schemas.base import short_folder
from ....schemas.checks import Check
from ...geometry.arrays import Array
from ...geometry.transforms import Z, apply
from ..assembly.model import Asset, RigidLink
from ..export.package import NO_USD, has_usd
from .joints import fitness

_TOLERANCE = 1e-4


class _Body(NamedTuple):
    """What a file says of one link, in world space at rest and in SI units."""

    origin: Array
    mass: float
    colliders: int
    axis: Array | None = None
    limits: Array | None = None


def check_export(asset: Asset, folder: Path) -> list[Check]:
    """One check for each format. Its value is the number of differences."""
    readers: dict[str, Callable[[Path], dict[str, _Body]]] = {
        "robot.usda": _read_usd,
        "robot.urdf": _read_urdf,
        "robot.xml": _read_mjcf,
    }
    checks = []
    for file, read in readers.items():
        try:
            bodies = read(folder / file)
            faults = [fault for link in asset.links.values() for fault in _compare(link, bodies.get(link.id))]
        except (OSError, ValueError, KeyError, TypeError, ElementTree.ParseError) as error:
            faults = [f"it cannot be read: {error}"]
        checks.append(
            fitness(
                "export_reopens", file, len(faults), f"{file}: {'; '.join(faults[:5])}." if faults else None
            )
        )
    return checks


def _compare(link: RigidLink, found: _Body | None) -> list[str]:
    if found is None:
        return [f'"{link.part.name}" is missing']
    joint = link.motion
    limits = joint.si_limits if joint.type in ("revolute", "prismatic") else None
    wanted = _Body(
        link.origin, link.inertial.mass, len(link.colliders), joint.axis if joint.moves else None, limits
    )
    return [
        f'"{link.part.name}" has the wrong {field}'
        for field, ours, theirs in zip(_Body._fields, wanted, found, strict=True)
        if ours is not None and (theirs is None or not np.allclose(ours, theirs, rtol=1e-5, atol=_TOLERANCE))
    ]


def _read_usd(path: Path) -> dict[str, _Body]:
    if not has_usd():
        raise ValueError(NO_USD)
    from pxr import Gf, Sdf, Tf, Usd, UsdGeom, UsdPhysics

    try:
        stage = Usd.Stage.Open(str(short_folder(path.parent) / path.name))
    except Tf.ErrorException:
        raise ValueError("it is not a USD file") from None
    if UsdGeom.GetStageUpAxis(stage) != "Z" or UsdGeom.GetStageMetersPerUnit(stage) != 1:
        raise ValueError("it is not Z up and in metres")
    prims = list(stage.Traverse())
    if sum(prim.HasAPI(UsdPhysics.ArticulationRootAPI) for prim in prims) != 1:
        raise ValueError("it needs exactly one articulation root")
    for prim in prims:
        if prim.IsA(UsdGeom.Mesh) and not UsdGeom.Mesh(prim).GetPointsAttr().Get():
            raise ValueError(f"{prim.GetPath()} has no points")
        for file in (a.Get() for a in prim.GetAttributes() if a.GetTypeName() == Sdf.ValueTypeNames.Asset):
            if not file.resolvedPath:
                raise ValueError(f"{file.path} is missing")

    def world(prim: Any) -> Array:
        return np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.Default())).T

    bodies = {
        prim.GetName(): _Body(
            world(prim)[:3, 3],
            UsdPhysics.MassAPI(prim).GetMassAttr().Get(),
            sum(child.HasAPI(UsdPhysics.CollisionAPI) for child in prim.GetChildren()),
        )
        for prim in prims
        if prim.HasAPI(UsdPhysics.RigidBodyAPI)
    }
    for prim in prims:
        if not (prim.IsA(UsdPhysics.RevoluteJoint) or prim.IsA(UsdPhysics.PrismaticJoint)):
            continue
        ends = []
        for side in "01":
            (target,) = prim.GetRelationship(f"physics:body{side}").GetTargets()
            frame = world(stage.GetPrimAtPath(target))
            turned = Gf.Rotation(Gf.Quatd(prim.GetAttribute(f"physics:localRot{side}").Get()))
            axis = frame[:3, :3] @ np.array(turned.TransformDir(Gf.Vec3d(*Z)))
            ends.append([apply(frame, prim.GetAttribute(f"physics:localPos{side}").Get()), axis])
        if (
            not np.allclose(ends[0], ends[1], atol=_TOLERANCE)
            or prim.GetAttribute("physics:axis").Get() != "Z"
        ):
            raise ValueError(f"the two frames of {prim.GetName()} do not coincide")
        limits = np.array([prim.GetAttribute(f"physics:{end}Limit").Get() for end in ("lower", "upper")])
        limits = np.radians(limits) if prim.IsA(UsdPhysics.RevoluteJoint) else limits
        bodies[target.name] = bodies[target.name]._replace(axis=axis, limits=limits)
    return bodies


def _values(element: Any, path: str, *keys: str) -> Any:
    found = element.find(path)
    if found is None or any(key not in found.attrib for key in keys):
        return None
    return np.array(" ".join(found.get(key) for key in keys).split(), float)


def _parsed(path: Path, key: str) -> Any:
    root = ElementTree.parse(path).getroot()
    for element in root.iterfind(f".//*[@{key}]"):
        if not (path.parent / element.attrib[key]).is_file():
            raise ValueError(f"{element.attrib[key]} is missing")
    return root


def _read_urdf(path: Path) -> dict[str, _Body]:
    robot = _parsed(path, "filename")
    joints = {
        child.get("link"): joint for joint in robot.iterfind("joint") for child in joint.iterfind("child")
    }

    def origin(name: str) -> Array:
        joint = joints.get(name)
        return (
            np.zeros(3)
            if joint is None
            else origin(joint.find("parent").get("link")) + _values(joint, "origin", "xyz")
        )

    bodies = {}
    for link in robot.iterfind("link"):
        name = link.get("name")
        joint = joints.get(name, ElementTree.Element("joint"))
        motion = _values(joint, "axis", "xyz"), _values(joint, "limit", "lower", "upper")
        bodies[name] = _Body(
            origin(name), _values(link, "inertial/mass", "value"), len(link.findall("collision")), *motion
        )
    return bodies


def _read_mjcf(path: Path) -> dict[str, _Body]:
    bodies = {}
    model = _parsed(path, "file")
    for reference in ("asset/model", "include"):
        if (element := model.find(reference)) is not None:
            model = _parsed(path.parent / element.get("file"), "file")
    pending = [(body, np.zeros(3)) for body in model.iterfind("worldbody/body")]
    for body, above in pending:
        origin = above + _values(body, ".", "pos")
        colliders = sum(geom.get("contype") != "0" for geom in body.iterfind("geom"))
        motion = _values(body, "joint", "axis"), _values(body, "joint", "range")
        bodies[body.get("name")] = _Body(origin, _values(body, "inertial", "mass"), colliders, *motion)
        pending += [(child, origin) for child in body.iterfind("body")]
    return bodies
