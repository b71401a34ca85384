"""MJCF, MuJoCo's own format, written so that a scene can include it and stay as it was."""

import hashlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Comment, Element

from ....schemas.base import file_hash
from ...geometry.transforms import aim, quaternion
from ..assembly.model import Asset, RigidLink
from .contacts import parent_child_pairs
from .meshes import collider_file, flat_texture_file, tint, visual_file
from .options import ExportOptions
from .xml_tree import add, write_xml

MODEL_FILE = "model.xml"
# MuJoCo's joint friction is soft, and with its default impedance a light arm creeps down.
FIRM_FRICTION = [0.9999, 0.9999, 0.001, 0.5, 2]
STIFF = [0.005, 1]  # as stiff as the default time step allows


def write_mjcf(asset: Asset, path: Path, options: ExportOptions) -> None:
    """Write the model, and at `path` a file that attaches it. The meshes and textures must be there.

    An included file shares its host's angle unit, defaults and names; an attached model keeps its own.
    """
    folder, model = path.parent, _model(asset, options)
    write_xml(model, folder / MODEL_FILE, options.warning)
    files = [MODEL_FILE, *(element.attrib["file"] for element in model.iterfind("asset/*[@file]"))]
    digest = hashlib.sha256("".join(file_hash(folder / name) for name in files).encode()).hexdigest()
    unique = f"{asset.id}_{digest[:6]}"

    # MuJoCo looks for a file beside the host first, where it could find another export's model.
    alias = Element("mujoco", model=unique)
    add(alias, "include", file=MODEL_FILE)
    write_xml(alias, folder / f"{unique}.xml", None)

    guest = Element("mujoco", model=asset.id)
    guest.append(Comment(f" The bodies and joints are in {MODEL_FILE}. Here their names get a prefix. "))
    add(add(guest, "asset"), "model", name=unique, file=f"{unique}.xml")
    add(add(guest, "worldbody"), "attach", model=unique, prefix=f"{unique}_")
    write_xml(guest, path, options.warning)


def _model(asset: Asset, options: ExportOptions) -> Element:
    """It has no floor and no options, which are the scene's."""
    model = Element("mujoco", model=asset.id)
    add(model, "compiler", angle="radian", autolimits="true")
    files, world = add(model, "asset"), add(model, "worldbody")
    for material, name in asset.materials.items():
        look = add(files, "material", name=name, rgba=tint(material), shininess=1 - material.roughness)
        if texture := flat_texture_file(material, name):
            channels = 4 if material.alpha else 3
            # Like colours, textures are shown as they are, whatever a PNG says of its colour space.
            add(files, "texture", name=name, type="2d", file=texture, nchannel=channels, colorspace="linear")
            look.set("texture", name)
    bodies: dict[str, Element] = {}
    for name, link in asset.links.items():
        # MuJoCo allows a free joint only directly under the world.
        if link is asset.root or link.motion.type == "floating":
            body = add(world, "body", name=link.id, pos=link.origin)
            if link is not asset.root or options.base == "free":
                add(body, "freejoint", name=link.joint_id)
        else:
            parent = asset.parent(link)
            body = add(bodies[parent.part.name], "body", name=link.id, pos=link.origin - parent.origin)
            _add_joint(body, link)
        _add_contents(body, files, asset, link)
        bodies[name] = body
    for lid, (pedal, ratio) in asset.linkages.items():
        joints = {"joint1": lid.joint_id, "joint2": pedal.joint_id}
        add(add(model, "equality"), "joint", **joints, polycoef=[0, ratio, 0, 0, 0], solref=STIFF)
    contact = add(model, "contact")
    for pair in parent_child_pairs(asset):
        first, second = (f"{link.id}__collision{number}" for link, number in pair)
        sliding = max(link.dynamics.contact_friction for link, _ in pair)
        add(contact, "pair", geom1=first, geom2=second, friction=[sliding, sliding])
    return model


def _add_joint(body: Element, link: RigidLink) -> None:
    motion, dynamics = link.motion, link.dynamics
    drag: dict[str, Any] = {
        "damping": dynamics.damping,
        "stiffness": dynamics.stiffness,
        "frictionloss": dynamics.friction,
        "solimpfriction": FIRM_FRICTION,
        "solreffriction": STIFF,
        "actuatorfrcrange": [-dynamics.effort, dynamics.effort],
    }
    stops: dict[str, Any] = {"range": motion.si_limits, "solreflimit": STIFF}
    if motion.type == "planar":
        for name, axis in zip("xy", aim(motion.axis).T, strict=False):
            add(body, "joint", name=f"{link.joint_id}_{name}", type="slide", axis=axis, **stops, **drag)
        add(
            body,
            "joint",
            name=f"{link.joint_id}_turn",
            type="hinge",
            axis=motion.axis,
            damping=0.01 * dynamics.damping,
        )
    elif motion.moves:
        kind = "slide" if motion.type == "prismatic" else "hinge"
        add(
            body,
            "joint",
            name=link.joint_id,
            type=kind,
            axis=motion.axis,
            **drag,
            **({} if motion.type == "continuous" else stops),
        )


def _add_contents(body: Element, files: Element, asset: Asset, link: RigidLink) -> None:
    inertial = link.inertial
    add(
        body,
        "inertial",
        pos=inertial.center - link.origin,
        quat=quaternion(inertial.axes),
        mass=inertial.mass,
        diaginertia=inertial.moments,
    )
    for index, visual in enumerate(link.visuals):
        name, material = f"{link.id}__visual{index}", asset.materials[visual.material]
        add(files, "mesh", name=name, file=visual_file(link, index), inertia="shell")
        add(
            body,
            "geom",
            name=name,
            type="mesh",
            mesh=name,
            material=material,
            contype=0,
            conaffinity=0,
            group=2,
        )
    for index, solid in enumerate(link.colliders):
        name = f"{link.id}__collision{index}"
        form: dict[str, Any] = {"type": "mesh", "mesh": name}
        if solid.frame is None or solid.size is None:
            add(files, "mesh", name=name, file=collider_file(link, index))
        else:
            form = {"type": "box", "size": solid.size / 2, "pos": solid.frame[:3, 3] - link.origin}
            form["quat"] = quaternion(solid.frame[:3, :3])
        add(body, "geom", name=name, **form, friction=link.dynamics.contact_friction, group=3)
