"""Each speed target beside its baseline. A row is: work, baseline, ours, and how they compare."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import bpy
import speed_meshes
from design_loop.pipeline import examples
from design_loop.pipeline.blender import files
from design_loop.pipeline.runtime.calls import mesh_generation
from design_loop.pipeline.runtime.workers.process import Worker
from design_loop.schemas.parts import Parts
from support.fal import Fal
from support.project import Project
from support.service import GAP, Service, lift, picture
from timing import Rows, apply, command, here, script, timed

IMAGE_SECONDS, MESH_SECONDS = 3, 6
FINE = {"size_ok": True, "position_ok": True, "orientation_ok": True}

ASSEMBLE = """
import json
bpy.ops.wm.read_homefile(use_empty=True)
for part in json.load(open("parts.json"))["parts"]:
    bpy.ops.import_scene.gltf(filepath=f"meshes/{part['name']}.glb")
    bpy.context.object.location = part["world_center"]
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("assembled.blend"))
"""
RENDER = """
import numpy as np
from mathutils import Vector
bpy.ops.wm.open_mainfile(filepath="assembled.blend")
scene = bpy.context.scene
scene.render.engine, scene.cycles.samples = "CYCLES", 64
scene.render.resolution_x, scene.render.resolution_y = 1920, 1080
corners = np.array([one.matrix_world @ Vector(corner) for one in scene.objects for corner in one.bound_box])
middle, diagonal = Vector((corners.min(0) + corners.max(0)) / 2), np.linalg.norm(np.ptp(corners, axis=0))
bpy.ops.object.light_add(type="SUN", rotation=(0.8, 0, 0.5))
bpy.ops.object.camera_add()
scene.camera = bpy.context.object
for number, way in enumerate([(0, -1, 0), (0, -0.01, 1), (-1, 0, 0), (0.6, -0.6, 0.5)]):
    scene.camera.location = middle + Vector(way) * 2.6 * diagonal
    scene.camera.rotation_euler = Vector(way).to_track_quat("Z", "Y").to_euler()
    scene.render.filepath = os.path.abspath(f"view{number}.png")
    bpy.ops.render.render(write_still=True)
"""


@contextmanager
def jobs_timed() -> Iterator[list[tuple[str, float, float]]]:
    """Each worker job's kind, start and end."""
    spans, run = [], Worker.run

    def watched(worker: Worker, job: Any, *rest: Any, **named: Any) -> Any:
        started = time.perf_counter()
        result = yield from run(worker, job, *rest, **named)
        spans.append((type(job).__name__, started, time.perf_counter()))
        return result

    with mock.patch.object(Worker, "run", watched):
        yield spans


@contextmanager
def serving() -> Iterator[tuple[Service, list[str]]]:
    with Service() as service:
        yield service, ["--provider", "openai", "--base-url", service.url, "--yes", "--max-cost", "100"]
        service.shutdown()


def asset_round(folder: Path) -> Rows:
    for make in (speed_meshes.blocks, speed_meshes.cabinet):
        (place := folder / make.__name__).mkdir()
        parts = make(place)
        part = Parts.read(parts).parts[-1]
        lowered = FINE | {"name": part.name, "corrected_world_size": [0.9 * s for s in part.world_size]}
        with serving() as (service, online), jobs_timed() as spans:
            service.script += [
                {"reasoning": "", "score": 50, "parts": [lowered]},
                {"reasoning": "", "score": 90, "parts": []},
            ]
            given = ["--parts", parts, "--meshes", place / "meshes", "--out", place / "out"]
            ending = here(place, "asset", examples.PHOTO, *given, *online)
        assert ending["status"] == "done", ending
        first, later = (end - start for kind, start, end in spans if kind == "AssembleJob")
        baseline = timed(lambda: (script(place, ASSEMBLE), script(place, RENDER)))
        ours = f"{later:.1f} s; the first round, which imports them, {first:.1f} s"
        gain = f"{baseline / later:.0f}x; {baseline / first:.0f}x"
        yield [f"Asset round, {make.__name__}", f"{baseline:.0f} s", ours, gain]


def photo_to_asset(folder: Path) -> Rows:
    words = ["asset", examples.PHOTO, "--parts", examples.FOLDER / "cabinet.json", "--out", "out", "--yes"]
    yield [
        "Photo and parts to a checked export",
        "",
        f"{timed(lambda: command(folder, *words), 3):.1f} s",
        "",
    ]


def cubes(count: int) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    made = [{"op": "primitive", "shape": "cube", "name": f"Crate {n}"} for n in range(count)]
    nudge = {"op": "set", "property": "location", "value": 1, "mode": "add"}
    return made, [nudge | {"name": cube["name"]} for cube in made]


def rollback(folder: Path) -> Rows:
    scene, (made, moves) = files.empty_scene(), cubes(10)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=2_000, y_subdivisions=2_000)
    apply(made, folder)
    ours = timed(lambda: apply([*moves, {"op": "delete", "object": "Nothing"}], folder, fails=True), 5)
    copy = folder / "copy.blend"
    baseline = timed(lambda: (files.save_copy(scene, copy), files.open_blend(copy)))
    yield [
        "Ten commands and their rollback",
        f"{baseline:.2f} s",
        f"{1000 * ours:.1f} ms",
        f"{baseline / ours:.0f}x",
    ]


def simple_commands(folder: Path) -> Rows:
    for count in (200, 2_000):
        files.empty_scene()
        made, moves = cubes(count)
        new, moved = timed(lambda: apply(made, folder)), timed(lambda: apply(moves, folder), 3)  # noqa: B023
        yield [f"{count} commands", "", f"{count / moved:,.0f} `set`/s, {count / new:,.0f} new objects/s", ""]


def generated_parts(folder: Path) -> Rows:
    def one_by_one(tasks: list[Any]) -> Any:
        results = []
        for task in tasks:
            results.append((yield from task))
        return results

    def draw(handler: Any) -> None:
        time.sleep(IMAGE_SECONDS)
        picture(folder / "mesh.png")(handler)

    speed_meshes.block(mesh := folder / "meshes" / "mesh.glb", 2)
    seconds = []
    for together in (one_by_one, mesh_generation.together):
        with Fal(folder) as fal, serving() as (service, online), jobs_timed() as spans:
            fal.mesh_for, fal.latency = lambda _: mesh.read_bytes(), MESH_SECONDS
            service.script += [draw] * 8
            with (
                mock.patch.dict(os.environ, fal.environment),
                mock.patch.object(mesh_generation, "together", together),
            ):
                here(
                    folder,
                    "asset",
                    examples.PHOTO,
                    "--parts",
                    speed_meshes.stack(folder, 8),
                    "--meshes",
                    "fal",
                    "--out",
                    folder / "out",
                    *online,
                )
            fal.shutdown()
        asked = [span for span in spans if span[0] == "AskJob"][:-1]  # The last is the critic's.
        assert len(fal.downloads) == 8
        seconds.append(asked[-1][2] - min(start for _, start, _ in asked))
    yield [
        "8 generated parts",
        f"{seconds[0]:.1f} s",
        f"{seconds[1]:.1f} s",
        f"{seconds[0] / seconds[1]:.1f}x",
    ]


def overhead(folder: Path) -> Rows:
    """All of a round but the render worker's time. The two calls' own plumbing is included."""
    project, rounds = Project(folder), 12
    with serving() as (service, online), jobs_timed() as spans:
        service.respond = lambda role, _: (
            lift(0.4 + len(service.requests) / 1000) if role == "builder" else {"gaps": [GAP]}
        )
        with mock.patch("design_loop.pipeline.match.exit_rules.CHECKPOINT_EVERY", 1_000):
            project.match("--note", "plain", "--max-rounds", rounds, *online)
    marks = [start for kind, start, _ in spans if kind == "InspectJob"]
    assert len(marks) == rounds
    inner = [(kind, end - start) for kind, start, end in spans if marks[1] <= start < marks[-1]]
    asking = sum(seconds for kind, seconds in inner if kind == "AskJob") / (rounds - 2)
    own = (marks[-1] - marks[1] - sum(seconds for _, seconds in inner)) / (rounds - 2)
    yield [
        "Driver overhead per round",
        "",
        f"{1000 * own:.0f} ms; {1000 * (own + asking):.0f} ms with two calls",
        "",
    ]


def start_up(folder: Path) -> Rows:
    command(folder, "asset", "--template", "box", "--out", "box", "--yes")
    status, help_ = (timed(lambda word=word: command(folder, word), 9) for word in ("status", "--help"))
    yield ["`status` and `--help`", "", f"{status:.2f} s and {help_:.2f} s", ""]


ROWS = (asset_round, photo_to_asset, rollback, simple_commands, generated_parts, overhead, start_up)
