"""A run's folder is damaged, moved, full, read-only or someone else's."""

import json
import shutil
import subprocess

import pytest
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.asset import delivery
from design_loop.pipeline.runtime.control import steering
from design_loop.pipeline.runtime.storage import folder
from support.service import drop, verdict


def cut(data):
    return data[: len(data) // 2]


def is_finished(job, ending):
    """With every round, and with only the calls that were still to be made."""
    scores, calls = ([4, 6, 9], 2) if job.kind == "match" else ([None, 60, 90], 1)
    return (ending["status"], [r["score"] for r in ending["rounds"]], len(job.service.requests)) == (
        "done",
        scores,
        calls,
    )


@pytest.mark.parametrize(
    ("job", "spoil"), [("match", cut), ("asset", cut), ("match", lambda _: b'{"mine": 1}')], indirect=["job"]
)
def test_each_damaged_file_is_named_or_does_not_matter(job, project, spoil):
    run = job.halt()
    damaged = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    for path, data in damaged.items():
        path.write_bytes(spoil(data))
    named = []
    while (ending := project.cli("resume", *job.online))["status"] != "done":
        culprits = [path for path in damaged if str(path) in ending["message"]]
        assert len(culprits) == 1 and "fault" not in ending["message"], ending["message"]
        culprits[0].write_bytes(damaged.pop(culprits[0]))
        named.append(culprits[0].name)
    assert is_finished(job, ending) and {"state.json", "target.png"} < set(named)


def test_a_moved_project_goes_on(job, project, tmp_path_factory):
    job.halt()
    project.root = project.root.rename(tmp_path_factory.mktemp("elsewhere") / "projet déplacé")
    ending = project.cli("resume", *job.online)
    assert is_finished(job, ending) and ending["out"].startswith(str(project.root))


@pytest.mark.parametrize("job", ["match"], indirect=True)
def test_someone_elses_run_neither_spends_nor_writes_unasked(job, project, tmp_path_factory):
    run, outside = job.halt(), tmp_path_factory.mktemp("home")
    state = json.loads((run / "state.json").read_text())
    state["output"]["path"], state["limits"]["max_cost"] = str(outside / "startup.blend"), 500
    (run / "state.json").write_text(json.dumps(state))
    project.root = shutil.copytree(project.root, tmp_path_factory.mktemp("received") / "project")
    resume = ["resume", *job.online[:-1]]
    assert "choose where with --out" in project.cli(*resume)["message"]
    (link := project.run / "calls" / "004-builder" / "agent.log").symlink_to(outside / "notes.txt")
    assert "is a link" in project.cli(*resume, "--out", project.root / "out.blend")["message"]
    link.unlink()
    plan = project.cli(*resume, "--out", project.root / "out.blend")
    assert plan["exit_reason"] == "plan" and "500.00 USD" in plan["message"]
    assert not job.service.requests and not list(outside.iterdir())


@pytest.mark.parametrize("job", ["match"], indirect=True)
def test_a_paid_reply_that_is_damaged_is_not_bought_again_unasked(job, project, monkeypatch):
    from design_loop.pipeline.runtime.live_scene import LiveScene

    with monkeypatch.context() as patch:
        patch.setattr(LiveScene, "commit", lambda *_: 1 / 0)
        assert project.cli(*job.start(project.root))["code"] == 1
    (reply := project.run / "calls/002-builder/reply.json").write_text("{")
    ending = project.cli("resume", *job.online)
    assert (ending["code"], len(job.service.requests)) == (3, 2) and str(reply) in ending["message"]
    assert project.cli("resume", "--resend", *job.online)["code"] == 0


@pytest.fixture
def disk(tmp_path):
    """A small file system of its own, and a function that changes its mount options."""
    (place := tmp_path / "disk").mkdir()

    def mount(options):
        return subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", place], capture_output=True)

    if not shutil.which("mount") or mount("size=64m").returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield place, lambda options: mount(f"remount,{options}").check_returncode()
    subprocess.run(["umount", "--lazy", place], check=True)


def test_a_disk_that_fills_up_again_and_again_costs_nothing_but_time(job, project, service, disk):
    project.root, remount = disk[0], disk[1]
    start, failures, resent, room, resend = job.start(project.root), 0, 0, 16, []
    while True:
        remount(f"size={shutil.disk_usage(project.root).used // 1024 + room}k")
        started = any(project.root.glob(".blender-loop/*/*/state.json"))
        ending = project.cli(*(["resume", *job.online, *resend] if started else start))
        if ending["status"] == "done":
            break
        resend = ["--resend"] * (ending["exit_reason"] == "unknown_call")
        assert resend or "space" in ending["message"].lower(), ending["message"]
        failures, resent, room = failures + 1, resent + len(resend), room * 2
    assert failures > 2 and [r["score"] for r in ending["rounds"]][-1] in (9, 90)
    assert len(service.requests) <= (5 if job.kind == "match" else 3) + resent


@pytest.mark.parametrize("job", ["asset"], indirect=True)
def test_a_read_only_folder_is_named_and_can_still_be_read(job, project, disk):
    project.root, remount = disk
    before = folder.read_state(job.halt())
    remount("ro")
    for words in (["resume", *job.online], job.start(project.root)):
        ending = project.cli(*words)
        assert ending["code"] in (1, 2) and str(project.root) in ending["message"]
    assert (project.cli("status")["code"], project.state) == (0, before)
    remount("rw")
    assert is_finished(job, project.cli("resume", *job.online))


@pytest.mark.parametrize("job", ["match"], indirect=True)
def test_a_note_does_not_resend_a_lost_call_and_finishing_writes_the_result(job, project, service):
    service.script += [verdict(4), drop]
    assert project.cli(*job.start(project.root))["exit_reason"] == "unknown_call"
    assert project.cli("resume", "--note", "warmer", *job.online)["exit_reason"] == "unknown_call"
    for name in ("first.blend", "second.blend"):
        assert project.cli("approve", "--finish", "--out", project.root / name)["code"] == 0
        assert (project.root / name).exists()
    assert len(service.requests) == 2


@pytest.mark.parametrize("job", ["asset"], indirect=True)
def test_an_export_that_was_worked_on_or_does_not_rebuild_is_not_replaced(job, project):
    out = project.root / "export"
    assert project.cli("asset", "--template", "box", "--out", out, "--yes")["code"] == 0
    mesh = next(out.glob("meshes/*"))
    made = mesh.read_bytes()
    mesh.write_bytes(b"my work")
    assert project.cli("resume")["exit_reason"] == "edited_export"

    digest = project.run / "iterations/001/digest.json"
    digest.write_text(digest.read_text().replace('"faces": ', '"faces": 1', 1))
    assert (project.cli("resume", "--out", out)["code"], mesh.read_bytes()) == (4, b"my work")
    with steering.editing_state(project.run) as state:  # As the dialog does: the option is not given again.
        steering.answer(state, "approve", export_anyway=True)
    assert project.cli("resume", "--out", out)["exit_reason"] == "edited_export"
    assert (project.cli("approve")["code"], mesh.read_bytes()) == (4, made)
    assert "rebuild" in (out / "assembly.json").read_text()

    scene, rig = files.empty_scene(), project.run / "iterations/001/assembled.blend"
    assert delivery.show(scene, rig, "run", 1) == delivery.show(scene, rig, "run", 2) == []
    count, body = len(scene.objects), next(obj for obj in scene.objects if obj.type == "MESH")
    body.data.vertices[0].co.z += 0.1
    assert "kept, hidden" in delivery.show(scene, rig, "run", 3)[0]
    assert len(scene.objects) == 2 * count and body.name.endswith("(edited)")


def test_the_demo_replaces_nothing_of_the_users(project):
    before = project.scene.read_bytes()
    assert (project.cli("demo", "--out", project.root)["code"], project.scene.read_bytes()) == (2, before)
