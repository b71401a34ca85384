"""Exporting into a folder that holds an earlier export, or the user's own files."""

import json

import pytest
from design_loop.pipeline.asset import export_folder
from design_loop.pipeline.report.integrity import OutputChanges, output_changes


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def publish(tmp_path):
    def publish(files, approved=False):
        for name, text in files.items():
            (tmp_path / "staged" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "staged" / name).write_text(text)
        (tmp_path / "staged" / export_folder.MANIFEST).unlink(missing_ok=True)
        export_folder.write_manifest(tmp_path / "staged")
        return export_folder.publish(tmp_path / "staged", tmp_path / "out", approved=approved)

    return publish


def test_a_new_run_asks_before_it_replaces_an_edit_and_then_keeps_a_copy(project, make, parts):
    out = project.root / "export"
    assert make("--yes", parts=parts)["code"] == 0
    first_run, first = project.run, project.state.output
    assert output_changes(first_run, first) == OutputChanges()
    with (out / "robot.xml").open("a") as file:
        file.write("<!-- tuned -->")
    (out / "meshes/gripper.obj").write_text("mine")
    (out / "robot.urdf").unlink()
    assert output_changes(first_run, first) == OutputChanges(["robot.urdf"], ["robot.xml"])

    before, parts["parts"][1]["name"] = contents(out), "hatch"
    asked = make("--yes", parts=parts)
    assert (asked["code"], asked["exit_reason"]) == (3, "edited_export") and "robot.xml" in asked["message"]
    assert project.cli("reject")["exit_reason"] == "declined"
    assert project.cli("resume", "--yes", "--out", out)["exit_reason"] == "edited_export"
    assert contents(out) == before

    done = project.cli("approve")
    assert done["code"] == 0 and "earlier_export_1" in done["warnings"][0]
    assert (out / "earlier_export_1/robot.xml").read_bytes() == before["robot.xml"]
    assert (out / "meshes/gripper.obj").read_text() == "mine" and (out / "robot.urdf").exists()
    assert not [*out.glob("meshes/door*")] and [*out.glob("earlier_export_1/meshes/door*")]
    assert output_changes(first_run, first).replaced


def test_a_batch_writes_a_deleted_file_again(project, parts):
    (project.root / "crate.json").write_text(json.dumps(parts | {"parts": parts["parts"][:1]}))
    (project.root / "list.csv").write_text("parts\ncrate.json\n")
    words = "batch", project.root / "list.csv", "--out", project.root / "out", "--yes"
    assert project.cli(*words)["code"] == 0
    (mesh := project.root / "out/crate/meshes/body.obj").unlink()
    assert project.cli(*words)["code"] == 0 and mesh.exists()


@pytest.mark.parametrize("name", ["assembly.json", ".thumbs/a.png", "meshes/dropped.obj", "meshes/new.obj"])
def test_any_file_of_the_users_that_is_in_the_way_is_asked_about(tmp_path, publish, name):
    common = {"assembly.json": "1", ".thumbs/a.png": "1"}
    publish(common | {"meshes/dropped.obj": "1"})
    (tmp_path / "out" / name).write_text("mine")
    assert list(publish(common | {"meshes/new.obj": "2"}).edited) == [name]
    backup = publish(common | {"meshes/new.obj": "2"}, approved=True).backup
    assert (tmp_path / "out" / backup / name).read_text() == "mine"


def test_an_export_without_a_manifest_is_copied_and_a_strangers_model_is_asked_about(tmp_path, publish):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/robot.xml").write_text("mine")
    assert list(publish({"robot.xml": "new"}).edited) == ["robot.xml"]
    (tmp_path / "out/robot_prim_map.json").write_text("{}")
    assert (tmp_path / "out" / publish({"robot.xml": "new"}).backup / "robot.xml").read_text() == "mine"


def test_files_left_by_a_crash_are_not_taken_for_edits(tmp_path, publish, monkeypatch):
    publish({"a": "1", "b": "1"})
    write = export_folder.write_atomic
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(export_folder, "write_atomic", lambda path, data: write(path, data) or 1 / 0)
        publish({"a": "2", "b": "2"})
    assert [(tmp_path / "out" / name).read_text() for name in "ab"] == ["2", "1"]
    published = publish({"a": "3", "b": "3"})
    assert (published.edited, published.backup) == ({}, None)


def test_a_manifest_cannot_name_a_file_outside_its_folder(tmp_path, publish):
    (tmp_path / "thesis.txt").write_text("mine")
    publish({"a": "1"})
    listed = {"../thesis.txt": export_folder.hashes(tmp_path, ["thesis.txt"])["thesis.txt"]}
    (tmp_path / "out" / export_folder.MANIFEST).write_text(json.dumps({"files": listed}))
    publish({"a": "1"})
    assert (tmp_path / "thesis.txt").exists()
