"""Making the textures, on the render worker's copy of the scene. The scene itself is left as it was."""

import hashlib
import io
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from PIL import Image

from ....schemas.base import write_atomic
from ....schemas.checks import Check
from ....schemas.commands import ImageTexture, UvMap
from ....schemas.fit import Departures
from ....schemas.textures import TexturedSurface, TextureOptions, TextureResult
from ...blender import rna, space
from ...blender.commands.textures import textured_name
from ...blender.fit_stage.overrides import Overrides
from ...blender.fit_stage.readback import bake_view
from ...blender.fit_stage.renderer import Renderer
from ...blender.render.output import view_settings
from ...blender.transactions.edit import Edit
from ...blender.transactions.guard import Guard
from ...checks.results import FITNESS, folded, result
from ...geometry.arrays import Array, listed
from ...geometry.transforms import unit
from ...modeling.array_files import ArrayBatch
from ...runtime.storage.folder import TARGET
from ..fit.departures import mask_of
from ..fit.protocol import RenderRequest
from . import baking, gate, sources
from .alignment import places_by_corners
from .delighting import DIFFUSE_SHARE, Albedo, from_log
from .extraction import Extractor
from .surfaces import SeenSurface, seen_surfaces
from .unwrapping import Layout, planar_layout, unwrap

FOLDER = "textures"
MOST_MASKED = 0.5
"""A surface that lies more within the masks gets no texture. Otherwise it is continued over them."""
MIN_SEEN_TEXELS = 60


@dataclass
class SlotTexture:
    """A texture in the making."""

    slot: int
    surface: SeenSurface
    albedo: Albedo
    layout: Layout
    is_picture: bool
    emission: float = 0


def make_textures(edit: Edit, target: Image.Image, options: TextureOptions) -> TextureResult:
    """The images and UVs go into the run folder, for the result's commands to name."""
    scene, workspace = edit.scene, edit.workspace
    scope = workspace.scope.model_copy(
        update={"locked": [*workspace.scope.locked, *options.departures.leave]}
    )
    guard = Guard(scene, scope, workspace.owner)
    allowed = [
        obj
        for obj in guard.objects.values()
        if sources.may_take_texture(guard, obj, users_too=options.users_too)
        and (sources.hint_of(obj) or not options.only_pictures)
    ]
    found = TextureResult(checks=list(_pasted_targets(guard)))
    if allowed:
        with Overrides() as overrides:
            texturer = Texturer(guard, target, options.departures, overrides, found, workspace.folder)
            for obj in allowed:
                texturer.texture(obj)
    found.checks = folded(found.checks)
    return found


def _pasted_targets(guard: Guard) -> Iterator[Check]:
    """A builder's own node graph can name the target's file, which would go round the gate."""
    image: Any
    for image in bpy.data.images:
        if image.users and guard.made(image) and image.name.startswith(f"{Path(TARGET).stem} "):
            fault = f"A node graph shows {TARGET} itself. Remove that node, and mark pictures with picture()."
            yield result(FITNESS, gate.NO_CARDS, TARGET, 1, fault)


class Texturer:
    """Renders the scene once, and then adds the textures of one object after another to a result."""

    def __init__(
        self,
        guard: Guard,
        target: Image.Image,
        departures: Departures,
        overrides: Overrides,
        found: TextureResult,
        folder: Path,
    ) -> None:
        scene = guard.scene
        overrides.set(scene, camera=space.require_camera(scene))
        overrides.set(scene.camera.data.dof, use_dof=False)
        overrides.set(scene.render, use_motion_blur=False)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            view = bake_view(scene, Path(temporary))[0]
        self._renderer = Renderer(scene, target.width / target.height, overrides, pieces=guard.objects)
        frame = self._renderer.frame(RenderRequest(target.size))
        self._departures, self._masked = departures, mask_of(departures, target.size)
        self._extractor, self._surfaces = Extractor(frame, view, target, self._masked), seen_surfaces(frame)
        self._guard, self._folder, self._found = guard, folder, found
        self._exposure = 2 ** view_settings(scene).exposure

    def texture(self, obj: Any) -> None:
        textures = []
        for slot, material in sources.open_slots(self._guard, obj):
            numbers = self._renderer.object_ids.get(obj.name), self._renderer.material_ids.get(material.name)
            surface = self._surfaces.get(numbers)
            if surface and not sources.can_unwrap(obj):
                surface = surface.closed()
            if surface and surface.is_thick and not self._departs(material, surface):
                try:
                    textures.append(self._prepare(obj, slot, surface))
                except gate.TextureRefusal as refusal:
                    self._found.checks.append(refusal.as_check(obj.name))
        unwrapped = [texture for texture in textures if texture and texture.layout.plane is None]
        if unwrapped:
            self._bake_unwrapped(obj, unwrapped)
        for texture in textures:
            if texture and (plane := texture.layout.plane) is not None:
                texels = baking.project_onto_plane(texture.layout, texture.surface, texture.albedo)
                mapping = np.linalg.inv(plane)[:2] @ np.array(obj.matrix_world)
                self._found.commands += self._finish(obj, texture, texels, mapping=list(map(listed, mapping)))

    def _departs(self, material: Any, surface: SeenSurface) -> bool:
        """Whether the user's notes set it differently from the target."""
        masked = self._masked[surface.window][surface.mask].mean()
        return bool(material.name in self._departures.leave or masked > MOST_MASKED)

    def _prepare(self, obj: Any, slot: int, surface: SeenSurface) -> SlotTexture | None:
        """None for what no texture suits, such as metal, glass, foliage and plain paint."""
        hint, material = sources.hint_of(obj), obj.material_slots[slot].material
        glows = hint.use == "screen" if hint else surface.is_dim_panel and sources.emits(material)
        suits = glows or (surface.is_diffuse and (hint or not sources.is_metal_or_glass(material)))
        if not suits or not (layout := self._layout(obj, slot, surface)):
            return None
        places = None
        if hint and hint.corners:
            mesh, triangles = sources.world_mesh(obj, slot)
            vertices = mesh.vertices[mesh.triangles[triangles].ravel()]
            places = places_by_corners(surface, vertices, hint.corners)
        places = self._extractor.align(surface) if places is None else places
        is_picture = bool(hint or glows or self._extractor.shows_picture(surface, places))
        if surface.is_planar and layout.plane is None:
            whole = sources.whole_points(obj, self._renderer.depsgraph())
            gate.check_card(surface, whole, is_picture=is_picture)
        if not is_picture:
            pattern = self._extractor.material(surface, places)
            return SlotTexture(slot, surface, pattern, layout, is_picture) if pattern else None
        albedo = self._extractor.picture(surface, places, glows=glows)
        texture = SlotTexture(slot, surface, albedo, layout, is_picture)
        if glows:
            peak = max(float(np.quantile(albedo.log[albedo.known].max(axis=1), 0.98)), 0)
            albedo.log, texture.emission = albedo.log - peak, round(np.exp(peak) / self._exposure, 4)
        return texture

    def _layout(self, obj: Any, slot: int, surface: SeenSurface) -> Layout | None:
        axes, layout = unit(np.array(obj.matrix_world)[:3, :3].T), None
        if sources.can_unwrap(obj):
            mesh, triangles = sources.world_mesh(obj, slot)
            layout = unwrap(mesh, axes, triangles, surface) if triangles.any() else None
        return layout or planar_layout(surface, axes)

    def _bake_unwrapped(self, obj: Any, textures: list[SlotTexture]) -> None:
        """Through the mesh as its modifiers leave it, unless they lose the UVs or the faces."""
        uvs, commands = np.zeros((len(obj.data.loops), 2), np.float32), []
        for texture in textures:
            uvs[texture.layout.corners] = texture.layout.uvs
        with sources.trial_uv_map(obj, uvs) as name:
            shown = (
                obj.evaluated_get(self._renderer.depsgraph()) if obj.modifiers or obj.data.shape_keys else obj
            )
            for texture in textures:
                mesh, triangles = sources.world_mesh(shown, texture.slot)
                if name in shown.data.uv_layers and triangles.any():
                    mesh.uvs = rna.stored(shown.data, name, "vector", np.float32, 2)
                    texels = baking.project_onto_mesh(
                        mesh, triangles, texture.layout, texture.surface, texture.albedo
                    )
                    commands += self._finish(obj, texture, texels, uv_map=name)
        if commands:
            batch = ArrayBatch()
            self._found.commands += [UvMap(object=obj.name, name=name, file=batch.uvs(uvs)), *commands]
            batch.write(self._folder)

    def _finish(
        self, obj: Any, texture: SlotTexture, texels: baking.Texels, **mapping: Any
    ) -> list[ImageTexture]:
        """Stores the image and gives its command, unless too little of it is seen."""
        surface, layout, albedo = texture.surface, texture.layout, texture.albedo
        if (seen := int(texels.known.sum())) < MIN_SEEN_TEXELS:
            return []
        fades = surface.is_patterned and not (surface.is_expanse or texture.is_picture)
        pixels = baking.paint(
            texels, layout, flat=surface.is_flat, fades=fades, quilts=not texture.is_picture
        )
        tint = None
        if fades:
            own = surface.samples(surface.frame.albedo).mean(axis=0) / DIFFUSE_SHARE
            tint = listed(((from_log(albedo.log[albedo.known]).mean(axis=0) + 0.01) / (own + 0.01)).round(3))
        name, share = textured_name(obj.name, texture.slot), round(seen / int(texels.used.sum()), 2)
        self._found.surfaces.append(TexturedSurface(object=obj.name, material=name, seen=share))
        self._found.checks += gate.passed(obj.name)
        image = _store(pixels, self._folder)
        settings = {"repeats": layout.repeats, "tint": tint, "emission": texture.emission}
        return [ImageTexture(object=obj.name, slot=texture.slot, image=image, **settings, **mapping)]


def _store(pixels: Array, folder: Path) -> str:
    """Returns the file's name within the run folder, which follows from its content."""
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "PNG", compress_level=1)
    name = f"{FOLDER}/{hashlib.sha256(encoded.getvalue()).hexdigest()[:16]}.png"
    write_atomic(folder / name, encoded.getvalue())
    return name
