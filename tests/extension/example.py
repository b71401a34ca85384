"""Runs inside Blender: saves scene.blend, and the target that it no longer matches."""

import sys
from pathlib import Path

import bpy

folder = Path(sys.argv[-1])
scene = bpy.context.scene
bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, -1))
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 32, False
scene.render.resolution_x, scene.render.resolution_y = 160, 120
color = bpy.data.materials["Material"].node_tree.nodes["Principled BSDF"].inputs[0]
color.default_value = (0.7, 0.15, 0.05, 1)
scene.render.filepath = str(folder / "target.png")
bpy.ops.render.render(write_still=True)
color.default_value, bpy.data.lights["Light"].energy = (0.2, 0.3, 0.6, 1), 350
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
