"""URDF: radians, with each link's frame at its joint."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from ..parts.boxes import euler
from ..parts.model import Asset, Link
from .meshes import collider_file, rgba, texture_file, visual_file
from .options import ExportOptions
from .xml_tree import add, write_xml


def write_urdf(asset: Asset, path: Path, options: ExportOptions) -> None:
    robot = Element("robot", name=asset.id)
    mujoco = add(robot, "mujoco")
    add(mujoco, "compiler", discardvisual="false", fusestatic="false", strippath="false")
    # Without the no-slip pass, a joint that is held by friction creeps.
    add(
        add(mujoco, "option", integrator="implicitfast", noslip_iterations=50), "flag", filterparent="disable"
    )
    for material, name in asset.materials.items():
        element = add(robot, "material", name=name)
        add(element, "color", rgba=rgba(material))
        if material.texture:
            add(element, "texture", filename=texture_file(material, name))
    # URDF can only say that something is free by joining it to a link that stands for the world.
    if options.base == "free" or any(link.motion.type == "floating" for link in asset.links.values()):
        add(robot, "link", name="world")
        _connect(robot, asset.root, "floating" if options.base == "free" else "fixed", None)
    for link in asset.links.values():
        _add_link(robot, asset, link)
    for link in list(asset.links.values())[1:]:
        _add_joint(robot, asset, link)
    write_xml(robot, path, options.warning)


def _add_link(robot: Element, asset: Asset, link: Link) -> None:
    element = add(robot, "link", name=link.id)
    inertial, tensor = add(element, "inertial"), link.inertial.tensor
    add(inertial, "origin", xyz=link.inertial.center - link.origin, rpy=[0, 0, 0])
    add(inertial, "mass", value=link.inertial.mass)
    add(
        inertial, "inertia", **{f"i{'xyz'[i]}{'xyz'[j]}": tensor[i, j] for i in range(3) for j in range(i, 3)}
    )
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


def _connect(robot: Element, link: Link, kind: str, parent: Link | None) -> Element:
    joint = add(robot, "joint", name=link.joint_id, type=kind)
    add(joint, "parent", link=parent.id if parent else "world")
    add(joint, "child", link=link.id)
    add(joint, "origin", xyz=link.origin - (parent.origin if parent else 0), rpy=[0, 0, 0])
    return joint


def _add_joint(robot: Element, asset: Asset, link: Link) -> None:
    motion, dynamics = link.motion, link.dynamics
    joint = _connect(robot, link, motion.type, None if motion.type == "floating" else asset.parent(link))
    if motion.type in ("fixed", "floating"):
        return
    add(joint, "axis", xyz=motion.axis)
    lower, upper = motion.si_limits
    stops = {"lower": lower, "upper": upper} if motion.type in ("revolute", "prismatic") else {}
    add(joint, "limit", **stops, effort=dynamics.effort, velocity=dynamics.velocity)
    add(joint, "dynamics", damping=dynamics.damping, friction=dynamics.friction)
    if linkage := asset.linkages.get(link):
        add(joint, "mimic", joint=linkage[0].joint_id, multiplier=linkage[1], offset=0)
