"""The time of `design-loop apply`, and its result's density: python tools/benchmarks/program.py PROGRAM...

Each program is applied to an empty scene in a process of its own, so starting Blender and saving count too.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
from design_loop.pipeline.blender import files
from PIL import Image
from timing import timed

RUNS = 3
CONSOLE = "from design_loop.pipeline.cli.main import console; console()"


def density(path: Path) -> str:
    scene, faces, instances = files.open_blend(path), {}, 0
    shown: Any
    for shown in bpy.context.evaluated_depsgraph_get().object_instances:
        instances += shown.is_instance
        if shown.object.type == "MESH":
            faces[shown.object.data.as_pointer()] = len(shown.object.data.polygons)
    return f"{len(scene.objects):,} | {sum(faces.values()):,} | {instances:,}"


def measure(program: Path, folder: Path) -> str:
    empty, result = folder / "empty.blend", folder / "result.blend"
    scene = files.empty_scene()
    if (target := program.parent / "../../target.png").exists():  # A run's program means its target's pixels.
        scene.render.resolution_x, scene.render.resolution_y = Image.open(target).size
    files.save_copy(scene, empty)
    words = [sys.executable, "-c", CONSOLE, "apply", str(empty), str(program), "--out", str(result)]
    seconds, before = [], os.times()
    for _ in range(RUNS):
        result.unlink(missing_ok=True)
        seconds.append(timed(lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL)))
    after = os.times()
    processor = after.children_user + after.children_system - before.children_user - before.children_system
    return f"| {program} | {statistics.median(seconds):.1f} | {processor / RUNS:.1f} | {density(result)} |"


if __name__ == "__main__":
    print("| Program | Seconds | Processor seconds | Objects | Unique faces | Instances |", flush=True)
    for argument in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(Path(argument), Path(scratch)), flush=True)
