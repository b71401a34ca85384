"""The time that each step of a round takes on a dense scene: python tools/benchmarks/dense.py

The scene has 40 sections of 65 pieces, each with its own mesh, and about 680,000 faces and 200,000 instances.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from design_loop.pipeline.blender import files, meshes, summary
from design_loop.pipeline.blender.audit.scenes import check_scene, scene_digest
from design_loop.pipeline.blender.fit_stage.scene_stage import staged
from design_loop.pipeline.blender.transactions import execution
from design_loop.pipeline.blender.transactions.edit import Edit, Workspace
from design_loop.pipeline.geometry.transforms import compose
from design_loop.pipeline.modeling.array_files import write_geometry, write_placements
from design_loop.pipeline.modeling.library.surfaces import stone
from design_loop.pipeline.modeling.model import Geometry, Placements
from design_loop.schemas.fit import FitOptions
from design_loop.schemas.spec import match_spec
from design_loop.schemas.transactions import Transaction

SECTIONS, PIECES, SCATTERS, COPIES = 40, 65, 10, 20_000


def lump(random: np.random.Generator, side: int = 16) -> Geometry:
    """A rough ring."""
    u, v = np.mgrid[:side, :side] * 2 * np.pi / side
    tube = 0.15 + 0.02 * random.random(u.shape)
    points = np.stack(
        [(0.4 + tube * np.cos(v)) * np.cos(u), (0.4 + tube * np.cos(v)) * np.sin(u), tube * np.sin(v)], -1
    )
    index = np.arange(side * side).reshape(side, side)
    quads = np.stack([np.roll(index, shift, (0, 1)) for shift in ((0, 0), (-1, 0), (-1, -1), (0, -1))], -1)
    return Geometry.from_faces(points, quads.reshape(-1, 4))


def village(folder: Path, pieces: int = PIECES, seed: int = 0) -> list[dict[str, Any]]:
    """The faces are shared among the `pieces` of each section."""
    random, side = np.random.default_rng(seed), round(16 * (PIECES / pieces) ** 0.5)
    leaf = write_geometry(
        folder, Geometry.from_faces([[0, 0, 0], [0.05, 0, 0.1], [0, 0, 0.2], [-0.05, 0, 0.1]], [[0, 1, 2, 3]])
    )

    def places(count: int, extent: list[float]) -> str:
        matrices = compose(random.random((count, 3)) * extent, random.random((count, 3)), np.ones((count, 3)))
        return write_placements(folder, Placements(matrices))

    commands: list[dict[str, Any]] = [
        {"op": "prototype", "name": "Tree"},
        {
            "op": "mesh_file",
            "name": "Leaves",
            "parent": "Tree",
            "file": leaf,
            "placements": places(5_000, [2, 2, 3]),
        },
        {"op": "section", "name": "Forest"},
        {
            "op": "instances",
            "name": "Trees",
            "parent": "Forest",
            "prototype": "Tree",
            "placements": places(300, [60, 60, 0]),
        },
    ]
    for number in range(SECTIONS):
        name, x, y = f"House {number}", number % 8 * 7, number // 8 * 7
        commands.append(stone().model_dump() | {"name": name})
        commands.append({"op": "section", "name": name, "location": [x, y, 0]})
        common = {"op": "mesh_file", "parent": name, "material": name}
        for piece in range(pieces):
            place = {"location": [x + piece % 5, y, 0.15 + piece // 5 * 0.3]}
            commands.append(
                common
                | place
                | {"name": f"{name} {piece}", "file": write_geometry(folder, lump(random, side))}
            )
        if number < SCATTERS:
            grass = {"name": f"{name} grass", "file": leaf, "placements": places(COPIES, [6, 6, 0])}
            commands.append(common | grass | {"location": [x, y, 0]})
    return commands


SET = [
    {"op": "primitive", "shape": "plane", "name": "Ground", "size": [200, 200, 0]},
    {"op": "camera", "name": "Camera", "location": [25, -40, 25], "look_at": [25, 15, 0]},
]


@contextmanager
def clocked(label: str) -> Iterator[None]:
    started = time.perf_counter(), time.process_time()
    yield
    print(
        f"| {label} | {time.perf_counter() - started[0]:.2f} | {time.process_time() - started[1]:.2f} |",
        flush=True,
    )


def main(folder: Path, pieces: int) -> None:
    scene, workspace, commands = files.empty_scene(), Workspace("run", folder), village(folder, pieces)

    def apply(request_id: str, commands: list[dict[str, Any]]) -> None:
        reply = execution.apply(scene, Transaction(request_id=request_id, commands=commands), workspace)
        assert not reply.error, reply.error

    print("| Step | Seconds | Processor seconds |\n|---|---|---|")
    with clocked("Apply"):
        apply("1", SET + commands)
    with clocked("Replace one section"):
        apply(
            "2", [c for c in commands if "House 3" in (c["name"], c.get("parent")) and c["op"] != "material"]
        )
    with clocked("Take that back"):
        execution.rewind(scene, 1, workspace)
    edit = Edit(scene, workspace)
    with clocked("Summary"):
        summary.describe(edit.guard, edit.evaluated(), edit.frame, 6_000)
    with clocked("Checks"):
        checks = check_scene(scene, match_spec(), gated=meshes.gated(edit.guard))
    assert not [check.detail for check in checks if check.blocks]
    with clocked("Digest"):
        scene_digest(scene)
    with (
        clocked("The fit's set-up, and one test of support"),
        staged(scene, 1.5, FitOptions(owner="run")) as stage,
    ):
        stage.support("House 9")
    with clocked("Revert"):
        execution.rewind(scene, 0, workspace)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else PIECES)
