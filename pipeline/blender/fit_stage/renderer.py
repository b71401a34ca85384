"""Small, fast renders with the passes that the fit reads. Cycles stands in for the other engines."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...match.fit.protocol import SAMPLES, Array, Frame, RenderRequest
from ...vision.cameras import cropped_projection, far_plane
from ...vision.imaging import size_of
from .. import rna
from ..render import framing, output, visibility
from ..render.settings import SINGLE_IMAGE, border
from ..sections import whole_of
from .eevee import imitate_light_paths, imitate_reach
from .instances import ObjectIndex
from .overlays import Overlay, sampled
from .overrides import Overrides
from .readback import read_passes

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
    "Object Index": "IndexOB", "Material Index": "IndexMA", "Environment": "Env",
}  # fmt: skip
FILTER_WIDTH = 1.5  # pixels, as in a new scene


def _shows_own_backdrop(world: Any) -> bool:
    """Whether the camera sees something else than what lights the scene, so that it is no lamp's share."""
    links = world.node_tree.links if world and rna.uses_nodes(world) else ()
    return any(link.from_socket.identifier == "Is Camera Ray" for link in links)


class Renderer:
    """Valid until `overrides` is closed."""

    def __init__(
        self,
        scene: Any,
        aspect: float,
        overrides: Overrides,
        *,
        transparent: bool = False,
        pieces: Collection[str] = (),
    ) -> None:
        """With `transparent`, frames are black where the scene's film is transparent.

        `pieces` are told apart from the rest of their sections.
        """
        self.scene, self.aspect, self.engine = scene, aspect, scene.render.engine
        self.objects, self.pencils = visibility.rendered(scene), output.pencils(scene)
        self.layer = overrides.enter_context(visibility.as_rendered(scene))
        self.folder = Path(
            overrides.enter_context(
                tempfile.TemporaryDirectory(prefix="design-loop-", ignore_cleanup_errors=True)
            )
        )
        self.wholes = {obj: obj if obj.name in pieces else whole_of(obj) for obj in self.objects}
        """For each object, what it counts as in a frame: its section, or itself."""
        numbers = {whole: n for n, whole in enumerate(dict.fromkeys(self.wholes.values()), 1)}
        self.object_ids = {whole.name: number for whole, number in numbers.items()}
        self._index = ObjectIndex(self.depsgraph(), {obj: numbers[self.wholes[obj]] for obj in self.objects})
        self.material_ids: dict[str, int] = {}
        self.groups: dict[str, str] = {}
        self._view_settings, self._transparent = output.view_settings(scene), transparent
        self.behind: Array | None = None
        """The linear image that shows where a render is transparent, instead of black."""
        self._own_backdrop = not transparent and _shows_own_backdrop(scene.world)
        self._settings = overrides.enter_context(Overrides())
        self._set_up(self._settings)
        self._cropped = framing.is_cropped(scene, aspect)
        self._size: tuple[int, int] | None = None
        self._framing = overrides.enter_context(Overrides())

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Give the scene its own render settings back for a while."""
        self._unframe()
        self._settings.close()
        try:
            yield
        finally:
            self._set_up(self._settings)

    def _set_up(self, overrides: Overrides) -> None:
        # Cycles' cached scene remembers earlier settings. Turning the cache off drops it, before and after.
        overrides.set(self.scene.render, use_persistent_data=False)
        self._set_output(overrides)
        self._set_cycles(overrides)
        self._number(overrides)
        self._group_lamps(overrides)

    def _set_output(self, overrides: Overrides) -> None:
        render = self.scene.render
        overrides.set(render, film_transparent=self._transparent, use_stamp=False, use_compositing=False)
        overrides.set(render, **SINGLE_IMAGE)
        overrides.set(render, engine="CYCLES", use_freestyle=False, use_persistent_data=True)
        overrides.set(render, filepath=str(self.folder / "passes.exr"))
        overrides.file_format(
            render.image_settings, "OPEN_EXR_MULTILAYER", color_depth="32", exr_codec="NONE"
        )
        overrides.set(render.image_settings, color_management="FOLLOW_SCENE")
        for layer in self.scene.view_layers:
            overrides.set(layer, use=layer == self.layer)
        overrides.set(self.layer, samples=0, **{f"use_pass_{name}": True for name in PASSES})
        overrides.set(self.layer, use_pass_environment=self._own_backdrop)
        for pencil in self.pencils:
            overrides.set(pencil, hide_render=True)  # They are in no pass, and slow to draw.

    def _set_cycles(self, overrides: Overrides) -> None:
        cycles = self.scene.cycles
        overrides.set(cycles, samples=SAMPLES, seed=0, use_animated_seed=False, time_limit=0)
        overrides.set(cycles, use_denoising=False, use_adaptive_sampling=False, use_guiding=False)
        overrides.set(cycles, pixel_filter_type="BLACKMAN_HARRIS", filter_width=FILTER_WIDTH)
        if "EEVEE" in self.engine:
            imitate_light_paths(self.scene, self.objects, overrides)
        self._light_tree = cycles.use_light_tree
        self._light_count = sum(obj.type == "LIGHT" for obj in self.objects)
        overrides.set(cycles, use_light_tree=self._light_tree)

    def _number(self, overrides: Overrides) -> None:
        for obj, number in self._index.pass_indices.items():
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
        for number, (name, lamp) in enumerate(lamps.items()):
            group = self.layer.lightgroups.add(name=f"design_loop_{number}")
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

    def _sample(self, request: RenderRequest) -> None:
        cycles = self.scene.cycles
        # The tree picks lights by what they give at each point, so its picks change with the scene.
        tree = self._light_tree and not (request.steady and self._light_count <= FEW_LIGHTS)
        if (cycles.seed, cycles.use_light_tree) != (request.seed, tree):
            cycles.seed, cycles.use_light_tree = request.seed, tree
            self.scene.update_tag()

    def frame(self, request: RenderRequest) -> Frame:
        self._sample(request)
        size = request.size
        with self._framed(size), Overrides() as overrides:
            if request.window:
                overrides.set(self.scene.render, **border(size, request.window))
            passes = self._render()
            render, exposure = self.scene.render, self._exposure()
            depsgraph = self.depsgraph()
            eye = self.scene.camera.evaluated_get(depsgraph)
            camera = np.array(eye.matrix_world.normalized())
            stretch = {"scale_x": render.pixel_aspect_x, "scale_y": render.pixel_aspect_y}
            projection = np.array(eye.calc_matrix_camera(depsgraph, x=size[0], y=size[1], **stretch))
        if request.window:
            left, top, right, bottom = np.array(request.window) / (size * 2)
            projection = cropped_projection(
                projection, np.array([left, 1 - bottom]), np.array([right, 1 - top])
            )
            size = size_of(passes["Combined"])
        sky = ~passes["Position"].any(axis=-1, keepdims=True)
        indices = passes["IndexOB"][..., 0].round().astype(np.int32)
        lamps = {name: passes[f"Combined_{group}"] * exposure for name, group in self.groups.items()}
        if self._own_backdrop:
            lamps[""] = np.maximum(lamps[""] - passes["Env"] * exposure, 0)
        frame = Frame(
            color=passes["Combined"] * exposure,
            lamps=lamps,
            irradiance=(passes["DiffDir"] + passes["DiffInd"]) * exposure,
            albedo=passes["DiffCol"],
            normal=passes["Normal"],
            position=np.where(sky, far_plane(camera, projection, size), passes["Position"]),
            objects=self._index.resolve(indices, passes["Position"], depsgraph),
            materials=passes["IndexMA"][..., 0].round().astype(np.int32),
            camera=camera,
            projection=projection,
        )
        if self.behind is None:
            return frame
        return replace(frame, color=frame.color + (1 - passes["Alpha"]) * sampled(self.behind, request))

    def drawing(self, size: tuple[int, int]) -> Overlay:
        """Where Grease Pencil shows, and in what colours."""
        with self._framed(size), Overrides() as overrides:
            overrides.set(self.layer, use_pass_z=True)  # By which strokes go behind surfaces.
            bare = self._render()["Combined"]
            for pencil in self.pencils:
                overrides.set(pencil, hide_render=False)
            drawn = self._render()["Combined"]
        differs = ~np.isclose(drawn, bare, rtol=0.02, atol=1e-3).all(axis=-1, keepdims=True)
        return Overlay(drawn * self._exposure(), np.asarray(differs, np.float32))

    def reference(self, size: tuple[int, int], samples: int) -> Array:
        """The colours by the scene's own engine."""
        samples = min(self.scene.eevee.taa_render_samples, samples)
        with self._framed(size), Overrides() as overrides:
            overrides.set(self.scene.render, engine=self.engine)
            overrides.set(self.scene.eevee, taa_render_samples=samples)
            overrides.set(self.layer, **{f"use_pass_{name}": False for name in PASSES[1:]})
            return self._render()["Combined"] * self._exposure()

    def _exposure(self) -> float:
        return float(2**self._view_settings.exposure)

    @contextmanager
    def _framed(self, size: tuple[int, int]) -> Iterator[None]:
        """A size stays set for the next render, to save time. A crop does not: it changes the camera."""
        if size != self._size:
            self._unframe()
            self._framing.enter_context(rna.overridden(framing.settings(self.scene, size, self.aspect)))
            self._size = size
        yield
        if self._cropped:
            self._unframe()

    def _unframe(self) -> None:
        self._framing.close()
        self._size = None

    def _render(self) -> dict[str, Array]:
        render = self.scene.render
        bpy.ops.render.render(write_still=True, scene=self.scene.name)
        passes = read_passes(Path(render.filepath))
        passes = {SHORT_NAMES.get(name, name): image for name, image in passes.items()}
        if "EEVEE" in self.engine and render.engine == "CYCLES":
            self.layer.update()
            imitate_reach(self.scene, passes, self.groups)
        return passes
