"""Parts with heavy, textured meshes, as an image-to-3D service gives them."""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from design_loop.pipeline import examples
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.shapes.meshing import joined
from design_loop.pipeline.blender import files
from design_loop.schemas.parts import Parts
from PIL import Image

TRIANGLES = 40_000


def stack(folder: Path, count: int) -> Path:
    parts = [
        {"name": f"block{n}", "description": f"block {n}", "parent": "block0" if n else None}
        | {"world_size": [0.5] * 3, "world_center": [0, 0, 0.25 + 0.5 * n]}
        for n in range(count)
    ]
    (folder / "parts.json").write_text(json.dumps({"object": "stack", "parts": parts}))
    return folder / "parts.json"


def blocks(folder: Path) -> Path:
    """Four blocks, which the example's photo does not show."""
    for number in range(4):
        block(folder / "meshes" / f"block{number}.glb", 58)
    return stack(folder, 4)


def block(path: Path, cuts: int) -> None:
    """Of 12 times `cuts` squared triangles."""
    files.empty_scene()
    bpy.ops.mesh.primitive_cube_add(size=0.5)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide(number_cuts=cuts - 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    noise = np.random.default_rng(list(path.name.encode())).integers(0, 255, (64, 64, 3), np.uint8)
    _export(bpy.context.object, Image.fromarray(noise).resize((1024, 1024)), path, ".png")


def cabinet(folder: Path) -> Path:
    """The example's body, open drawer and doors, remeshed, with JPEG textures of 2048 pixels."""
    parts = Parts.read(examples.FOLDER / "cabinet.json")
    parts.parts.remove(parts.named("right_drawer"))
    remeshed(parts, folder)
    return folder / "parts.json"


def remeshed(parts: Parts, folder: Path) -> None:
    parts.write(folder / "parts.json")
    for name, link in build_asset(parts).links.items():
        scene, whole = files.empty_scene(), joined(link.visuals)
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata((whole.points - link.part.world_center).tolist(), [], whole.triangles.tolist())
        scene.collection.objects.link(one := bpy.data.objects.new(name, mesh))
        bpy.context.view_layer.objects.active = one
        mesh.remesh_voxel_size = (sum(face.area for face in mesh.polygons) / 2 / TRIANGLES) ** 0.5
        bpy.ops.object.voxel_remesh()
        one.modifiers.new("Fewer", "DECIMATE").ratio = TRIANGLES / len(one.data.loop_triangles)
        bpy.ops.object.modifier_apply(modifier="Fewer")
        one.data.shade_smooth()
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.uv.cube_project()
        bpy.ops.object.mode_set(mode="OBJECT")
        grain = np.random.default_rng(0).normal(1, 0.05, (256, 256, 1)) * list(
            bytes.fromhex(link.part.shape.color[1:])
        )
        texture = Image.fromarray(grain.clip(0, 255).astype(np.uint8)).resize((2048, 2048))
        _export(one, texture, folder / "meshes" / f"{name}.glb", ".jpg")


def _export(one: Any, texture: Image.Image, path: Path, suffix: str) -> None:
    path.parent.mkdir(exist_ok=True)
    texture.save(file := path.parent.parent / f"{path.stem}{suffix}")
    material = bpy.data.materials.new("Skin")
    material.use_nodes = True
    node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.load(str(file))
    material.node_tree.links.new(node.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
    one.data.materials.clear()
    one.data.materials.append(material)
    bpy.ops.export_scene.gltf(filepath=str(path))
