"""USD with UsdPhysics. On the bpy module, call `bpy.utils.expose_bundled_modules()` before importing this."""

import datetime
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Kind, Sdf, Usd, UsdGeom, UsdPhysics

from ...geometry.arrays import Array
from ...geometry.boxes import extent
from ...geometry.transforms import aim
from ..assembly.model import Asset, RigidLink
from .mjcf import FIRM_FRICTION, STIFF
from .options import ExportOptions
from .usd_geometry import GEOMETRY_FILE, add_geometry, add_looks, label, quat

# By category, SimReady's class and Wikidata's item.
_CATEGORIES: dict[str | None, tuple[str, str]] = {
    "microwave": ("appliance", "Q127956"),
    "dishwasher": ("appliance", "Q186263"),
    "refrigerator": ("appliance", "Q37828"),
    "oven": ("appliance", "Q36539"),
    "washing_machine": ("appliance", "Q124441"),
    "laptop": ("electronics", "Q3962"),
    "cabinet": ("furniture", "Q14745"),
    "wood_furniture": ("furniture", "Q14745"),
    "box": ("container", "Q188075"),
}
_PHYSICAL_OBJECT = ("prop", "Q223557")


def write_usd(asset: Asset, path: Path, options: ExportOptions) -> None:
    """The file must not exist yet."""
    geometry_path = path.parent / GEOMETRY_FILE
    geometry_path.parent.mkdir(parents=True, exist_ok=True)
    stage, geometry = (Usd.Stage.CreateNew(str(file)) for file in (path, geometry_path))
    for one in (stage, geometry):
        UsdGeom.SetStageUpAxis(one, UsdGeom.Tokens.z)
        UsdGeom.SetStageMetersPerUnit(one, 1.0)
        UsdPhysics.SetStageKilogramsPerUnit(one, 1.0)
        one.SetDefaultPrim(UsdGeom.Xform.Define(one, f"/{asset.id}").GetPrim())
    root = stage.GetDefaultPrim()
    _describe(root, asset, options)
    UsdPhysics.ArticulationRootAPI.Apply(root)
    looks, paths = add_looks(root, asset), asset.prim_paths
    joints = UsdGeom.Scope.Define(stage, root.GetPath().AppendChild("Joints")).GetPath()
    for name, link in asset.links.items():
        add_geometry(_add_body(stage, paths[name], link), geometry, link, looks)
        if link is asset.root:
            if options.base == "fixed":
                anchor = UsdPhysics.FixedJoint.Define(stage, joints.AppendChild(link.joint_id))
                anchor.CreateBody1Rel().SetTargets([paths[name]])
        elif link.motion.type != "floating":
            joint = _add_joint(stage, joints.AppendChild(link.joint_id), link, asset.parent(link))
            joint.CreateBody0Rel().SetTargets([paths[str(link.motion.parent)]])
            joint.CreateBody1Rel().SetTargets([paths[name]])
    for lid, (pedal, ratio) in asset.linkages.items():
        _add_linkage(
            stage.GetPrimAtPath(joints.AppendChild(lid.joint_id)), joints.AppendChild(pedal.joint_id), ratio
        )
    geometry.GetRootLayer().Save()
    stage.GetRootLayer().Save()


def _vec(values: Array) -> Any:
    return Gf.Vec3f(*values.tolist())


def _describe(root: Any, asset: Asset, options: ExportOptions) -> None:
    title = asset.parts.object
    category, qcode = _CATEGORIES.get(asset.parts.category, _PHYSICAL_OBJECT)
    Usd.ModelAPI(root).SetKind(Kind.Tokens.component)
    label(root, "class", title)
    forward = root.CreateAttribute(
        "simready:assetFrame:forwardDirection", Sdf.ValueTypeNames.Vector3f, True, Sdf.VariabilityUniform
    )
    forward.Set(Gf.Vec3f(0, -1, 0))
    layer = root.GetStage().GetRootLayer()
    layer.customLayerData = {
        "SimReady_Metadata": {
            "author": "Design Loop",
            "asset_name": title,
            "asset_type": "prop",
            "asset_license": "Unspecified",
            "category": category,
            "source_file": "parts.json",
            "usd_date_generated": datetime.date.today().isoformat(),
            "qcode": qcode,
            "rigid_body_count": len(asset.links),
            "asset_extents": _vec(extent(asset.bounds)),
            "mass": sum(link.inertial.mass for link in asset.links.values()),
        }
    }
    if options.warning:
        layer.documentation = options.warning


def _add_body(stage: Any, path: str, link: RigidLink) -> Any:
    body = UsdGeom.Xform.Define(stage, path)
    body.AddTranslateOp().Set(Gf.Vec3d(*link.origin.tolist()))
    prim = body.GetPrim()
    UsdPhysics.RigidBodyAPI.Apply(prim)
    mass = UsdPhysics.MassAPI.Apply(prim)
    mass.CreateMassAttr(link.inertial.mass)
    mass.CreateCenterOfMassAttr(_vec(link.inertial.center - link.origin))
    mass.CreateDiagonalInertiaAttr(_vec(link.inertial.moments))
    mass.CreatePrincipalAxesAttr(quat(link.inertial.axes))
    return prim


def _add_joint(stage: Any, path: Any, link: RigidLink, parent: RigidLink) -> Any:
    motion = link.motion
    schema = {
        "fixed": UsdPhysics.FixedJoint,
        "prismatic": UsdPhysics.PrismaticJoint,
        "planar": UsdPhysics.Joint,
    }
    joint = schema.get(motion.type, UsdPhysics.RevoluteJoint).Define(stage, path)
    # An axis can only be X, Y or Z, so both frames turn their Z onto ours.
    joint.CreateLocalPos0Attr(_vec(link.origin - parent.origin))
    joint.CreateLocalPos1Attr(Gf.Vec3f(0))
    joint.CreateLocalRot0Attr(quat(aim(motion.axis)))
    joint.CreateLocalRot1Attr(quat(aim(motion.axis)))
    # Jointed bodies otherwise pass through each other.
    joint.CreateCollisionEnabledAttr(motion.type != "fixed")
    prim = joint.GetPrim()
    if motion.type == "planar":
        locked = (1.0, -1.0)
        ranges = {
            "transX": motion.limits,
            "transY": motion.limits,
            "transZ": locked,
            "rotX": locked,
            "rotY": locked,
        }
        for axis, (low, high) in ranges.items():
            limit = UsdPhysics.LimitAPI.Apply(prim, axis)
            limit.CreateLowAttr(float(low))
            limit.CreateHighAttr(float(high))
    elif motion.moves:
        joint.CreateAxisAttr("Z")
        if motion.type != "continuous":
            joint.CreateLowerLimitAttr(float(motion.limits[0]))
            joint.CreateUpperLimitAttr(float(motion.limits[1]))
        _add_drag(prim, link)
    return joint


def _add_linkage(prim: Any, leader: Any, ratio: float) -> None:
    """UsdPhysics cannot couple joints, so these are Newton's and MuJoCo's schemas."""
    prim.AddAppliedSchema("NewtonMimicAPI")
    prim.AddAppliedSchema("MjcEqualityJointAPI")
    prim.CreateAttribute("mjc:solref", Sdf.ValueTypeNames.DoubleArray).Set(STIFF)
    prim.CreateRelationship("newton:mimicJoint", False).SetTargets([leader])
    prim.CreateAttribute("newton:mimicCoef1", Sdf.ValueTypeNames.Float, False).Set(ratio)


def _add_drag(prim: Any, link: RigidLink) -> None:
    """Damping and a spring are a drive. UsdPhysics has no joint friction, so each engine gets its own."""
    dynamics, linear = link.dynamics, link.motion.type == "prismatic"
    axis = "linear" if linear else "angular"
    drive = UsdPhysics.DriveAPI.Apply(prim, axis)
    drive.CreateTypeAttr("force")
    drive.CreateStiffnessAttr(dynamics.stiffness * np.pi / 180)
    drive.CreateDampingAttr(dynamics.damping * (1 if linear else np.pi / 180))
    drive.CreateMaxForceAttr(dynamics.effort)
    prim.AddAppliedSchema("NewtonJointAPI")
    prim.CreateAttribute("newton:friction", Sdf.ValueTypeNames.Float, False).Set(dynamics.friction)
    prim.CreateAttribute("mjc:solimpfriction", Sdf.ValueTypeNames.DoubleArray).Set(FIRM_FRICTION)
    prim.AddAppliedSchema(f"PhysxJointAxisAPI:{axis}")
    for effort in ("staticFrictionEffort", "dynamicFrictionEffort"):
        prim.CreateAttribute(f"physxJointAxis:{axis}:{effort}", Sdf.ValueTypeNames.Float, False).Set(
            dynamics.friction
        )
