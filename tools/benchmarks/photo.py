"""Benchmark of the photo fit.

    python tools/benchmarks/photo.py render FOLDER [--seeds ...]     make photos of the templates (needs bpy)
    python tools/benchmarks/photo.py fit FOLDER [--rows ...] [--seeds ...] [--cases]

FOLDER has a folder for each object, with photo.jpg, parts.json (a guess, with landmarks) and truth.json.
"""

import argparse
import json
import os
import sys
import time
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from design_loop.pipeline.asset.parts.boxes import box_corners
from design_loop.pipeline.asset.parts.edits import shift
from design_loop.pipeline.asset.photo_fit.solve import fit_photo
from design_loop.pipeline.geometry.arrays import Array, listed
from design_loop.pipeline.geometry.boxes import aabb, extent
from design_loop.schemas.parts import Parts

# The tests and the benchmark share their makers of photos and guesses.
sys.path.insert(0, str(Path(__file__).parents[2] / "tests" / "asset" / "photo_fit"))
from guesses import resized, stretched

# Seeds below 100 are for development. These are never used for tuning.
REPORTED_SEEDS = [201, 202, 203]
ROWS = {
    "landmarks": "Landmarks",
    "wrong": "Landmarks, one moved by 40 to 250 px",
    "rough": "No landmarks; width and depth 12% off, joints 15% off",
    "scattered": "No landmarks; each side of each part 12% off by itself, joints 15% off",
    "strewn": "The same, and each part's middle off by up to 3% of the body",
}
Truth = dict[str, dict[str, Any]]


def paired(parts: Parts, truth: list[dict[str, Any]]) -> Truth:
    """The truth for each part: the nearest true part with its kind of joint."""

    def distance(part: Any, true: dict[str, Any]) -> float:
        middle = np.add(true["closed_min"], true["closed_max"]) / 2
        return np.linalg.norm(middle - part.world_center) + 10 * (true["joint_type"] != part.joint_type)

    return {part.name: min(truth, key=lambda true: distance(part, true)) for part in parts.parts}


def true_box(true: dict[str, Any]) -> Array:
    return np.array([true["closed_min"], true["closed_max"]])


def true_value(part: Any, true: dict[str, Any]) -> float:
    return true["value_in_photo"] * float(np.sign(np.dot(true["axis"], part.joint.axis)))


def start_of(row: str, parts: Parts, truth: Truth, random: np.random.Generator) -> Parts:
    parts = parts.model_copy(deep=True)
    if row == "wrong":
        marks = [mark for part in parts.parts for mark in part.landmarks]
        mark, angle = marks[random.integers(len(marks))], random.uniform(0, 2 * np.pi)
        mark.pixel = listed(mark.pixel + random.uniform(40, 250) * np.array([np.cos(angle), np.sin(angle)]))
    if row in ("landmarks", "wrong"):
        return parts
    factors = extent(true_box(truth[parts.root.name])) / parts.root.world_size
    factors[:2] *= 1 + 0.12 * random.choice([-1, 1], 2) * (row == "rough")
    parts = stretched(parts, factors)
    for part in parts.parts:
        part.landmarks = []
        if row != "rough":
            resized(part, 1 + 0.12 * random.choice([-1, 1], 3) * [1, 1, part.parent is not None])
        if row == "strewn" and part.parent:
            shift(parts, part, random.uniform(-0.03, 0.03, 3) * parts.root.world_size)
        if "value_in_photo" in truth[part.name]:
            part.joint.value_in_photo = true_value(part, truth[part.name]) * random.choice([0.85, 1.15])
    return parts


def errors_of(parts: Parts, truth: Truth) -> tuple[list[float], list[float], list[float]]:
    """The body's width and depth in percent, the open doors' angles, and moving parts' edges in mm."""
    body = 100 * np.abs(parts.root.world_size / extent(true_box(truth[parts.root.name])) - 1)[:2]
    angles, edges = [], []
    for part in parts.parts:
        true = truth[part.name]
        if "value_in_photo" in true and not true.get("hidden"):
            edges += list(1000 * np.abs(aabb(box_corners(part)) - true_box(true))[:, [0, 2]].ravel())
            if part.joint_type == "revolute" and true["value_in_photo"]:
                angles.append(abs(part.joint.value_in_photo - true_value(part, true)))
    return list(body), angles, edges


def summary(values: list[float]) -> str:
    return " / ".join(f"{v:.2f}" for v in np.percentile(values, [50, 90, 100])) if values else "-"


def run_row(row: str, folders: list[Path], seeds: list[int], *, cases: bool) -> None:
    columns: list[list[float]] = [[] for _ in range(5)]
    unsolved = 0
    for folder in folders:
        given, stated = Parts.read(folder / "parts.json"), json.loads((folder / "truth.json").read_text())
        truth = paired(given, stated["parts"])
        for seed in seeds[:1] if row == "landmarks" else seeds:
            start = start_of(
                row, given, truth, np.random.default_rng([seed, zlib.crc32(folder.name.encode())])
            )
            wall, cpu = time.perf_counter(), time.process_time()
            fit = fit_photo(start, folder / "photo.jpg", height=stated["height_m"])
            times = [time.process_time() - cpu], [time.perf_counter() - wall]
            errors = errors_of(fit.parts, truth)
            unsolved += fit.view is None
            for column, values in zip(columns, (*errors, *times), strict=True):
                column += values
            if cases:
                body, angles, edges = (np.round(values, 1) for values in errors)
                print(f"  {folder.name} {seed}: {body}% {angles}° {np.median(edges):.1f} mm", end=" ")
                print(
                    f"support {fit.edge_support:.2f}, {len(fit.rejected)} rejected, camera {bool(fit.view)}"
                )
    print(
        f"| {ROWS[row]} | {len(columns[3])} | {unsolved} | {' | '.join(map(summary, columns))} |", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["render", "fit"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=REPORTED_SEEDS)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--only", default="*", help="a pattern for the objects' names, such as '*clutter*'")
    parser.add_argument("--cases", action="store_true", help="print every case")
    options = parser.parse_args()
    if options.job == "render":
        from studio import render_cases

        render_cases(options.folder, options.seeds)
        sys.stdout.flush()
        os._exit(0)  # the bpy module can hang while it shuts down
    folders = sorted(path.parent for path in options.folder.glob(f"{options.only}/truth.json"))
    print("Median / 90th percentile / worst\n")
    print(
        "| Start | Fits | No camera | Body, % | Door angle, ° | Edges, mm | CPU, s | Wall, s |\n"
        + "|---" * 8
        + "|"
    )
    for row in options.rows:
        run_row(row, folders, options.seeds, cases=options.cases)


if __name__ == "__main__":
    main()
