"""Whole runs with no model, through the command line, on a scene that the fit was not tuned on.

python tools/benchmarks/loop.py
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from design_loop.pipeline.scene import capture, files
from design_loop.pipeline.workflows import examples
from timing import apply, command

SEEDS = (1, 2, 3)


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
    examples.build(scene, "still_life")
    scene.cycles.seed = 99  # The target's noise is its own.
    capture.render(scene, (512, 384)).save(folder / "target.png")
    for disturb in (lighting, materials):
        for seed in SEEDS:
            scene = files.empty_scene()
            examples.build(scene, "still_life")
            apply(disturb(np.random.default_rng(seed)), folder)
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
        matches(Path(name))
    sys.stdout.flush()
    os._exit(0)
