"""Runs as each format version stored them still open whole, and go on.

The zips are never made again: a new version adds its own, by running this file with `tests` on
PYTHONPATH. Their replies are scripted.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from design_loop.pipeline.runtime.storage import folder
from design_loop.schemas.state import FORMAT
from support.jobs import Job, respond
from support.project import Project
from support.service import Service

HERE = Path(__file__).parent
STORED = [f"{job}-format-{version}" for job in ("match", "asset") for version in range(1, FORMAT + 1)]


def contains(now, stored):
    if isinstance(stored, dict):
        return all(contains(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(contains, now, stored))
    return now == stored


@pytest.fixture
def unpack(project):
    def unpack(name):
        project.root /= name
        shutil.unpack_archive(HERE / f"{name}.zip", project.root)
        return project.run / folder.STATE

    return unpack


@pytest.mark.parametrize("name", STORED)
def test_a_stored_run_opens_whole_and_finishes(project, unpack, service, online, name):
    stored = json.loads(unpack(name).read_text())
    stored.pop("sidebar", None)  # It has a file of its own; see tests/operators/test_runs.py.
    assert contains(project.state.model_dump(mode="json"), stored) and len(stored["rounds"]) > 1
    assert project.cli("report")["code"] == 0
    service.respond = respond
    ending = project.cli("resume", "--yes", *online)
    scores = [4, 6, 9] if stored["job"] == "match" else [None, 60, 90]
    assert (ending["code"], [r["score"] for r in ending["rounds"]], len(service.requests)) == (0, scores, 2)


def test_a_newer_format_asks_for_an_update_and_is_left_alone(project, unpack):
    path = unpack(STORED[0])
    path.write_text(newer := json.dumps(json.loads(path.read_text()) | {"format": FORMAT + 1, "novelty": 1}))
    for command in ("status", "resume", "report"):
        ending = project.cli(command)
        assert ending["code"] == 2 and "newer Design Loop; update" in ending["message"]
    assert path.read_text() == newer


if __name__ == "__main__":
    for kind in ("match", "asset"):
        with tempfile.TemporaryDirectory() as root, Service() as server:
            run = Job(kind, Project(Path(root)), server).halt("isometric.png" * (kind == "asset"))
            for litter in [
                *run.glob("*.log"),
                *run.glob("calls/*/*.png"),
                run / "report.html",
                *Path(root).glob("*.png"),
            ]:
                litter.unlink()
            shutil.make_archive(str(HERE / f"{kind}-format-{FORMAT}"), "zip", root)
    os._exit(0)
