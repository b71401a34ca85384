"""Running scene programs, with and without a Blender scene."""

import ast
from textwrap import dedent

import numpy as np
import pytest
from design_loop.pipeline.modeling.programs import running
from design_loop.pipeline.modeling.programs.source import ProgramError
from design_loop.schemas.programs import SceneSnapshot

SIZE = 800, 600
CAMERA = "camera((0.3, -5, 2), pitch=-18, yaw=4, roll=2, lens=35, shift=(0.03, -0.02))\n"


class Programs:
    def __init__(self, folder):
        self.folder = folder

    def run(self, text, scene=None):
        return running.run(dedent(text).lstrip("\n"), scene or SceneSnapshot(size=SIZE), self.folder)

    def sections(self, text, scene=None):
        return {section.name: section for section in self.run(text, scene).sections}

    def printed(self, text, scene=None):
        """Each printed line as an array."""
        lines = self.run(text, scene).printed.replace("vec", "").splitlines()
        return [np.array(ast.literal_eval(line)) for line in lines]

    def error(self, text, scene=None):
        before = set(self.folder.rglob("*"))
        with pytest.raises(ProgramError) as caught:
            self.run(text, scene)
        assert set(self.folder.rglob("*")) == before
        return caught.value
