"""Each speed target beside its baseline. A row is: work, baseline, ours, and how they compare."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import bpy
import numpy as np
from design_loop.pipeline.run.workers import Worker
from design_loop.pipeline.scene import files
from design_loop.pipeline.workflows import examples, purchases
from PIL import Image
from support.fal import Fal
from support.project import Project
from support.service import GAP, Service, lift, picture
from timing import Rows, apply, command, here, script, timed

IMAGE_SECONDS, MESH_SECONDS = 3, 6
FINE = {"size_ok": True, "position_ok": True, "orientation_ok": True}

ASSEMBLE = """
bpy.ops.wm.read_homefile(use_empty=True)
for number in range(4):
    bpy.ops.import_scene.gltf(filepath=f"meshes/block{number}.glb")
    bpy.context.object.location.z = 0.5 * number
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("assembled.blend"))
"""
RENDER = """
from mathutils import Vector
bpy.ops.wm.open_mainfile(filepath="assembled.blend")
scene = bpy.context.scene
scene.render.engine, scene.cycles.samples = "CYCLES", 64
scene.render.resolution_x, scene.render.resolution_y = 1920, 1080
bpy.ops.object.light_add(type="SUN", rotation=(0.8, 0, 0.5))
bpy.ops.object.camera_add()
scene.camera = bpy.context.object
for number, way in enumerate([(0, -1, 0), (0, -0.01, 1), (-1, 0, 0), (0.6, -0.6, 0.5)]):
    scene.camera.location = Vector(way) * 5.5 + Vector((0, 0, 0.75))
    scene.camera.rotation_euler = Vector(way).to_track_quat("Z", "Y").to_euler()
    scene.render.filepath = os.path.abspath(f"view{number}.png")
    bpy.ops.render.render(write_still=True)
"""


def stack(folder: Path, count: int) -> Path:
    parts = [
        {"name": f"block{n}", "description": f"block {n}", "parent": "block0" if n else None}
        | {"world_size": [0.5] * 3, "world_center": [0, 0, 0.25 + 0.5 * n]}
        for n in range(count)
    ]
    (folder / "parts.json").write_text(json.dumps({"object": "stack", "parts": parts}))
    return folder / "parts.json"


def textured_glb(path: Path, cuts: int) -> None:
    """A block of 12 times `cuts` squared triangles, with a texture of 1024 pixels."""
    files.empty_scene()
    bpy.ops.mesh.primitive_cube_add(size=0.5)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide(number_cuts=cuts - 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    noise = np.random.default_rng(list(path.name.encode())).integers(0, 255, (64, 64, 3), np.uint8)
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(noise).resize((1024, 1024)).save(texture := path.parent.parent / f"{path.stem}.png")
    material = bpy.data.materials.new("Skin")
    material.use_nodes = True
    node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.load(str(texture))
    material.node_tree.links.new(node.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
    bpy.context.object.data.materials.append(material)
    bpy.ops.export_scene.gltf(filepath=str(path))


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
    for number in range(4):
        textured_glb(folder / "meshes" / f"block{number}.glb", 58)
    turn = FINE | {"name": "block3", "suggested_rotation_delta": [0, 0, 30]}
    with serving() as (service, online), jobs_timed() as spans:
        service.script += [
            {"reasoning": "", "score": 50, "parts": [turn]},
            {"reasoning": "", "score": 90, "parts": []},
        ]
        given = ["--parts", stack(folder, 4), "--meshes", folder / "meshes", "--out", folder / "out"]
        ending = here(folder, "asset", examples.PHOTO, *given, *online)
    assert ending["status"] == "done", ending
    first, later = (end - start for kind, start, end in spans if kind == "AssembleJob")
    baseline = timed(lambda: (script(folder, ASSEMBLE), script(folder, RENDER)))
    ours = f"{later:.1f} s; the first round, which imports them, {first:.1f} s"
    yield ["Asset round", f"{baseline:.0f} s", ours, f"{baseline / later:.0f}x; {baseline / first:.0f}x"]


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

    textured_glb(mesh := folder / "meshes" / "mesh.glb", 2)
    seconds = []
    for together in (one_by_one, purchases.together):
        with Fal(folder) as fal, serving() as (service, online), jobs_timed() as spans:
            fal.mesh_for, fal.latency = lambda _: mesh.read_bytes(), MESH_SECONDS
            service.script += [draw] * 8
            with (
                mock.patch.dict(os.environ, fal.environment),
                mock.patch.object(purchases, "together", together),
            ):
                here(
                    folder,
                    "asset",
                    examples.PHOTO,
                    "--parts",
                    stack(folder, 8),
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
        with mock.patch("design_loop.pipeline.workflows.exit_rules.CHECKPOINT_EVERY", 1_000):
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
