"""The built zip, installed into a clean profile of a real Blender. The tools use this too."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
HERE = Path(__file__).parent
SCREEN = 1200, 900


class Blender:
    def __init__(self, program, folder, screen=SCREEN):
        self.program, self.folder, self.screen = program, folder, screen
        own = {"BLENDER_USER_RESOURCES": str(folder / "profile"), "DESIGN_LOOP_LINK": str(folder / "link")}
        self.environment = os.environ | own

    def __call__(self, *words, window=None, seconds=400):
        width, height = self.screen
        screen = (
            ["xvfb-run", "-a", "-s", f"-screen 0 {width}x{height}x24 -nocursor -fbdir {window}"]
            if window
            else []
        )
        command = [*screen, self.program, *map(str, words)]
        return subprocess.run(
            command, env=self.environment, cwd=ROOT, capture_output=True, text=True, timeout=seconds
        )

    def install(self, enable=True):
        (self.folder / "profile").mkdir()
        build = [sys.executable, ROOT / "tools/build_extension.py", "--platform", "linux-x64"]
        built = subprocess.run([*build, "--out", self.folder], check=True, capture_output=True, text=True)
        for words in (["validate"], ["install-file", "-r", "user_default", *["-e"] * enable]):
            assert self("--command", "extension", *words, built.stdout.split()[-1]).returncode == 0
        return self

    def save_example(self):
        """A spoiled scene and its target, made by this Blender, which may not read a newer one's files."""
        done = self(
            "--background", "--python-exit-code", 1, "--python", HERE / "example.py", "--", self.folder
        )
        assert done.returncode == 0, done.stderr
        return self.folder

    def play(self, scene, story, folder, stories=HERE / "stories.py", online=True, seconds=400, options=()):
        """Run a story in a window: a generator function of that file, written with `window.py`."""
        words = [
            *["--online-mode"] * online,
            *options,
            "--enable-event-simulate",
            "--window-geometry",
            0,
            0,
            *self.screen,
        ]
        words += [scene, "--python", HERE / "play.py", "--", stories, story, folder]
        done = self(*words, window=folder, seconds=seconds)
        output = done.stdout + done.stderr
        if "STORY ENDED" not in output or "Traceback" in output or "Error" in output:
            raise AssertionError(output[-3000:])
        return output
