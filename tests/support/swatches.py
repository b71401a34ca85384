"""Small renders of materials and lights, read as linear numbers."""

import bpy
import numpy as np
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.fit_stage.readback import read_passes
from design_loop.pipeline.blender.render.settings import image_format, rendered_file
from design_loop.schemas.commands import Camera, Primitive

from support.scenes import done


def stage(commands, folder):
    scene = files.empty_scene()
    done(scene, commands, folder)
    return scene


def rendered(scene, width, height, samples=4):
    """[row, column, RGB]."""
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", samples, False
    scene.render.resolution_x, scene.render.resolution_y, scene.cycles.filter_width = width, height, 0.01
    with image_format(scene, "OPEN_EXR"), rendered_file(scene, ".exr") as path:
        return read_passes(path)[""]


def swatch_row(materials, side):
    """Commands for a row of level squares, and a camera that looks down on just them."""
    commands = [Camera(name="Camera", location=[0, 0, side], ortho_scale=side * len(materials))]
    for index, material in enumerate(materials):
        name, x = f"Swatch {index}", side * (index + 0.5 - len(materials) / 2)
        commands.append(material.model_copy(update={"name": name}))
        commands.append(
            Primitive(name=name, shape="plane", size=[side, side, 0], location=[x, 0, 0], material=name)
        )
    return commands


def unlit(scene, pixels=32):
    """The base colour of each swatch, as [swatch, row, column, RGB]."""
    for material in bpy.data.materials:
        nodes, links = material.node_tree.nodes, material.node_tree.links
        links.new(nodes["textured_color"].outputs[0], nodes["output"].inputs[0])
    count = sum(obj.name.startswith("Swatch") for obj in scene.objects)
    return np.stack(np.split(rendered(scene, pixels * count, pixels, 1), count, axis=1))
