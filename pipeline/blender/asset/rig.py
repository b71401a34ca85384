"""An asset as Blender objects whose joints can be dragged within their limits.

Each object's Z is its joint's axis, and its rest pose is held in its parent inverse. So its Z rotation or Z
location is the joint's value, and clearing its transform shuts it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...asset.assembly.model import Asset, RigidLink
from ...asset.parts.kinematics import Motion, photo_values
from ...asset.parts.roles import TURNING
from ...asset.shapes.materials import PbrMaterial
from ...asset.shapes.meshing import Visual, joined
from ...geometry.arrays import Array
from ...geometry.meshes import area_vectors
from ...geometry.transforms import aim, rigid, unit
from ..units import metres_per_unit
from .shaders import PRINCIPLED_INPUTS


@dataclass(frozen=True)
class Rig:
    """Holds names rather than Blender's data, which an undo would free."""

    collection: str
    objects: dict[str, str]
    """Each part's object."""
    joints: dict[str, Motion]

    def pose(self, values: Mapping[str, float]) -> None:
        """Degrees or metres. A joint without a value goes to rest."""
        for name, joint in self.joints.items():
            one = bpy.data.objects[self.objects[name]]
            if joint.type in TURNING:
                one.rotation_euler.z = float(np.radians(values.get(name, 0)))
            elif joint.moves:
                one.location.z = values.get(name, 0)
        layer: Any = bpy.context.view_layer
        layer.update()


def build_rig(asset: Asset, *, collection: str | None = None, as_in_photo: bool = False) -> Rig:
    """Add the asset to the current scene, in a new collection."""
    scene: Any = bpy.context.scene
    group = bpy.data.collections.new(collection or asset.parts.object)
    scene.collection.children.link(group)
    materials = {material: _new_material(material, name) for material, name in asset.materials.items()}
    objects: dict[str, Any] = {}
    for name, link in asset.links.items():
        one = objects[name] = bpy.data.objects.new(name, _new_mesh(link, materials))
        group.objects.link(one)
        one["part"], one["joint_type"] = name, link.motion.type
        if link is asset.root:
            one.scale = [1 / metres_per_unit(scene)] * 3
            continue
        one.parent = objects[str(link.motion.parent)]
        one.matrix_parent_inverse = Matrix(
            (np.linalg.inv(_frame(asset.parent(link))) @ _frame(link)).tolist()
        )
        _constrain(one, link.motion)
    rig = Rig(group.name, {name: one.name for name, one in objects.items()}, asset.joints)
    rig.pose(photo_values(asset.joints) if as_in_photo else {})
    return rig


def _frame(link: RigidLink) -> Array:
    return rigid(aim(link.motion.axis), link.origin)


def _constrain(one: Any, joint: Motion) -> None:
    one.lock_scale = [True] * 3
    if joint.type == "floating":
        return
    slides = {"prismatic": "z", "planar": "xy"}.get(joint.type, "")
    turns = "z" if joint.type in (*TURNING, "planar") else ""
    one.lock_location = [axis not in slides for axis in "xyz"]
    one.lock_rotation = [axis not in turns for axis in "xyz"]
    if joint.type == "revolute":
        limit, switches = one.constraints.new("LIMIT_ROTATION"), ["use_limit"]
    elif slides:
        limit, switches = one.constraints.new("LIMIT_LOCATION"), ["use_min", "use_max"]
    else:
        return
    limit.name, limit.owner_space, limit.use_transform_limit = "Joint Limits", "LOCAL", True
    for axis in "xyz":
        for switch in switches:
            setattr(limit, f"{switch}_{axis}", True)
        if axis in (slides or turns):
            for end, value in zip(("min", "max"), joint.si_limits.tolist(), strict=True):
                setattr(limit, f"{end}_{axis}", value)


def _new_mesh(link: RigidLink, materials: dict[PbrMaterial, Any]) -> Any:
    whole = joined(link.visuals).moved(np.linalg.inv(_frame(link)))
    slots = np.repeat(np.arange(len(link.visuals)), [len(visual.triangles) for visual in link.visuals])
    kept, starts = _as_quads(whole, slots)
    mesh: Any = bpy.data.meshes.new(link.part.name)
    mesh.vertices.add(len(whole.points))
    mesh.vertices.foreach_set("co", whole.points.astype(np.float32).ravel())
    mesh.loops.add(int(kept.sum()))
    mesh.loops.foreach_set("vertex_index", whole.triangles[kept].astype(np.int32))
    mesh.polygons.add(int(starts.sum()))
    mesh.polygons.foreach_set("loop_start", (np.cumsum(kept.sum(1)) - 3)[starts].astype(np.int32))
    mesh.polygons.foreach_set("material_index", slots[starts].astype(np.int32))
    mesh.update(calc_edges=True)
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", whole.uvs[kept].astype(np.float32).ravel())
    mesh.shade_smooth()
    mesh.normals_split_custom_set(whole.normals[kept])
    for visual in link.visuals:
        mesh.materials.append(materials[visual.material])
    return mesh


def _as_quads(visual: Visual, slots: Array) -> tuple[Array, Array]:
    """Rejoin triangles that were quads. Returns the corners to keep, and the triangles that start a face."""
    normals = unit(area_vectors(visual.points, visual.triangles))
    follows = (slots[1:] == slots[:-1]) & ((normals[1:] * normals[:-1]).sum(1) > 0.9)
    for values in (visual.triangles[..., None], visual.uvs):
        follows &= (values[1:, :2] == values[:-1, ::2]).all((1, 2))
    second = np.r_[False, follows]
    for index in np.flatnonzero(second[1:] & second[:-1]) + 1:
        second[index] = not second[index - 1]
    return np.c_[~second, ~second, np.ones_like(second)], ~second


def _new_material(material: PbrMaterial, name: str) -> Any:
    result: Any = bpy.data.materials.new(name)
    if result.node_tree is None:
        result.use_nodes = True
    result.diffuse_color = (*material.color, material.opacity)
    # These two are for Solid shading, in which full metal is nearly black.
    result.roughness, result.metallic = material.roughness, 0.3 * material.metallic
    tree = result.node_tree
    surface = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    inputs = {socket.identifier: socket for socket in surface.inputs}
    inputs["Base Color"].default_value = (*material.color, 1)
    settings = {"Roughness": material.roughness, "Metallic": material.metallic, "Alpha": material.opacity}
    for key, value in settings.items():
        inputs[key].default_value = value
    inputs["Emission Color"].default_value = (*material.emission, 1)
    inputs["Emission Strength"].default_value = material.emission_strength if any(material.emission) else 0
    images = {"color": material.texture} if material.texture else {}
    for row, (kind, content) in enumerate((images | material.maps).items()):
        image: Any = bpy.data.images.new(name if kind == "color" else f"{name}_{kind}", 1, 1)
        image.pack(data=content, data_len=len(content))
        image.source = "FILE"
        if kind not in ("color", "emission"):
            image.colorspace_settings.is_data = True
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image, node.location = image, (surface.location.x - 520, surface.location.y - 300 * row)
        output = node.outputs["Color"]
        if kind == "normal":
            decoder = tree.nodes.new("ShaderNodeNormalMap")
            decoder.location = surface.location.x - 220, node.location.y
            tree.links.new(output, decoder.inputs["Color"])
            output = decoder.outputs["Normal"]
        tree.links.new(output, inputs[PRINCIPLED_INPUTS[kind]])
        if kind == "color" and material.alpha:
            tree.links.new(node.outputs["Alpha"], inputs["Alpha"])
    return result
