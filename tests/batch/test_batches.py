"""Whole batches through the command line."""

import csv
import importlib
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

import psutil
import pytest
from design_loop.pipeline.batch.runner import BatchRunner
from design_loop.pipeline.runtime.storage import folder
from design_loop.schemas.parts import Parts
from PIL import Image
from support.service import completion, drop

CRATE = {"object": "crate", "parts": [{"name": "body", "description": "a crate", "parent": None, "world_size": [0.4, 0.3, 0.2], "world_center": [0, 0, 0.1]}]}  # fmt: skip


@pytest.fixture
def batch(project):
    def batch(source, *words):
        result = project.cli("batch", project.root / source, "--out", project.root / "out", *words)
        return result | {"by_name": {item["name"]: item for item in result.get("items", ())}}

    return batch


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """With a key, the scripted service's calls have a price."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    (tmp_path / "photos").mkdir()
    for name in "ab":
        Image.new("RGB", (64, 48), "white").save(tmp_path / f"photos/{name}.png")
    return "photos"


def reasons(result):
    return {name: item["exit_reason"] for name, item in result["by_name"].items()}


def test_a_catalogue_from_review_to_export_and_through_a_change(project, batch):
    root, out = project.root, project.root / "out"
    (root / "crate.json").write_text(json.dumps(CRATE))
    table = "Parts;Height;Template;Scene;Target\ncrate.json;{}\n;;;scene.blend;target.png\n;;=<b>\n"
    (root / "list.csv").write_text(table.format("0,5"))

    first = batch("list.csv", "--jobs", 2)
    assert first["code"] == 1
    assert [item["status"] for item in first["items"]] == ["waiting", "done", "failed"]
    assert (out / "scene/scene.blend").exists() and not (out / "crate").exists()
    with (out / "summary.csv").open(encoding="utf-8-sig") as file:
        assert [*csv.DictReader(file)][2]["source"] == "'=<b>"
    sheet = (out / "summary.html").read_text()
    assert "=&lt;b&gt;" in sheet and sheet.count("data:image/jpeg") == 2
    assert f'href="./{first["by_name"]["scene"]["report"]}"' in sheet

    assert project.cli("approve", "crate", "--yes")["code"] == 0
    before = {path: path.stat().st_mtime_ns for path in root.rglob("state.json")}
    assert batch("list.csv")["by_name"]["crate"]["out"] == "crate"
    assert {path: path.stat().st_mtime_ns for path in root.rglob("state.json")} == before

    (root / "list.csv").write_text(table.format("25 cm").removesuffix(";;=<b>\n"))
    exported = (out / "crate/robot.urdf").read_bytes()
    (out / "crate/robot.urdf").write_text("tuned by hand")
    assert "was edited" in batch("list.csv")["by_name"]["crate"]["message"]
    (out / "crate/robot.urdf").write_bytes(exported)
    assert reasons(batch("list.csv")) == {"crate": "parts", "scene": "converged"}
    [body] = json.loads((folder.find(root, "crate") / "parts.json").read_text())["parts"]
    assert body["world_size"][2] == pytest.approx(0.25)

    (root / "list.csv").write_text(table.format("0,5").removesuffix(";;=<b>\n"))
    assert batch("list.csv")["code"] == 0
    assert (out / "crate/robot.urdf").read_bytes() == exported
    assert sorted(folder.label(path.parent) for path in root.rglob("state.json")) == [
        "crate/001", "crate/002", "scene/001",
    ]  # fmt: skip


def test_options_that_cannot_work_leave_nothing_behind(project, batch, photos):
    for words, message in [((), "needs a model"), (("--rate", 0), "rate"), (("--jobs", 0), "at least 1")]:
        result = batch(photos, *words)
        assert result["code"] == 2 and message in result["message"]
    assert not (project.root / "out").exists() and not (project.root / ".blender-loop").exists()


def test_each_source_has_its_own_options_and_a_row_that_never_ran_no_name(project, batch):
    def height(name):
        return Parts.read(folder.find(project.root, name) / "parts.json").root.world_size[2]

    (project.root / "bins.csv").write_text("name,template,photo\nbin,box,\n,box,imgs/target.png\n")
    (project.root / "crates.csv").write_text("name,template,photo\ncrate,box,\n,box,target.png\n")
    assert reasons(batch("bins.csv", "--height", 1.2)) == {"bin": "parts", "target": "error"}
    assert reasons(batch("crates.csv")) == {"crate": "parts", "target": "parts"}
    shutil.copyfile(project.root / "bins.csv", project.root / "bins v2.csv")
    for source in ("bins.csv", "bins v2.csv"):
        assert batch(source)["by_name"]["bin"]["run"].endswith("bin/001")
    assert height("crate") < 1 < height("bin")


def test_a_batch_that_is_stopped_at_once_can_be_run_again(project, batch):
    (project.root / "list.csv").write_text("template\nbox\n")
    with mock.patch.object(BatchRunner, "check", side_effect=KeyboardInterrupt):
        assert batch("list.csv")["status"] == "cancelled"
    assert reasons(batch("list.csv")) == {"box": "parts"}


def test_a_renamed_photo_is_not_paid_for_again(project, batch, photos, service, online):
    (project.root / "photos/b.png").unlink()
    service.script.append(CRATE)
    batch(photos, *online)
    assert project.cli("approve", "a", *online)["exit_reason"] == "parts"
    (project.root / "photos/a.png").rename(project.root / "photos/crate.png")
    assert reasons(batch(photos, *online)) == {"a": "parts"} and len(service.requests) == 1


def test_one_cap_binds_every_item_and_every_later_command(project, batch, photos, service, online):
    assert reasons(batch(photos, *online, "--jobs", 1)) == {"a": "plan", "b": "plan"}
    waiting = batch(photos, *online, "--yes", "--max-cost", 0, "--jobs", 1)
    assert (waiting["code"], reasons(waiting)) == (3, {"a": "cost_cap", "b": "cost_cap"})
    cap = 1.5 * float(waiting["items"][0]["message"].split()[-1].rstrip("."))  # Room for one call.

    service.script += [drop, drop]
    lost = batch(photos, *online, "--yes", "--max-cost", cap, "--jobs", 1)
    assert reasons(lost) == {"a": "unknown_call", "b": "cost_cap"} and cap / 2 < lost["cost_usd"] <= cap
    assert reasons(batch(photos, *online, "--yes")) == reasons(lost)
    assert project.cli("resume", "b", *online, "--max-cost", 9)["exit_reason"] == "cost_cap"
    assert [headers["Authorization"] for _, headers, _ in service.requests] == ["Bearer sk-secret"]
    assert not [
        path for path in project.root.rglob("*") if path.is_file() and b"sk-secret" in path.read_bytes()
    ]


def test_a_killed_batch_keeps_the_reply_on_its_way_and_leaves_no_process(tmp_path, photos, service, online):
    asked, killed = threading.Event(), threading.Event()
    service.script.append(
        lambda handler: (asked.set(), killed.wait(60), completion(json.dumps(CRATE))(handler))
    )
    command = [Path(sys.executable).with_name("design-loop"), "batch", tmp_path / photos, "--out", tmp_path]
    with subprocess.Popen([*command, *online, "--yes", "--jobs", "1"]) as process:
        assert asked.wait(120)
        children = psutil.Process(process.pid).children(recursive=True)
        assert "sk-secret" not in str([(child.cmdline(), child.environ()) for child in children])
        process.kill()
    threading.Timer(0.5, killed.set).start()
    _, left = psutil.wait_procs(children, timeout=60)
    assert len(children) == 3 and [child for child in left if child.status() != "zombie"] == []
    state = folder.read_state(folder.find(tmp_path, "a"))
    assert (state.status, [call.outcome.status for call in state.calls]) == ("cancelled", ["accepted"])


def test_a_cluster_finishes_each_item_once_although_a_worker_is_killed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools/benchmarks")
    found = importlib.import_module("cluster").measure(tmp_path, 2)
    assert (found["exit_code"], found["workers_killed"], found["files_with_the_key"]) == (0, 1, 0)
    assert (found["items_done"], found["runs"]) == (2, 2)
    assert found["requests"] == found["distinct_requests"] == found["requests_with_the_workers_key"] == 4
