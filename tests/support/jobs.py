"""Both jobs, against a service whose answers depend on the request alone, so that any order gives one result."""

import json
import subprocess
import sys
from pathlib import Path

from design_loop.pipeline.runtime.storage import folder
from PIL import Image

from .service import http_error, lift, program, verdict

CUPBOARD = {
    "object": "cupboard",
    "parts": [
        {"name": "body", "parent": None, "world_size": [0.5, 0.4, 0.7], "world_center": [0, 0, 0.35]},
        {"name": "door", "parent": "body", "joint_type": "revolute", "world_size": [0.5, 0.02, 0.68], "world_center": [0, -0.21, 0.35]},
    ],
}  # fmt: skip
WOODEN = {
    "name": "door",
    "size_ok": True,
    "position_ok": True,
    "orientation_ok": True,
    "shape": {"finish": "wood"},
}


def respond(role, prompt, fit=False):
    if role == "judge":
        return (
            verdict(9)
            if "marker two" in prompt
            else verdict(6, "marker two")
            if "marker one" in prompt
            else verdict(4, "marker one")
        )
    if role == "builder":
        return lift(0.5) | {"fit": fit} if "marker two" in prompt else lift(0.45)
    if role == "analyze":
        return CUPBOARD
    return (
        {"reasoning": "Scripted.", "score": 90, "parts": []}
        if "Round 1 scored" in prompt
        else {"reasoning": "Scripted.", "score": 60, "parts": [WOODEN]}
    )


def respond_with_programs(role, prompt, fit=False):
    """The same moves as `respond` makes with commands."""
    if role != "builder":
        return respond(role, prompt)
    if "marker two" in prompt:
        return program("move('Ball', by=(0, 0, 0))") | {"fit": fit}
    return program("move('Ball', by=(0, 0, -0.05))")


class Job:
    def __init__(self, kind, project, service):
        self.kind, self.project, self.service = kind, project, service
        self.online = ["--provider", "openai", "--base-url", service.url, "--yes"]
        service.respond = respond_with_programs
        # With what a camera leaves in a file.
        tags = Image.Exif()
        tags[0x010F] = "PRIVATE CAMERA"
        image = Image.open(project.target) if kind == "match" else Image.new("RGB", (64, 48), "white")
        self.picture = project.root / "picture.png"
        image.save(self.picture, exif=tags)

    def start(self, root):
        own = (
            ["--out", root / "export"]
            if self.kind == "asset"
            else ["--out", root / "out.blend", "--tier", "pro", "--note", "plain"]
        )
        given = ["asset"] if self.kind == "asset" else ["match", self.project.scene, "--target"]
        return [*given, self.picture, *own, *self.online]

    def launch(self, root, words):
        command = [Path(sys.executable).with_name("design-loop"), *map(str, words), "--json", "--dir", root]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def result(self, root):
        """All that should be the same however the run got there."""
        state = folder.read_state(folder.find(root, None))
        rounds = [(r.transactions, r.total, r.passes) for r in state.rounds]
        if self.kind == "asset":
            return rounds, state.result, json.loads((root / "export/assembly.json").read_text())
        self.project.out = root / "out.blend"
        return rounds, state.result, self.project.height_of_ball()

    def halt(self, at=""):
        """Refuse a late call, so that most of the run's files exist and it has more to do."""
        respond, last = self.service.respond, "marker two" if self.kind == "match" else "Round 1 scored"
        self.service.respond = lambda role, prompt: (
            http_error(400) if (at or last) in prompt else respond(role, prompt)
        )
        assert self.project.cli(*self.start(self.project.root))["code"] == 1
        self.service.respond = respond
        self.service.requests.clear()
        return self.project.run
