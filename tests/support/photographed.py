"""A plain scene, and a "photograph" of the same things with patterns on them."""

import bpy
import numpy as np
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.vision.imaging import blur
from PIL import Image

from .scenes import done

SIZE = (240, 180)
POSTER_COLORS = np.array([[(220, 30, 30), (30, 190, 40)], [(30, 50, 220), (230, 210, 30)]], np.uint8)
ROOM = [
    {"op": "world", "color": [1, 1, 1], "strength": 0.6},
    {"op": "set", "kind": "scene", "property": "view_transform", "value": "Standard"},
    {"op": "material", "name": "Stone", "base_color": [0.4, 0.38, 0.3], "roughness": 0.9},
    {"op": "material", "name": "Clay", "base_color": [0.6, 0.05, 0.03], "roughness": 0.8},
    {"op": "material", "name": "Paper", "base_color": [0.7, 0.7, 0.7], "roughness": 0.9},
    {"op": "primitive", "shape": "plane", "name": "Floor", "size": [7, 5, 0], "material": "Stone"},
    {"op": "primitive", "shape": "cube", "name": "Wall", "size": [7, 0.1, 3], "location": [0, 2, 1.5], "material": "Paper"},
    {"op": "primitive", "shape": "plane", "name": "Poster", "size": [1.4, 1, 0], "location": [-0.8, 1.9, 0.9], "rotation": [90, 0, 0], "material": "Paper"},
    {"op": "primitive", "shape": "sphere", "name": "Ball", "location": [0.7, 0, 0.5], "material": "Clay", "segments": 16},
    {"op": "light", "name": "Sun", "type": "SUN", "energy": 1.5, "size": 20, "location": [-2, -3, 4], "look_at": [0, 0, 0]},
    {"op": "camera", "name": "Camera", "location": [0, -5, 2.5], "look_at": [0, 0, 0.4]},
]  # fmt: skip


def plain_room(owner="user"):
    scene = files.empty_scene()
    scene.cycles.samples = 6
    done(scene, ROOM, owner=owner)
    return scene


def _printed(name, obj, pixels, folder):
    Image.fromarray(pixels).save(folder / f"{name}.png")
    nodes = [{"id": "image", "type": "ShaderNodeTexImage", "image": f"{name}.png"}]
    nodes.append({"id": "place", "type": "ShaderNodeTexCoord"})
    links = [{"source": "image.Color", "to": "surface.Base Color"}]
    links.append({"source": "place.Generated", "to": "image.Vector"})
    return [
        {"op": "material", "name": name, "roughness": 0.9, "nodes": nodes, "links": links},
        {"op": "assign", "material": name, "objects": [obj]},
    ]


def photograph(folder, extra=()):
    """Its floor and ball are speckled, its poster has four colours, and its ball is a little to the right."""
    scene = plain_room()
    specks = blur(np.random.default_rng(1).normal(size=(128, 128)), 0.8)[..., None]
    stone = (np.array([170, 165, 150]) * (1 + 0.3 * specks)).clip(0, 255).astype(np.uint8)
    commands = _printed("Speckled", "Floor", stone, folder)
    clay = (np.array([203, 63, 48]) * (1 + 0.4 * specks[:40, :40])).clip(0, 255).astype(np.uint8)
    commands += _printed("Mottled", "Ball", clay, folder)
    commands += _printed("Print", "Poster", POSTER_COLORS.repeat(32, 0).repeat(32, 1), folder)
    commands.append({"op": "set", "name": "Ball", "property": "location", "value": [0.8, 0, 0.5]})
    done(scene, [*commands, *extra], folder, owner="user")
    return capture.render(scene, SIZE)


def texture_of(name):
    """The pixels of the image on an object, from 0 to 1 and with the top row first."""
    nodes = bpy.data.objects[name].material_slots[0].material.node_tree.nodes
    (image,) = (node.image for node in nodes if node.type == "TEX_IMAGE")
    assert image.packed_file
    return np.reshape(image.pixels[:], (image.size[1], image.size[0], -1))[::-1, :, :3]
