"""Times the loop's own machinery, and whole runs with no model through the command line.

python tools/benchmarks/loop.py [machinery] [matches]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from design_loop.pipeline.cli import demo
from design_loop.pipeline.scene import capture, files, transactions
from design_loop.pipeline.scene.edit import Workspace
from design_loop.schemas.transactions import Transaction

COMMAND = Path(sys.executable).with_name("design-loop")
SEEDS = (1, 2, 3)


def timed(act: Callable[[], object], times: int = 3) -> float:
    def once() -> float:
        started = time.perf_counter()
        act()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(times))


def apply(commands: list[dict[str, Any]], *, fails: bool = False) -> None:
    reply = transactions.apply(
        bpy.context.scene, Transaction(commands=commands), Workspace("benchmark", Path())
    )
    assert bool(reply.error) == fails, reply.error


def command(folder: Path, *words: str) -> bytes:
    return subprocess.run([COMMAND, *words], cwd=folder, capture_output=True).stdout


def machinery(folder: Path) -> None:
    for count in (200, 2_000):
        files.empty_scene()
        cubes = [{"op": "primitive", "shape": "cube", "name": f"Cube {n}"} for n in range(count)]
        moves = [
            {"op": "set", "name": cube["name"], "property": "location", "value": 1, "mode": "add"}
            for cube in cubes
        ]
        made, moved = timed(lambda: apply(cubes), 1), timed(lambda: apply(moves))  # noqa: B023
        print(f"{count} objects: {count / made:.0f} new objects/s, {count / moved:.0f} set commands/s")

    scene = files.empty_scene()
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=2_000, y_subdivisions=2_000)
    apply(cubes[:10])
    rollback = timed(lambda: apply([*moves[:10], {"op": "delete", "object": "Nothing"}], fails=True))
    saving = timed(lambda: files.save_mirror(scene, folder / "large.blend"), 1)
    opening = timed(lambda: files.open_blend(folder / "large.blend"), 1)
    print(f"4 million vertices: 10 commands and their rollback {rollback:.4f} s")
    print(f"4 million vertices: saving a copy {saving:.2f} s, reopening it {opening:.2f} s")

    command(folder, "asset", "--template", "box", "--out", "box")
    for word in ("--help", "status"):
        print(f"design-loop {word}: {timed(partial(command, folder, word), 5):.2f} s")


def lighting(random: np.random.Generator) -> list[dict[str, Any]]:
    commands = []
    for name in ("Window", "Fill", "Glow"):
        factor = random.uniform(1.5, 3) ** random.choice([-1, 1])
        commands.append(
            {"op": "set", "name": name, "property": "light.energy", "value": factor, "mode": "multiply"}
        )
        commands.append(
            {
                "op": "set",
                "name": name,
                "property": "light.color",
                "value": random.uniform(0.5, 1, 3).tolist(),
            }
        )
    # The scene is about a third of a room's size, so its key light moves a third of 1 to 2 m.
    step = random.normal(size=3)
    step *= random.uniform(1, 2) / 3 / np.linalg.norm(step)
    return [
        *commands,
        {"op": "set", "name": "Window", "property": "location", "value": step.tolist(), "mode": "add"},
    ]


def materials(random: np.random.Generator) -> list[dict[str, Any]]:
    names = random.choice(
        ["Plaster", "Terracotta", "Porcelain", "Blue Glaze", "Orange Peel", "Pear Skin"], 4, replace=False
    )
    return [
        {"op": "set", "kind": "material", "name": str(name), "property": key, "value": value}
        for name in names
        for key, value in (
            ("base_color", random.uniform(0.05, 0.85, 3).tolist()),
            ("roughness", random.uniform(0.1, 0.9)),
        )
    ]


def matches(folder: Path) -> None:
    scene = files.empty_scene()
    demo.build(scene, "still_life")
    scene.cycles.seed = 99  # The target's noise is its own.
    capture.render(scene, (512, 384)).save(folder / "target.png")
    for disturb in (lighting, materials):
        for seed in SEEDS:
            scene = files.empty_scene()
            demo.build(scene, "still_life")
            apply(disturb(np.random.default_rng(seed)))
            files.save_copy(scene, folder / "scene.blend")
            words = ["match", "scene.blend", "--target", "target.png", "--out", "result.blend", "--json"]
            result = json.loads(command(folder, *words))
            left = result["rounds"][result["result_round"]]["error"] / result["rounds"][0]["error"]
            print(
                f"{disturb.__name__}, seed {seed}: {left:.2%} left after {result['seconds']:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for part in sys.argv[1:] or ("machinery", "matches"):
            {"machinery": machinery, "matches": matches}[part](Path(name))
    sys.stdout.flush()
    os._exit(0)
