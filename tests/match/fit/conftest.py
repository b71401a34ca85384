import bpy
import numpy as np
import pytest
from design_loop.pipeline.match.fitting import fit_scene
from design_loop.schemas.fit import FitOptions
from PIL import Image
from support.scenes import done, studio


class Bench:
    """A scene, a target rendered from it, and the means to spoil the one and fit it to the other."""

    def __init__(self, folder):
        self.scene, self.folder = studio(), folder
        self.scene.render.engine = "CYCLES"
        self.scene.cycles.max_bounces = 1
        self.target = folder / "target.png"
        self.size = 128, 96
        self.improvements = []

    def do(self, *commands):
        done(self.scene, list(commands), owner="user")

    def set(self, name, prop, value, kind="object"):
        self.do({"op": "set", "kind": kind, "name": name, "property": prop, "value": value})

    def shoot(self, name):
        render, cycles = self.scene.render, self.scene.cycles
        render.resolution_x, render.resolution_y = self.size
        render.filepath = str(self.folder / name)
        cycles.samples, cycles.seed, cycles.use_denoising = 16, 9, False
        bpy.ops.render.render(write_still=True)
        return np.asarray(Image.open(self.folder / name).convert("RGB")) / 255

    def aim(self):
        self.wanted = self.shoot(self.target.name)

    def error(self):
        return ((self.shoot("now.png") - self.wanted) ** 2).mean()

    def fit(self, *, cancelled=lambda: False, progress=lambda share, text: None, **options):
        return fit_scene(
            self.scene,
            self.target,
            FitOptions(owner="run", **options),
            progress=progress,
            improved=self.improvements.append,
            cancelled=cancelled,
        )

    def apply(self, result, scope=None):
        done(self.scene, [command.model_dump() for command in result.commands], scope=scope)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
