"""Small, fast renders with the passes that the fit reads. Cycles stands in for the other engines."""

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...fit.imaging import size_of
from ...fit.protocol import SAMPLES, Array, Box, Frame, Shot
from ..capture import border
from .eevee import imitate_light_paths, imitate_reach
from .files import read_passes
from .overrides import Overrides

# Each group is another image to fill and read on every render.
MAX_LAMP_GROUPS = 24
FEW_LIGHTS = 8
PASSES = (
    "combined", "position", "normal", "object_index", "material_index",
    "diffuse_color", "diffuse_direct", "diffuse_indirect",
)  # fmt: skip
# Blender 5 spells the pass names out.
SHORT_NAMES = {
    "Diffuse Color": "DiffCol", "Diffuse Direct": "DiffDir", "Diffuse Indirect": "DiffInd",
    "Object Index": "IndexOB", "Material Index": "IndexMA",
}  # fmt: skip


class Renderer:
    """Valid until `overrides` is closed."""

    def __init__(self, scene: Any, aspect: float, overrides: Overrides) -> None:
        self.scene, self.aspect, self.engine = scene, aspect, scene.render.engine
        self.layer = next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])
        self.folder = Path(overrides.enter_context(tempfile.TemporaryDirectory(prefix="design-loop-")))
        self.objects = [obj for obj in scene.objects if not obj.hide_render]
        self.object_ids = {obj.name: number for number, obj in enumerate(self.objects, 1)}
        self.material_ids: dict[str, int] = {}
        self.groups: dict[str, str] = {}
        # Cycles' cached scene remembers earlier settings. Turning the cache off drops it, before and after.
        overrides.set(scene.render, use_persistent_data=False)
        self._set_output(overrides)
        self._set_cycles(overrides)
        self._number(overrides)
        self._group_lamps(overrides)

    def _set_output(self, overrides: Overrides) -> None:
        render = self.scene.render
        overrides.set(render, resolution_x=4, resolution_y=4, resolution_percentage=100, use_border=False)
        overrides.set(render, pixel_aspect_x=1, pixel_aspect_y=1, film_transparent=False, use_stamp=False)
        overrides.set(render, use_compositing=False, use_sequencer=False, use_multiview=False)
        overrides.set(render, engine="CYCLES", use_freestyle=False, use_persistent_data=True)
        overrides.set(render, filepath=str(self.folder / "passes.exr"))
        overrides.file_format(
            render.image_settings, "OPEN_EXR_MULTILAYER", color_depth="32", exr_codec="NONE"
        )
        for layer in self.scene.view_layers:
            overrides.set(layer, use=layer == self.layer)
        overrides.set(self.layer, samples=0, **{f"use_pass_{name}": True for name in PASSES})

    def _set_cycles(self, overrides: Overrides) -> None:
        cycles = self.scene.cycles
        overrides.set(cycles, samples=SAMPLES, seed=0, use_animated_seed=False, time_limit=0)
        overrides.set(cycles, use_denoising=False, use_adaptive_sampling=False, use_guiding=False)
        overrides.set(cycles, pixel_filter_type="BLACKMAN_HARRIS", filter_width=1.5)
        if "EEVEE" in self.engine:
            imitate_light_paths(self.scene, self.objects, overrides)
        self._light_tree = cycles.use_light_tree
        self._light_count = sum(obj.type == "LIGHT" for obj in self.objects)
        overrides.set(cycles, use_light_tree=self._light_tree)

    def _number(self, overrides: Overrides) -> None:
        numbers = {obj: self.object_ids[obj.name] for obj in self.objects}
        for obj in self.objects:
            if obj.instance_type == "COLLECTION" and obj.instance_collection:
                for source in obj.instance_collection.all_objects:
                    numbers.setdefault(source, numbers[obj])
        for obj, number in numbers.items():
            overrides.set(obj, pass_index=number)
        for number, material in enumerate(bpy.data.materials, 1):
            overrides.set(material, pass_index=number)
            if not material.library:
                self.material_ids[material.name] = number

    def _group_lamps(self, overrides: Overrides) -> None:
        lights = sorted(
            (obj for obj in self.objects if obj.type == "LIGHT"), key=lambda obj: -obj.data.energy
        )
        lights.sort(key=lambda obj: obj.data.type != "SUN")
        lamps = {obj.name: obj for obj in lights[:MAX_LAMP_GROUPS]}
        if self.scene.world:
            lamps[""] = self.scene.world
        overrides.set(self.layer, active_lightgroup_index=self.layer.active_lightgroup_index)
        for name, lamp in lamps.items():
            group = self.layer.lightgroups.add(name=f"design_loop_{len(self.groups)}")
            overrides.callback(self._remove_group, group.name)
            overrides.set(lamp, lightgroup=group.name)
            self.groups[name] = group.name

    def _remove_group(self, name: str) -> None:
        self.layer.active_lightgroup_index = self.layer.lightgroups.find(name)
        if hasattr(self.layer.lightgroups, "remove"):
            self.layer.lightgroups.remove(self.layer.lightgroups[name])
        else:
            with bpy.context.temp_override(scene=self.scene, view_layer=self.layer):
                bpy.ops.scene.view_layer_remove_lightgroup()

    def depsgraph(self) -> Any:
        self.layer.update()
        return self.layer.depsgraph

    def _sample(self, shot: Shot) -> None:
        cycles = self.scene.cycles
        # The tree picks lights by what they give at each point, so its picks change with the scene.
        tree = self._light_tree and not (shot.steady and self._light_count <= FEW_LIGHTS)
        if (cycles.seed, cycles.use_light_tree) != (shot.seed, tree):
            cycles.seed, cycles.use_light_tree = shot.seed, tree
            self.scene.update_tag()

    def frame(self, shot: Shot) -> Frame:
        self._sample(shot)
        size = shot.size
        with Overrides() as overrides:
            if shot.window:
                overrides.set(self.scene.render, **border(size, shot.window))
            passes = self._render(size)
        render, exposure = self.scene.render, self._exposure()
        depsgraph = self.depsgraph()
        eye = self.scene.camera.evaluated_get(depsgraph)
        camera = np.array(eye.matrix_world.normalized())
        projection = np.array(
            eye.calc_matrix_camera(
                depsgraph, x=size[0], y=size[1], scale_x=render.pixel_aspect_x, scale_y=render.pixel_aspect_y
            )
        )
        if shot.window:
            projection, size = _narrowed(projection, size, shot.window), size_of(passes["Combined"])
        sky = ~passes["Position"].any(axis=-1, keepdims=True)
        return Frame(
            color=passes["Combined"] * exposure,
            lamps={name: passes[f"Combined_{group}"] * exposure for name, group in self.groups.items()},
            irradiance=(passes["DiffDir"] + passes["DiffInd"]) * exposure,
            albedo=passes["DiffCol"],
            normal=passes["Normal"],
            position=np.where(sky, _far_plane(camera, projection, size), passes["Position"]),
            objects=passes["IndexOB"][..., 0].round().astype(np.int32).clip(0, len(self.objects)),
            materials=passes["IndexMA"][..., 0].round().astype(np.int32),
            camera=camera,
            projection=projection,
        )

    def reference(self, size: tuple[int, int], samples: int) -> Array:
        """The colours by the scene's own engine."""
        samples = min(self.scene.eevee.taa_render_samples, samples)
        with Overrides() as overrides:
            overrides.set(self.scene.render, engine=self.engine)
            overrides.set(self.scene.eevee, taa_render_samples=samples)
            overrides.set(self.layer, **{f"use_pass_{name}": False for name in PASSES[1:]})
            return self._render(size)["Combined"] * self._exposure()

    def _exposure(self) -> float:
        return float(2**self.scene.view_settings.exposure)

    def _render(self, size: tuple[int, int]) -> dict[str, Array]:
        render = self.scene.render
        if (render.resolution_x, render.resolution_y) != size:
            render.resolution_x, render.resolution_y = size
            # Whole pixels cannot give the target's aspect exactly; slightly oblong ones can.
            stretch = self.aspect * size[1] / size[0]
            render.pixel_aspect_x, render.pixel_aspect_y = max(1, stretch), max(1, 1 / stretch)
        bpy.ops.render.render(write_still=True, scene=self.scene.name)
        passes = read_passes(Path(render.filepath))
        passes = {SHORT_NAMES.get(name, name): image for name, image in passes.items()}
        if "EEVEE" in self.engine and render.engine == "CYCLES":
            self.layer.update()
            imitate_reach(self.scene, passes, self.groups)
        return passes


def _narrowed(projection: Array, size: tuple[int, int], window: Box) -> Array:
    """The projection of a window, as an image of its own."""
    start, end = np.reshape(window, (2, 2)) / size
    crop = np.diag([*1 / (end - start), 1, 1])
    crop[:2, 3] = (1 - start - end) / (end - start) * (1, -1)
    return crop @ projection


def _far_plane(camera: Array, projection: Array, size: tuple[int, int]) -> Array:
    x, y = np.meshgrid(*(((np.arange(n) + 0.5) * 2 / n - 1).astype(np.float32) for n in size))
    inverse = (camera @ np.linalg.inv(projection)).astype(np.float32)
    points = x[..., None] * inverse[:, 0] - y[..., None] * inverse[:, 1] + (inverse[:, 2] + inverse[:, 3])
    return points[..., :3] / np.maximum(points[..., 3:], 1e-9)
