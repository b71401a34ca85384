"""Renders two scenes from 25 degrees to the side, and under another light, for a blind comparison.

    python tools/benchmarks/scene_pairs.py FIRST.blend SECOND.blend --out FOLDER

FOLDER gets `side/` and `light/`, each with `a.jpg` and `b.jpg` in a random order, and `key.json`, which says
which is which. The first scene decides where the camera and the light go, and the exposure.
"""

import argparse
import json
import random
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from design_loop.pipeline.blender import files, rna
from design_loop.pipeline.blender.render import capture, framing
from design_loop.pipeline.blender.render.second_view import camera_at, side_pose
from design_loop.pipeline.geometry.color import to_linear
from design_loop.pipeline.geometry.transforms import unit
from design_loop.pipeline.vision.cameras import far_plane
from mathutils import Vector

RAYS = (16, 12)
LIGHT_DIRECTION = (0.9, 0.55, -0.45)
"""From the camera to the new light: right, up and back, in distances to the subject."""
LIGHT_COLOR, AMBIENT = (0.85, 0.92, 1.0), 0.12
MEAN_LIGHT = 0.2
"""The linear value to which the relit picture is exposed."""


def seen_points(scene: Any) -> np.ndarray:
    depsgraph, pose = bpy.context.evaluated_depsgraph_get(), np.array(scene.camera.matrix_world.normalized())
    projection = np.array(scene.camera.calc_matrix_camera(depsgraph, x=RAYS[0], y=RAYS[1]))
    directions = unit(far_plane(pose, projection, RAYS).reshape(-1, 3) - pose[:3, 3])
    hits = (scene.ray_cast(depsgraph, pose[:3, 3], direction) for direction in directions)
    return np.array([hit[1] for hit in hits if hit[0]])


def light_place(scene: Any, subject: np.ndarray) -> np.ndarray:
    """Beside and above the camera, but on its side of any wall."""
    pose = np.array(scene.camera.matrix_world.normalized())
    way = pose[:3, :3] @ LIGHT_DIRECTION * np.linalg.norm(subject - pose[:3, 3])
    depsgraph, length = bpy.context.evaluated_depsgraph_get(), np.linalg.norm(way)
    blocked, point, *_ = scene.ray_cast(depsgraph, pose[:3, 3], way / length, distance=length)
    return pose[:3, 3] + (0.7 * (np.array(point) - pose[:3, 3]) if blocked else way)


def relight(scene: Any, place: np.ndarray, subject: np.ndarray, strength: float) -> None:
    """One cool lamp and a dim sky, in place of the scene's lights."""
    for obj in scene.objects:
        obj.hide_render |= obj.type == "LIGHT"
    distance = float(np.linalg.norm(subject - place))
    lamp = bpy.data.objects.new("Other Light", bpy.data.lights.new("Other Light", "AREA"))
    lamp.data.color, lamp.data.size, lamp.data.energy = LIGHT_COLOR, distance / 5, 10 * strength * distance**2
    lamp.location, lamp.rotation_euler = place, Vector(place - subject).to_track_quat("Z", "Y").to_euler()
    scene.collection.objects.link(lamp)
    scene.world = bpy.data.worlds.new("Other Sky")
    tree = rna.empty_tree(scene.world)
    sky, output = (tree.nodes.new(kind) for kind in ("ShaderNodeBackground", "ShaderNodeOutputWorld"))
    sky.inputs[1].default_value = AMBIENT * strength
    tree.links.new(sky.outputs[0], output.inputs[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", nargs=2, type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--width", type=int, default=1024)
    options = parser.parse_args()
    letters, key = {view: random.sample("ab", 2) for view in ("side", "light")}, {}

    def save(scene: Any, view: str, index: int) -> None:
        path = options.out / view / f"{letters[view][index]}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        capture.render(scene, size).save(path, quality=92)
        key[f"{view}/{path.name}"] = str(options.scenes[index])

    for index, path in enumerate(options.scenes):
        scene = files.open_blend(path)
        if not index:
            width, height = framing.output_size(scene)
            size, seen = (options.width, round(options.width * height / width)), seen_points(scene)
            pose, subject = side_pose(scene, seen), np.median(seen, axis=0)
            place = light_place(scene, subject)
        with camera_at(scene, pose):
            save(scene, "side", index)
        if not index:
            relight(scene, place, subject, 1)
            trial = np.asarray(capture.render(scene, (size[0] // 16, size[1] // 16))) / 255
            strength = MEAN_LIGHT / to_linear(trial).mean()
        relight(scene, place, subject, strength)
        save(scene, "light", index)
    (options.out / "key.json").write_text(json.dumps(key, indent=2), encoding="utf-8")


if __name__ == "__main__":
    main()
