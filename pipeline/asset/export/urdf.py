"""URDF: radians, with each link's frame at its joint."""

from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from ...geometry.arrays import Array
from ...geometry.transforms import aim, euler
from ..assembly.model import Asset, RigidLink
from ..shapes.materials import PbrMaterial
from .meshes import collider_file, flat_texture_file, rgba, tint, visual_file
from .options import ExportOptions
from .xml_tree import add, write_xml

PYBULLET_FILE = "robot_pybullet.urdf"
CARRIER_SHARE = 1e-3  # of a link's mass and inertia, for each link that only carries one of its axes


def write_urdf(asset: Asset, path: Path, options: ExportOptions) -> None:
    """Write the standard file, and beside it one for loaders that have no floating joints."""
    write_xml(_standard(asset, options), path, options.warning)
    write_xml(_for_pybullet(asset, options), path.with_name(PYBULLET_FILE), options.warning)


def _standard(asset: Asset, options: ExportOptions) -> Element:
    robot = _links(asset, rgba)
    mujoco = add(robot, "mujoco")
    add(mujoco, "compiler", discardvisual="false", fusestatic="false", strippath="false")
    # Without the no-slip pass, a joint that is held by friction creeps.
    add(
        add(mujoco, "option", integrator="implicitfast", noslip_iterations=50), "flag", filterparent="disable"
    )
    _anchor(robot, asset.root, "floating" if options.base == "free" else "fixed")
    for link in list(asset.links.values())[1:]:
        _add_joint(robot, asset, link)
    return robot


def _for_pybullet(asset: Asset, options: ExportOptions) -> Element:
    """There a root link is free, and a floating joint is welded in mid-air."""
    robot = _links(asset, tint)
    if options.base == "fixed":
        _anchor(robot, asset.root, "fixed")
    for link in list(asset.links.values())[1:]:
        add_joint = _add_axes if link.motion.type in ("floating", "planar") else _add_joint
        add_joint(robot, asset, link)
    return robot


def _links(asset: Asset, color: Callable[[PbrMaterial], str]) -> Element:
    robot = Element("robot", name=asset.id)
    for material, name in asset.materials.items():
        element = add(robot, "material", name=name)
        add(element, "color", rgba=color(material))
        if texture := flat_texture_file(material, name):
            add(element, "texture", filename=texture)
    for link in asset.links.values():
        _add_link(robot, asset, link)
    return robot


def _anchor(robot: Element, root: RigidLink, kind: str) -> None:
    """URDF can only say that a base is fixed or free by joining it to a link that stands for the world."""
    add(robot, "link", name="world")
    _connect(robot, root.joint_id, kind, "world", root.id, root.origin)


def _add_inertial(element: Element, center: Array, mass: float, tensor: Array) -> None:
    inertial = add(element, "inertial")
    add(inertial, "origin", xyz=center, rpy=[0, 0, 0])
    add(inertial, "mass", value=mass)
    add(
        inertial, "inertia", **{f"i{'xyz'[i]}{'xyz'[j]}": tensor[i, j] for i in range(3) for j in range(i, 3)}
    )


def _add_link(robot: Element, asset: Asset, link: RigidLink) -> None:
    element = add(robot, "link", name=link.id)
    _add_inertial(element, link.inertial.center - link.origin, link.inertial.mass, link.inertial.tensor)
    for index, visual in enumerate(link.visuals):
        shown = add(element, "visual", name=f"{link.id}__visual{index}")
        add(add(shown, "geometry"), "mesh", filename=visual_file(link, index))
        add(shown, "material", name=asset.materials[visual.material])
    for index, solid in enumerate(link.colliders):
        collision = add(element, "collision", name=f"{link.id}__collision{index}")
        if solid.frame is None or solid.size is None:
            add(add(collision, "geometry"), "mesh", filename=collider_file(link, index))
        else:
            add(collision, "origin", xyz=solid.frame[:3, 3] - link.origin, rpy=np.radians(euler(solid.frame)))
            add(add(collision, "geometry"), "box", size=solid.size)


def _connect(robot: Element, name: str, kind: str, parent: str, child: str, offset: Array) -> Element:
    joint = add(robot, "joint", name=name, type=kind)
    add(joint, "parent", link=parent)
    add(joint, "child", link=child)
    add(joint, "origin", xyz=offset, rpy=[0, 0, 0])
    return joint


def _add_axes(robot: Element, asset: Asset, link: RigidLink) -> None:
    """A planar or floating joint, as a chain of slides and hinges."""
    motion, parent = link.motion, asset.parent(link)
    x, y, z = aim(motion.axis).T
    axes = {"x": x, "y": y, "z": z, "turn": z, "tilt": y, "roll": x}
    names = ["x", "y", "turn"] if motion.type == "planar" else list(axes)
    # PyBullet takes a lower limit above the upper one for no limit.
    lower, upper = motion.si_limits if motion.type == "planar" else (0, -1)
    above, offset = parent.id, link.origin - parent.origin
    for name in names:
        below, slides = link.id if name == names[-1] else f"{link.id}__{name}", name in ("x", "y", "z")
        if below != link.id:
            mass, tensor = CARRIER_SHARE * link.inertial.mass, CARRIER_SHARE * link.inertial.tensor
            _add_inertial(add(robot, "link", name=below), np.zeros(3), mass, tensor)
        kind = "prismatic" if slides else "continuous"
        joint = _connect(robot, f"{link.joint_id}_{name}", kind, above, below, offset)
        add(joint, "axis", xyz=axes[name])
        stops = {"lower": lower, "upper": upper} if slides else {}
        add(joint, "limit", **stops, effort=link.dynamics.effort, velocity=link.dynamics.velocity)
        above, offset = below, np.zeros(3)


def _add_joint(robot: Element, asset: Asset, link: RigidLink) -> None:
    motion, dynamics, parent = link.motion, link.dynamics, asset.parent(link)
    if motion.type == "floating":
        _connect(robot, link.joint_id, motion.type, "world", link.id, link.origin)
        return
    joint = _connect(robot, link.joint_id, motion.type, parent.id, link.id, link.origin - parent.origin)
    if motion.type == "fixed":
        return
    add(joint, "axis", xyz=motion.axis)
    lower, upper = motion.si_limits
    stops = {"lower": lower, "upper": upper} if motion.type in ("revolute", "prismatic") else {}
    add(joint, "limit", **stops, effort=dynamics.effort, velocity=dynamics.velocity)
    add(joint, "dynamics", damping=dynamics.damping, friction=dynamics.friction)
    if linkage := asset.linkages.get(link):
        add(joint, "mimic", joint=linkage[0].joint_id, multiplier=linkage[1], offset=0)
