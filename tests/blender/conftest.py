"""The built zip, installed into a clean profile of a real Blender."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HERE = Path(__file__).parent
SCREEN = 1200, 900


class Blender:
    def __init__(self, program, folder):
        self.program, self.folder = program, folder
        self.environment = os.environ | {"BLENDER_USER_RESOURCES": str(folder / "profile")}

    def __call__(self, *words, window=None, seconds=400):
        screen = (
            ["xvfb-run", "-a", "-s", f"-screen 0 {SCREEN[0]}x{SCREEN[1]}x24 -fbdir {window}"]
            if window
            else []
        )
        command = [*screen, self.program, *map(str, words)]
        return subprocess.run(
            command, env=self.environment, cwd=ROOT, capture_output=True, text=True, timeout=seconds
        )

    def play(self, scene, story, folder, stories=HERE / "stories.py", online=True):
        """Run a story in a window: a generator function of that file, written with `window.py`."""
        words = ["--online-mode"] * online + [
            "--enable-event-simulate",
            "--window-geometry",
            0,
            0,
            *SCREEN,
            scene,
        ]
        done = self(*words, "--python", HERE / "play.py", "--", stories, story, folder, window=folder)
        output = done.stdout + done.stderr
        if "STORY ENDED" not in output or "Traceback" in output or "Error" in output:
            pytest.fail(output[-3000:])


@pytest.fixture(scope="session")
def blender(tmp_path_factory):
    program = os.environ.get("DESIGN_LOOP_BLENDER")
    if not program or sys.platform != "linux" or not shutil.which("xvfb-run"):
        pytest.skip("needs Linux, xvfb-run, and a Blender executable named in DESIGN_LOOP_BLENDER")
    blender = Blender(program, tmp_path_factory.mktemp("blender"))
    (blender.folder / "profile").mkdir()
    build = [
        sys.executable,
        ROOT / "tools/build_extension.py",
        "--platform",
        "linux-x64",
        "--out",
        blender.folder,
    ]
    archive = subprocess.run(build, check=True, capture_output=True, text=True).stdout.split()[-1]
    assert blender("--command", "extension", "validate", archive).returncode == 0
    assert (
        blender("--command", "extension", "install-file", "-r", "user_default", "-e", archive).returncode == 0
    )
    return blender


@pytest.fixture(scope="session")
def example(blender):
    """A spoiled scene and its target, made by that Blender, which may not read a newer one's files."""
    done = blender(
        "--background", "--python-exit-code", 1, "--python", HERE / "example.py", "--", blender.folder
    )
    assert done.returncode == 0, done.stderr
    return blender.folder


@pytest.fixture
def folder(example, tmp_path):
    for name in ("scene.blend", "target.png"):
        shutil.copy(example / name, tmp_path)
    return tmp_path
