"""Each feature at its usual size and at ten times that, by command line and by operator.

A row is: feature, size, command line, operator. Each time is of a fresh process, Blender's start included.
"""

import json
import shutil
from pathlib import Path

import bpy
import speed_meshes
from design_loop.pipeline import examples
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.render import capture
from PIL import Image
from speed_targets import cubes
from timing import Rows, apply, command, script, timed


def operator(folder: Path, call: str, blend: str = "") -> str:
    opening = f"bpy.ops.wm.open_mainfile(filepath={blend!r})" if blend else ""
    enabling = "import addon_utils; addon_utils.enable('design_loop', default_set=True)"
    code = f"{enabling}\n{opening}\nbpy.ops.design_loop.{call}"
    return f"{timed(lambda: script(folder, code)):.1f} s"


def cli(folder: Path, *words: object) -> str:
    return f"{timed(lambda: command(folder, *words)):.1f} s"


def match(folder: Path) -> Rows:
    """The example, with lights and colours spoiled, among pebbles."""
    for pebbles, pixels in ((10, (512, 384)), (406, (1620, 1215))):
        scene = files.empty_scene()
        examples.build(scene, "still_life")
        pebble = {
            "op": "primitive",
            "shape": "icosphere",
            "name": "Pebble",
            "size": [0.015] * 3,
            "segments": 8,
        }
        apply([pebble, {"op": "scatter", "object": "Pebble", "on": "Table", "count": pebbles}], folder)
        capture.render(scene, pixels).save(folder / "target.png")
        apply(json.loads((examples.FOLDER / "still_life_spoiled.json").read_text())["commands"], folder)
        files.save_copy(scene, folder / "scene.blend")
        size, name = f"{len(scene.objects)} objects", f"matched{pebbles}.blend"
        by_command = cli(folder, "match", "scene.blend", "--target", "target.png", "--out", "out.blend")
        yield [
            "Match, no model",
            f"{size}, a target {pixels[0]} pixels wide",
            by_command,
            operator(folder, f"run(target='target.png', out={name!r})", "scene.blend"),
        ]
        yield ["Revert the run", size, "", operator(folder, "restore(round=0)", name)]
        yield ["Report", size, cli(folder, "report"), ""]


def asset(folder: Path) -> Rows:
    for drawers in (3, 39):
        columns, height = 1 if drawers < 10 else 3, 0.9
        tall, wide = height * columns / drawers, 0.9 / columns
        parts = [
            {"name": "body", "parent": None, "world_size": [0.94, 0.5, 0.94], "world_center": [0, 0, 0.47]}
        ]
        for n in range(drawers):
            center = [wide * (n % columns + 0.5) - 0.45, -0.03, 0.02 + tall * (n // columns + 0.5)]
            drawer = {
                "name": f"drawer {n}",
                "parent": "body",
                "joint_type": "prismatic",
                "world_center": center,
            }
            parts.append(drawer | {"world_size": [wide - 0.02, 0.46, tall - 0.015]})
        (folder / "parts.json").write_text(json.dumps({"object": "chest of drawers", "parts": parts}))
        size, call = f"{len(parts)} parts", "asset(parts='parts.json', out='out', dir='.', yes=True)"
        yield [
            "Asset from parts",
            size,
            cli(folder, "asset", "--parts", "parts.json", "--out", "out", "--yes"),
            operator(folder, call),
        ]
        yield [
            "Check its USD",
            size,
            cli(folder, "check", "out/robot.usda"),
            operator(folder, "check_file(filepath='out/robot.usda')"),
        ]


def asset_from_photo(folder: Path) -> Rows:
    shutil.copyfile(examples.FOLDER / "cabinet.json", folder / "parts.json")
    for size in ((1680, 1260), (5312, 3984)):
        with Image.open(examples.PHOTO) as photo:
            photo.resize(size).save(folder / "photo.jpg", quality=92)
        yield [
            "Asset from a photo and parts",
            f"{size[0] * size[1] / 1e6:.0f} megapixels",
            cli(folder, "asset", "photo.jpg", "--parts", "parts.json", "--out", "out", "--yes"),
            operator(folder, "asset(photo='photo.jpg', parts='parts.json', out='out', dir='.', yes=True)"),
        ]


def asset_from_meshes(folder: Path) -> Rows:
    speed_meshes.stack(folder, 4)
    for cuts in (58, 183):
        for number in range(4):
            speed_meshes.block(folder / "meshes" / f"block{number}.glb", cuts)
        yield [
            "Asset from four meshes",
            f"{12 * cuts**2:,} triangles each",
            cli(folder, "asset", "--parts", "parts.json", "--meshes", "meshes", "--out", "out", "--yes"),
            operator(folder, "asset(parts='parts.json', meshes='meshes', out='out', dir='.', yes=True)"),
        ]


def check(folder: Path) -> Rows:
    for segments in (224, 708):
        scene = files.empty_scene()
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=segments, y_subdivisions=segments)
        files.save_copy(scene, folder / "mesh.blend")
        size = f"{2 * len(bpy.context.object.data.polygons):,} triangles"
        yield [
            "Check a scene",
            size,
            cli(folder, "check", "mesh.blend"),
            operator(folder, "check_scene()", "mesh.blend"),
        ]


def transaction(folder: Path) -> Rows:
    files.save_copy(files.empty_scene(), folder / "empty.blend")
    for count in (100, 1_000):
        made, moves = cubes(count)
        (folder / "commands.json").write_text(json.dumps({"commands": made + moves}))
        size = f"{2 * count} commands"
        yield ["Apply", size, cli(folder, "apply", "empty.blend", "commands.json", "--out", "out.blend"), ""]
        yield ["Validate", size, cli(folder, "validate", "commands.json"), ""]


def batch(folder: Path) -> Rows:
    for count in (2, 20):
        (photos := folder / f"photos{count}").mkdir()
        for number in range(count):
            shutil.copyfile(examples.PHOTO, photos / f"{number}.jpg")
        words = ["batch", photos, "--template", "cabinet", "--height", 0.9, "--yes", "--out", f"out{count}"]
        yield ["Batch", f"{count} photos", f"{cli(folder, *words)}; run again, {cli(folder, *words)}", ""]


ROWS = (match, asset, asset_from_photo, asset_from_meshes, check, transaction, batch)
