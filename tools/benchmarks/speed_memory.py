"""Fifty rounds that each replace an object and a material. A row is a round, and each process's memory."""

from pathlib import Path
from typing import Any
from unittest import mock

import bpy
import psutil
from design_loop.pipeline.blender import files, rna
from speed_targets import serving
from support.project import Project
from support.service import GAP, build
from timing import Rows

ROUNDS = 50


def fifty_rounds(folder: Path) -> Rows:
    project, readings = Project(folder, size=(256, 192)), []

    def respond(role: str, _: str) -> Any:
        if role != "builder":
            own = psutil.Process()
            processes = [own, *sorted(own.children(), key=lambda child: child.cmdline()[-1], reverse=True)]
            # The scripted service lives in this process, and would keep every request.
            service.requests.clear()
            readings.append([f"{process.memory_info().rss / 2**20:.0f} MB" for process in processes])
            return {"gaps": [GAP]}
        number = len(readings)
        vase = {
            "op": "primitive",
            "shape": "sphere",
            "name": "Vase",
            "segments": 128,
            "material": f"Glaze {number}",
        }
        glaze = {"op": "material", "name": vase["material"], "base_color": [number / 60, 0.2, 0.2]}
        return build(
            *[{"op": "delete", "object": "Vase"}] * (number > 1), glaze, vase | {"location": [0, 1, 0.5]}
        )

    with (
        serving() as (service, online),
        mock.patch("design_loop.pipeline.match.exit_rules.CHECKPOINT_EVERY", 99),
    ):
        service.respond = respond
        project.match("--note", "plain", "--max-rounds", ROUNDS, *online)
    for number in (5, 25, ROUNDS):
        yield [f"Round {number}", *readings[number]]
    blocks = [block for kind in rna.COLLECTIONS.values() for block in getattr(bpy.data, kind)]
    orphans = [block.name for block in blocks if not block.users and block.name != "Render Result"]
    files.open_blend(project.out)
    yield [
        f"Orphans: {orphans}",
        f"{len(bpy.data.materials)} materials",
        f"{project.out.stat().st_size // 1024} KB",
    ]


ROWS = (fifty_rounds,)
