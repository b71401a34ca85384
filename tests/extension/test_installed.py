import json
from pathlib import Path

import pytest
from extension.harness import Blender

HERE = Path(__file__).parent


def solved(done):
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout[done.stdout.index("{") :])
    assert result["status"] == "done"
    assert result["rounds"][result["result_round"]]["error"] < 0.1 * result["rounds"][0]["error"]


def test_the_command(blender, folder):
    words = [
        "match",
        folder / "scene.blend",
        "--target",
        folder / "target.png",
        "--out",
        folder / "out.blend",
    ]
    solved(blender("--background", "--command", "design_loop", *words, "--json"))
    assert (folder / "out.blend").exists()
    offline = blender("--background", "--command", "design_loop", *words, "--provider", "openai")
    assert offline.returncode == 2 and "Online access is off" in offline.stderr
    assert (
        blender("--background", "--command", "design_loop", *words, "--provider", "mailbox").returncode == 3
    )


def test_the_asset_command(blender, folder):
    done = blender(
        "--background",
        "--command",
        "design_loop",
        "asset",
        "--template",
        "box",
        "--yes",
        "--dir",
        folder,
        "--out",
        folder / "box",
    )
    assert done.returncode == 0, done.stderr
    assert "PhysicsRevoluteJoint" in (folder / "box/robot.usda").read_text()
    assert list((blender.folder / "profile").rglob("pydantic_core/*.so")), (
        "the extension's wheels were deleted"
    )


def test_a_program_runs_in_the_zip_s_sandbox(blender, folder):
    (program := folder / "stool.py").write_text("with section('Stool'): cylinder(0.2, 0.4, material=wood())")
    words = ["apply", folder / "scene.blend", program, "--out", folder / "out.blend"]
    done = blender("--background", "--command", "design_loop", *words)
    assert done.returncode == 0 and "Created Stool Cylinder" in done.stdout, done.stderr


def test_the_operator(blender, folder):
    def run(options):
        code = f"import bpy; bpy.ops.design_loop.run({options})"
        return blender("--background", folder / "scene.blend", "--python-exit-code", 1, "--python-expr", code)

    solved(run("target='//target.png', out='//out.blend', json=True"))
    assert (folder / "out.blend").exists()
    missing = run("target='//nothing.png'")
    assert missing.returncode == 1 and "does not exist" in missing.stderr


@pytest.mark.parametrize("story", ["fit", "checkpoint", "selection", "viewport"])
def test_in_a_window(blender, folder, story):
    blender.play(folder / "scene.blend", story, folder)


def test_enabled_by_the_addons_option_alone(blender, folder):
    fresh = Blender(blender.program, folder).install(enable=False)
    addons = ["--addons", "bl_ext.user_default.design_loop"]
    fresh.play(folder / "scene.blend", "unsaved_preferences", folder, options=addons)
    words = ["--online-mode", *addons, "--command", "design_loop"]
    done = fresh(*words, "asset", "--template", "box", "--dir", folder, "--out", folder / "box")
    assert done.returncode == 3 and f"Next: blender {' '.join(words)} approve" in done.stdout, done.stderr
    assert not list(folder.glob("profile/config/userpref.blend"))


def test_the_first_minutes(blender, folder):
    blender.play(folder / "scene.blend", "first_minutes", folder, HERE / "stories_first.py", online=False)


def test_a_run_outlives_loading_disabling_and_quitting(blender, folder):
    blender.play(folder / "scene.blend", "leaving", folder)
    assert not Path("/proc", (folder / "worker.pid").read_text(), "cwd").exists()
    words = ["resume", "--dir", folder, "--out", folder / "out.blend", "--json"]
    solved(blender("--background", "--command", "design_loop", *words))
