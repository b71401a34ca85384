"""How long layer 1 takes on a million triangles, from Blender's data to the list of checks.

python tools/benchmarks/checks.py [CASE ...]
"""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from design_loop.pipeline.blender import files, rna
from design_loop.pipeline.blender.audit.reading import SceneMeshes, evaluated
from design_loop.pipeline.blender.audit.scenes import check_validity

ops: Any = bpy.ops
context: Any = bpy.context


def _reshape(change: Callable[[np.ndarray], np.ndarray]) -> None:
    mesh = context.object.data
    mesh.vertices.foreach_set("co", change(rna.array(mesh.vertices, "co", np.float32, 3)).ravel())
    mesh.update()


def _subdivided(levels: int) -> None:
    context.object.modifiers.new("Subdivision", "SUBSURF").levels = levels
    ops.object.modifier_apply(modifier="Subdivision")


def scan() -> None:
    """A lumpy closed surface with fine noise."""
    ops.mesh.primitive_ico_sphere_add(subdivisions=9)
    noise = np.random.default_rng(0).normal(0, 1e-4, (len(context.object.data.vertices), 1))
    _reshape(lambda p: p * (1 + noise + 0.15 * np.sin(7 * p).prod(1, keepdims=True)).astype(np.float32))


def pierced() -> None:
    """The scan, with one cap pushed out through the far side."""
    scan()
    _reshape(lambda p: p - np.float32([0, 0, 25]) * np.clip(p[:, 2:] - 0.88, 0, None))


def sphere() -> None:
    ops.mesh.primitive_uv_sphere_add(segments=250, ring_count=126)
    _subdivided(2)


def monkey() -> None:
    ops.mesh.primitive_monkey_add()
    _subdivided(5)


def terrain() -> None:
    ops.mesh.primitive_grid_add(x_subdivisions=708, y_subdivisions=708)
    _reshape(lambda p: p + np.float32([0, 0, 0.1]) * np.sin(9 * p[:, :2]).prod(1, keepdims=True))


def sheet() -> None:
    """Both sides of a wavy wall that is as thick as its edges are long."""
    ops.mesh.primitive_grid_add(x_subdivisions=500, y_subdivisions=500)
    _reshape(lambda p: p + np.float32([0, 0, 0.1]) * np.sin(9 * p[:, :2]).prod(1, keepdims=True))
    context.object.modifiers.new("Wall", "SOLIDIFY").thickness = 0.004


def cubes() -> None:
    ops.mesh.primitive_cube_add()
    row = context.object.modifiers.new("Row", "ARRAY")
    row.count, row.relative_offset_displace.x = 83_334, 1.5


def objects() -> None:
    """A thousand meshes: spheres, rings and heads."""
    for add in (
        ops.mesh.primitive_uv_sphere_add,
        ops.mesh.primitive_torus_add,
        ops.mesh.primitive_monkey_add,
    ):
        add()
        source = context.object
        for index in range(333):
            copy = source.copy()
            copy.data, copy.location = source.data.copy(), (3 * index, 0, 0)
            context.collection.objects.link(copy)


def main(names: list[str]) -> None:
    print("case      triangles  wall s  CPU s  fails")
    for case in (scan, pierced, sphere, monkey, terrain, sheet, cubes, objects):
        if names and case.__name__ not in names:
            continue
        scene = files.empty_scene()
        case()
        with evaluated(scene) as depsgraph:
            wall, cpu = time.perf_counter(), time.process_time()
            reading = SceneMeshes(scene, depsgraph)
            checks = check_validity(scene, reading)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        triangles = sum(item.triangles for item in reading.items)
        failed = ", ".join(sorted({check.check for check in checks if not check.passed}))
        print(f"{case.__name__:8}{triangles:11,}{wall:8.2f}{cpu:7.2f}  {failed}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
    os._exit(0)
