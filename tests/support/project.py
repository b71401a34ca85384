"""A user's folder with a scene and a target, and the command line run on it."""

import io
import json
from pathlib import Path

import bpy
from design_loop.pipeline.api import Host
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.cli.main import main
from design_loop.pipeline.runtime.storage import folder

from .scenes import done, studio


class Project:
    def __init__(self, root, spoil=(), size=(48, 36)):
        self.root, self.scene, self.target, self.out = (
            root,
            root / "scene.blend",
            root / "target.png",
            root / "out.blend",
        )
        scene = studio()
        capture.render(scene, size).save(self.target)
        done(scene, list(spoil), owner="user")
        files.save_copy(scene, self.scene)

    def cli(self, *words):
        out = io.StringIO()
        code = main([*map(str, words), "--json", "--dir", str(self.root)], out, Host())
        return json.loads(out.getvalue()) | {"code": code}

    def match(self, *words):
        return self.cli("match", self.scene, "--target", self.target, "--out", self.out, *words)

    @property
    def run(self) -> Path:
        return folder.find(self.root, None)

    @property
    def state(self):
        return folder.read_state(self.run)

    def height_of_ball(self):
        files.open_blend(self.out)
        return round(bpy.data.objects["Ball"].location.z, 3)
