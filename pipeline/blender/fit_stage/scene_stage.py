"""The fit's `Stage`, on a Blender scene."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix
from PIL.Image import Image

from ....schemas.commands import Property, Set
from ....schemas.errors import CommandError
from ....schemas.fit import FitOptions
from ....schemas.journal import Block
from ...geometry.arrays import Array
from ...match.fit.protocol import (
    Frame,
    FreeProperty,
    PropertyKey,
    RenderRequest,
    StageObject,
    Support,
    Values,
)
from ...vision.imaging import resize, size_of, sized
from .. import rna, space
from ..render import capture, framing, output, simulations
from ..sections import is_piece
from ..transactions.guard import Guard
from ..transactions.properties import TRANSFORMS, editable, modifier_settings, resolve
from ..transactions.property_ref import PropertyRef
from .contacts import Contacts
from .overlays import Overlay, covered
from .overrides import Overrides
from .readback import bake_view
from .realizing import realize_scatters
from .renderer import Renderer
from .supports import SupportTracker

ROUNDING = 1e-5
# Widths in pixels: of a backdrop, of Grease Pencil, and of a finished picture that may have any size.
BEHIND_WIDTH = 128
DRAWING_WIDTH = 224
PICTURE_WIDTH = 384
TRACKING = {"TRACK_TO", "DAMPED_TRACK", "LOCKED_TRACK", "COPY_ROTATION", "COPY_TRANSFORMS"}


def key_of(prop: Property) -> PropertyKey:
    return PropertyKey(prop.kind, prop.name or "", prop.property)


@contextmanager
def staged(
    scene: Any, aspect: float, options: FitOptions, backdrop: Image | None = None
) -> Iterator["SceneStage"]:
    """`backdrop` is as in `capture.render`."""
    with Overrides() as overrides:
        yield SceneStage(scene, aspect, options, backdrop, overrides)


class SceneStage:
    def __init__(
        self, scene: Any, aspect: float, options: FitOptions, backdrop: Image | None, overrides: Overrides
    ) -> None:
        overrides.set(scene, camera=space.camera_of(scene))
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            self.view, graded = bake_view(scene, Path(folder))
        self._backdrop = backdrop
        transparent = capture.film_is_transparent(scene, transparent=backdrop is not None)
        # Frames hold a grade, a backdrop and a drawing at the exposure that they were found with.
        exposes = not (graded or transparent or backdrop or output.pencils(scene))
        exposes &= output.view_settings(scene) == scene.view_settings
        guard = Guard(scene, options.scope, options.owner)
        pieces = {prop.name for prop in options.requested if prop.kind == "object" and prop.name}
        refs = [*editable(scene, options.scope, options.owner, pieces), *_counts(scene, guard)]
        self._refs = _effective(scene, {key_of(ref.property): ref for ref in refs}, exposes=exposes)
        self._stored = {key: rna.read(ref.holder, ref.attr) for key, ref in self._refs.items()}
        self._applied: Values = {}
        overrides.callback(self._apply, {})
        self._separate_materials(guard, overrides)
        realize_scatters(scene, overrides)
        self._full_size = capture.needs_full_size(scene, aspect, transparent=backdrop is not None)
        self.post_processed = (
            self._full_size or transparent or backdrop is not None or _frames_fall_short(scene)
        )
        behind = capture.empty_view(scene, sized(aspect, BEHIND_WIDTH), backdrop) if transparent else backdrop
        margin = framing.margin(scene) if backdrop and framing.has_margin(scene, aspect) else None
        self._renderer = Renderer(scene, aspect, overrides, transparent=transparent, pieces=pieces)
        self._overlays: dict[str, Overlay] = {}
        if behind:
            linear = self.view.invert(np.asarray(behind.resize(sized(aspect, BEHIND_WIDTH))))[0]
            self._renderer.behind = linear
            if margin is not None:
                self._overlays["margin"] = Overlay(linear, resize(margin[..., None], size_of(linear)))
        self._draw_pencils()
        self._objects = {obj.name: obj for obj in (*self._renderer.wholes.values(), scene.camera)}
        self.exact = self._renderer.engine == "CYCLES" and not self.post_processed
        self.material_ids = self._renderer.material_ids
        self.lamps = set(self._renderer.groups)
        self.settings = self._describe({key_of(prop) for prop in options.requested})
        contacts = self._contacts()
        self._families: dict[str, list[str]] = {}
        for name, obj in self._objects.items():
            while obj:
                self._families.setdefault(obj.name, []).append(name)
                obj = obj.parent
        self._groups = {
            name: group
            for name in self._objects
            if (group := [member for member in self._families[name] if member in contacts.solids])
        }
        self.scene_objects = {
            name: self._stage_object(obj, contacts)
            for name, obj in self._objects.items()
            if name in self._groups or obj.type == "LIGHT" or obj == scene.camera
        }
        self._origins = {name: self._origin(self._objects[name]) for name in self.scene_objects}

    def _separate_materials(self, guard: Guard, overrides: Overrides) -> None:
        """`set` will leave a material's protected users with the old look, so trial renders must too."""
        for name in dict.fromkeys(key.name for key in self._refs if key.kind == "material"):
            material = rna.find(Block(kind="materials", name=name))
            if barred := guard.material_users(material)[1]:
                kept = material.copy()
                overrides.callback(bpy.data.materials.remove, kept)
                for slot in (
                    slot for obj in barred for slot in obj.material_slots if slot.material == material
                ):
                    overrides.set(slot, link="OBJECT", material=kept)

    def _describe(self, requested: set[PropertyKey]) -> dict[PropertyKey, FreeProperty]:
        settings = {}
        for key, ref in self._refs.items():
            if key.prop == "rotation" and any(c.type in TRACKING for c in _constraints(ref.block)):
                continue
            if self._renderer.engine == "BLENDER_WORKBENCH" and ref.family in ("lights", "materials"):
                continue  # Workbench shows neither.
            value = np.atleast_1d(np.array(ref.get(), dtype=float))
            whole = type(self._stored[key]) is int
            settings[key] = FreeProperty(
                value, ref.low, ref.high, ref.frozen, ref.angle, ref.color, key in requested, whole
            )
        return settings

    def _stage_object(self, obj: Any, contacts: Contacts) -> StageObject:
        matrix, constrained = np.array(obj.matrix_world), bool(_constraints(obj))
        if obj.type == "LIGHT":
            return StageObject(obj.name, "light", matrix, matrix[:3, 3], 0, (), obj.data.type, constrained)
        if obj == self._renderer.scene.camera:
            constrained |= obj.data.type == "PANO"
            return StageObject(obj.name, "camera", matrix, matrix[:3, 3], 0, constrained=constrained)
        group = self._groups[obj.name]
        ids = tuple(self._renderer.object_ids[name] for name in group)
        center = np.mean(contacts.bounds(group), axis=0)
        return StageObject(
            obj.name, "solid", matrix, center, contacts.radius(group), ids, constrained=constrained
        )

    @staticmethod
    def _origin(obj: Any) -> tuple[Array, Array]:
        """The space that an object's transform is given in, and that transform."""
        space = obj.parent.matrix_world @ obj.matrix_parent_inverse if obj.parent else Matrix()
        return np.array(space), np.array(obj.matrix_basis)

    def _contacts(self, earlier: Contacts | None = None) -> Contacts:
        return Contacts(self._renderer.depsgraph(), self._renderer.wholes, earlier)

    @cached_property
    def _supports(self) -> SupportTracker:
        self._apply({})
        return SupportTracker(self._contacts(), self._groups)

    def _apply(self, values: Values) -> None:
        """Write only what differs, because every write makes Cycles redo some work."""
        for key in self._applied.keys() - values.keys():
            rna.write(self._refs[key].holder, self._refs[key].attr, self._stored[key])
        before, self._applied = self._applied, dict(values)
        for key, value in values.items():
            if key not in before or (before[key] != value).any():
                self._refs[key].put(self._plain(key, value))

    def _plain(self, key: PropertyKey, value: Array) -> Any:
        return value.tolist() if isinstance(self._stored[key], list) else float(value[0])

    def commands(self, values: Values) -> list[Set]:
        return [
            Set(**self._refs[key].property.model_dump(), value=self._plain(key, values[key]))
            for key in values
        ]

    def render(self, values: Values, request: RenderRequest) -> Frame:
        self._apply(values)
        if self._viewpoint() != self._drawn_from:
            self._draw_pencils()
        frame = self._renderer.frame(request)
        for overlay in self._overlays.values():
            frame = covered(frame, request, overlay)
        return frame

    def _viewpoint(self) -> dict[PropertyKey, bytes]:
        camera = self._renderer.scene.camera.name
        return {key: value.tobytes() for key, value in self._applied.items() if key[:2] == ("object", camera)}

    def _draw_pencils(self) -> None:
        """Frames keep this drawing until the camera moves, or until the next `picture`."""
        self._drawn_from = self._viewpoint()
        if self._renderer.pencils:
            self._overlays["pencil"] = self._renderer.drawing(sized(self._renderer.aspect, DRAWING_WIDTH))

    def reference(self, values: Values, size: tuple[int, int], samples: int) -> Array:
        self._apply(values)
        return self._renderer.reference(size, samples)

    def picture(self, values: Values, size: tuple[int, int]) -> Array:
        self._apply(values)
        self._draw_pencils()
        if not self._full_size:
            size = min(size, sized(self._renderer.aspect, PICTURE_WIDTH))
        with self._renderer.paused():
            return np.asarray(capture.render(self._renderer.scene, size, self._backdrop))

    def support(self, name: str) -> Support:
        return self._supports.support(name)

    def moved(self, name: str, motion: Array) -> Values:
        space, basis = self._origins[name]
        after = np.linalg.pinv(space) @ motion @ space @ basis
        shift = (after - basis)[:3, 3]
        growth = (np.linalg.norm(after[:3, :3], axis=0) + 1e-12) / (
            np.linalg.norm(basis[:3, :3], axis=0) + 1e-12
        )
        turn = after[:3, :3] / growth @ np.linalg.pinv(basis[:3, :3])
        location, rotation, scale = (PropertyKey("object", name, prop) for prop in TRANSFORMS)
        values = {}
        if np.abs(shift).max() > ROUNDING:
            values[location] = self._found(location) + shift
        if np.abs(growth - 1).max() > ROUNDING:
            values[scale] = self._found(scale) * growth
        if np.abs(turn - np.eye(3)).max() > ROUNDING:
            mode = self._objects[name].rotation_mode
            before = Euler(np.radians(self._found(rotation)).tolist(), mode if len(mode) == 3 else "XYZ")
            turned = Matrix(turn.tolist()) @ before.to_matrix()
            values[rotation] = np.degrees(turned.to_euler(before.order, before)[:])
        return values

    def _found(self, key: PropertyKey) -> Array:
        return self.settings[key].value if key in self.settings else np.ones(3)

    def implausible(self, values: Values) -> set[str]:
        changed = {key.name for key in values if key.kind == "object" and key.name in self._groups}
        if not changed:
            return set()
        supports = self._supports
        self._apply(values)
        return supports.offenders(self._contacts(supports.found), changed)


def _effective(
    scene: Any, refs: dict[PropertyKey, PropertyRef], *, exposes: bool
) -> dict[PropertyKey, PropertyRef]:
    """Without the values that a render ignores, or that frames cannot follow."""
    settled = simulations.settled(scene)
    return {
        key: ref
        for key, ref in refs.items()
        if (exposes or key.kind != "scene") and not (key.kind == "object" and key.name in settled)
    }


def _frames_fall_short(scene: Any) -> bool:
    """Whether frames lack something: Grease Pencil, a colour profile, or shading by the scene's indices."""
    if output.pencils(scene) or output.embeds_wide_profile(scene):
        return True
    materials: Any = bpy.data.materials
    groups: Any = bpy.data.node_groups
    trees = [*groups, *(material.node_tree for material in materials if material.users)]
    nodes = (node for tree in trees if tree and tree.type == "SHADER" for node in tree.nodes)
    outputs = (socket for node in nodes if node.type == "OBJECT_INFO" for socket in node.outputs)
    return any(one.is_linked and one.name.endswith("Index") for one in outputs)


def _counts(scene: Any, guard: Guard) -> Iterator[PropertyRef]:
    """The whole numbers that may change: arrays' counts, and Geometry Nodes inputs other than seeds."""
    for obj in scene.objects:
        for modifier in () if obj.hide_render or is_piece(obj) else obj.modifiers:
            for name, _ in modifier_settings(obj, modifier):
                if name == "count" or (modifier.type == "NODES" and "seed" not in name.lower()):
                    prop = Property(kind="object", name=obj.name, property=f"modifier.{modifier.name}.{name}")
                    with suppress(CommandError):
                        if type((ref := resolve(prop, obj, guard)).get()) is int:
                            yield ref


def _constraints(obj: Any) -> list[Any]:
    return [constraint for constraint in obj.constraints if constraint.enabled and constraint.influence > 0]
