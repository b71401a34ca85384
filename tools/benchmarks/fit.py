"""Benchmark of the scene fit: disturb a scene, fit it to a render of the original, and see what is left.

    python tools/benchmarks/fit.py --out DIR [--scenes ...] [--rows ...] [--seeds ...]

Results are appended to DIR/results.jsonl. Cases that are already there are skipped, so an empty
`--seeds` only prints the tables.
"""

import argparse
import json
import math
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from design_loop.pipeline.blender.transactions.properties import editable
from design_loop.pipeline.match.fitting import fit_scene
from design_loop.schemas.fit import FitOptions
from fit_rows import ROWS
from fit_scenes import SCENES, Cast, aim
from mathutils import Matrix
from PIL import Image

# Seeds below 100 are for development. These are never used for tuning.
REPORTED_SEEDS = [301, 302, 303, 304, 305]
# The target has noise of its own. Results are compared with another render of the truth, whose noise they
# share, so that a perfect fit scores 0. The fit uses neither seed, and never denoises.
TARGET_SEED, TARGET_SAMPLES = 41, 32
SCORING_SEED, SCORING_SAMPLES = 77, 6


def shoot(path: Path, width: int, seed: int = SCORING_SEED, samples: int = SCORING_SAMPLES) -> Any:
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = width, width * 3 // 4
    scene.render.filepath = str(path)
    scene.cycles.seed, scene.cycles.samples, scene.eevee.taa_render_samples = seed, samples, samples
    scene.cycles.denoising_quality = scene.cycles.denoising_prefilter = "FAST"
    bpy.ops.render.render(write_still=True)
    return load(path)


def load(path: Path) -> Any:
    return np.asarray(Image.open(path).convert("RGB"), float) / 255


def shoot_aside(path: Path, cast: Cast, eye: Any) -> Any:
    """From a camera that the fit never sees: 40 degrees around the true one."""
    scene = bpy.context.scene
    other = bpy.data.objects.new("Aside", bpy.data.cameras.new("Aside"))
    scene.collection.objects.link(other)
    other.location, other.data.lens = Matrix.Rotation(math.radians(-40), 3, "Z") @ eye, 40
    aim(other, cast.focus)
    own, scene.camera = scene.camera, other
    image = shoot(path, 192)
    scene.camera = own
    bpy.data.objects.remove(other)
    return image


def facts(cast: Cast) -> dict[str, Any]:
    """The values whose distance from the truth is reported."""
    key = cast.lights[0]
    # Only a sun's direction matters, so it counts as standing 5 m away.
    source = 5 * key.rotation_euler.to_matrix().col[2] if key.data.type == "SUN" else key.location
    return {
        "camera_m": np.array([bpy.context.scene.camera.location]),
        "props_m": np.array([prop.location for prop in cast.props]),
        "key_m": np.array([source]),
        "light_stops": np.log2(
            [np.array(light.data.color) * light.data.energy + 1e-3 for light in cast.lights]
        )
        / 3**0.5,
    }


def distances(cast: Cast, truth: dict[str, Any]) -> dict[str, float]:
    return {
        name: float(np.linalg.norm(now - truth[name], axis=1).mean()) for name, now in facts(cast).items()
    }


def run_case(name: str, row: str, seed: int, out: Path) -> dict[str, Any]:
    cast = SCENES[name]()
    scene = bpy.context.scene
    truth, eye = facts(cast), scene.camera.location.copy()
    target, front, aside = (out / f"{name}{suffix}.png" for suffix in ("", "-front", "-aside"))
    if not aside.exists():
        shoot(target, 512, TARGET_SEED, TARGET_SAMPLES)
        shoot(front, 512)
        shoot_aside(aside, cast, eye)
    wanted, wanted_aside = load(front), load(aside)
    if row == "jpeg":
        Image.open(target).convert("RGB").save(target := out / "compressed.jpg", quality=60 + seed % 5 * 8)
    ROWS[row](cast, np.random.default_rng([seed, list(ROWS).index(row)]))

    def errors(moment: str) -> list[float]:
        shot = shoot(out / f"{name}-{row}-{seed}-{moment}.png", 512)
        # Where only the camera is wrong, another camera sees no error to remove.
        other = wanted_aside if row in ("camera", "jpeg") else shoot_aside(out / "aside.png", cast, eye)
        return [float(((shot - wanted) ** 2).mean()), float(((other - wanted_aside) ** 2).mean())]

    before, off_before = [0.0, 0.0] if row == "jpeg" else errors("before"), distances(cast, truth)
    improvements: list[float] = []
    start, start_cpu = time.perf_counter(), time.process_time()
    result = fit_scene(
        scene,
        target,
        FitOptions(),
        progress=lambda share, text: None,
        improved=lambda commands: improvements.append(time.perf_counter() - start),
        cancelled=lambda: False,
    )
    wall, cpu = time.perf_counter() - start, time.process_time() - start_cpu
    knobs = {
        tuple(knob.property.model_dump().values()): knob for knob in editable(scene, FitOptions().scope, "")
    }
    for command in result.commands:
        knobs[command.kind, command.name, command.property].put(command.value)
    after = errors("after") if result.commands else before
    return {
        "scene": name, "row": row, "seed": seed, "before": before, "after": after,
        "off_before": off_before, "off_after": distances(cast, truth), "wall_s": wall, "cpu_s": cpu,
        "first_s": improvements[0] if improvements else None, "findings": result.findings,
        "commands": len(result.commands), "match": result.quality.level if result.quality else None,
    }  # fmt: skip


def table(results: list[dict[str, Any]]) -> str:
    def spread(values: list[float], form: str) -> str:
        return f"{statistics.median(values):{form}} ({max(values):{form}})" if values else "–"

    lines = [
        "| Scene | Row | Seeds | Error left | From a second camera | Commands | Wall s | CPU s | First s |",
        "|---|---|---|---|---|---|---|---|---|",
    ]
    for name in SCENES:
        for row in ROWS:
            if cases := [case for case in results if (case["scene"], case["row"]) == (name, row)]:
                cells = [name, row, str(len(cases))]
                for view in (0, 1):
                    shares = [
                        case["after"][view] / case["before"][view] for case in cases if case["before"][view]
                    ]
                    cells.append(spread(shares, ".2%"))
                for field, form in (
                    ("commands", ".0f"),
                    ("wall_s", ".0f"),
                    ("cpu_s", ".0f"),
                    ("first_s", ".1f"),
                ):
                    cells.append(spread([case[field] for case in cases if case[field] is not None], form))
                lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def truth_table(results: list[dict[str, Any]]) -> str:
    """For the rows that no fit can match exactly: the distance from the truth, case by case."""
    fields = ["camera_m", "props_m", "key_m", "light_stops"]
    lines = [f"| Scene | Row | Seed | {' | '.join(fields)} |", "|---" * 7 + "|"]
    for case in sorted(results, key=lambda case: (case["row"], case["scene"], case["seed"])):
        if case["row"] in ("swapped", "jpeg"):
            cells = [f"{case['off_before'][field]:.3f} → {case['off_after'][field]:.3f}" for field in fields]
            lines.append(f"| {case['scene']} | {case['row']} | {case['seed']} | {' | '.join(cells)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--scenes", nargs="*", choices=SCENES, default=list(SCENES))
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=list(ROWS))
    parser.add_argument("--seeds", nargs="*", type=int, default=REPORTED_SEEDS)
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    log = out / "results.jsonl"
    results = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    done = {(case["scene"], case["row"], case["seed"]) for case in results}
    # Blender logs every render to standard output.
    report = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for seed in arguments.seeds:
        for name in arguments.scenes:
            for row in arguments.rows:
                if (name, row, seed) not in done:
                    results.append(case := run_case(name, row, seed, out))
                    with log.open("a") as file:
                        print(json.dumps(case), file=file)
                    print(
                        f"{name} {row} {seed}: {case['after'][0] / (case['before'][0] or 1):.2%} left",
                        file=sys.stderr,
                    )
    print(table(results), truth_table(results), sep="\n\n", file=report, flush=True)


if __name__ == "__main__":
    main()
    os._exit(0)  # The bpy module can hang on the way out.
