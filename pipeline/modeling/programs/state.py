"""The state of a running program: its sections, its frames and its camera."""

import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ....schemas.commands import Material
from ....schemas.errors import CommandError
from ....schemas.programs import AssetKind, LibraryAsset, ObjectSnapshot, SceneSnapshot
from ...geometry.arrays import Array
from ...geometry.rays import RayTarget
from ...geometry.transforms import apply
from .. import array_files
from ..atmosphere import Haze
from ..registry import refuse
from .call_sites import CallSite
from .naming import MaterialTable
from .pieces import Effect, Piece, SectionDraft, Thing, box_geometry, triangles_of
from .view import ProgramView

MAX_PIECES = 20_000
MAX_FACES = 4_000_000
"""In all meshes. A copy's faces do not count, since it shares them."""
MAX_COPIES = 2_000_000
MAX_SHOWN_COPIES = 50_000_000
"""With the copies within each copy of a prototype."""
MAX_SECTIONS = 500
MAX_EFFECTS = 2_000
"""Lights, changes to the user's things and written-out commands."""
_KEPT_SURFACES = 4

AssetSource = Callable[[AssetKind, str], LibraryAsset]
"""Copies an asset of the user's libraries into the run folder."""


@dataclass
class OpenBlock:
    matrix: Array
    """From its coordinates to the world."""
    thing: Thing
    section: SectionDraft | None


class ProgramState:
    def __init__(self, scene: SceneSnapshot, folder: Path, library: AssetSource) -> None:
        self.scene, self._folder, self.library = scene, folder, library
        self.objects = {obj.name: obj for obj in scene.objects}
        self.materials = MaterialTable(scene.materials)
        self.sections: dict[tuple[str, str], SectionDraft] = {}
        """By kind and name."""
        self.blocks = [OpenBlock(np.eye(4), Thing("Program"), None)]
        self.site = CallSite("")
        """Of the call in progress."""
        self.own_view: ProgramView | None = None
        self.used_view = False
        self.haze: Haze | None = None
        self.moves: dict[str, Array] = {}
        """What the program has done to the user's objects, as transforms of the world."""
        self.changed_channels: dict[str, set[str]] = {}
        """Which of their location, rotation and scale it has set."""
        self.surfaces: dict[Hashable, RayTarget] = {}
        self._counts: dict[str, int] = {}
        self._shared = SectionDraft("", "setting", (1, 1))

    @property
    def line(self) -> int:
        return self.site.line or (self.section.lines[0] if self.section else 1)

    @property
    def section(self) -> SectionDraft | None:
        return self.blocks[-1].section

    @property
    def matrix(self) -> Array:
        return self.blocks[-1].matrix

    def to_world(self, points: ArrayLike) -> Array:
        return apply(self.matrix, points)

    def from_world(self, points: ArrayLike) -> Array:
        return apply(np.linalg.inv(self.matrix), points)

    @property
    def any_view(self) -> ProgramView | None:
        return self.own_view or self._scene_view

    @cached_property
    def _scene_view(self) -> ProgramView | None:
        scene = self.scene
        if scene.camera_to_world is None or scene.projection is None:
            return None
        return ProgramView(np.array(scene.camera_to_world), np.array(scene.projection), scene.size)

    def view(self) -> ProgramView:
        """For a call that speaks in pixels."""
        if self.any_view is None:
            raise CommandError("no_camera", "Pixels need a camera: call camera() first.")
        self.used_view = True
        return self.any_view

    def count(self, unit: str, added: int, limit: int, advice: str) -> None:
        self._counts[unit] = self._counts.get(unit, 0) + added
        if self._counts[unit] > limit:
            raise CommandError("too_large", f"The program makes more than {limit:,} {unit}; {advice}.")

    def next_seed(self) -> int:
        """For the call in progress. It follows from nothing outside the section."""
        section, function = self.section or self._shared, self.site.function
        section.calls[function] = section.calls.get(function, 0) + 1
        return zlib.crc32(f"{section.name}/{function}/{section.calls[function]}".encode())

    def add_section(self, section: SectionDraft) -> SectionDraft:
        self.count("sections", 1, MAX_SECTIONS, "put like things into one")
        self.sections[section.kind, section.name] = section
        return section

    def add_pieces(self, pieces: list[Piece]) -> Thing:
        if self.section is None:
            raise refuse(f'{self.site.function}() must be inside `with section("Name"):` or a prototype.')
        self.count("pieces", len(pieces), MAX_PIECES, "use copies for what repeats")
        self.count_faces(pieces)
        places = sum(len(p.component.copies.matrices) for p in pieces if p.component.copies)
        self.count("copies", places, MAX_COPIES, "use fewer and larger ones")
        shown = sum(piece.counts()[1] for piece in pieces)
        self.count("copies within copies", shown, MAX_SHOWN_COPIES, "use fewer and larger ones")
        self.section.pieces += pieces
        for block in self.blocks:
            if block.section is self.section:
                block.thing.pieces += pieces
        return Thing(self.site.function, pieces)

    def count_faces(self, pieces: list[Piece]) -> None:
        self.count("faces", sum(p.mesh_faces for p in pieces), MAX_FACES, "use copies for what repeats")

    def add_effect(self, effect: Effect, subject: str) -> None:
        """Outside a section, it belongs to a setting that is named after its subject."""
        self.count("commands", len(effect.commands), MAX_EFFECTS, "use fewer lights and changes")
        section = self.section or self.sections.get(("setting", subject))
        if section is None:
            section = self.add_section(SectionDraft(subject, "setting", (self.line, self.line)))
        if section.kind == "setting":
            section.lines = section.lines[0], max(section.lines[1], self.site.last_line or 0)
        section.effects.append(effect)

    def material_name(self, material: Material | None) -> str | None:
        return None if material is None else self.materials.name_of(material)

    def thing(self, given: Thing | str) -> Thing:
        """A name is that of a section above, or else of one of the scene's objects."""
        if isinstance(given, Thing):
            thing = given
        elif section := self.sections.get(("section", given)):
            thing = Thing(given, list(section.pieces))
        elif given in self.objects:
            thing = Thing(given, object=self.objects[given])
        else:
            raise CommandError(
                "not_found", f'No section above and no object of the scene is named "{given}".'
            )
        if not thing.pieces and not thing.object:
            raise refuse(f'{self.site.function}(): "{thing.name}" has no shape yet.')
        return thing

    def points(self, thing: Thing) -> Array:
        """Its outermost points, in the world."""
        if thing.object:
            return apply(self.motion(thing.object), box_geometry(np.array(thing.object.bounds)).vertices)
        return np.vstack([piece.points() for piece in thing.shown()])

    def surface(self, thing: Thing) -> RayTarget:
        """In the world. The last few are kept, until something is changed."""
        key = thing.object.name if thing.object else tuple(thing.shown())
        if key not in self.surfaces:
            if len(self.surfaces) == _KEPT_SURFACES:
                del self.surfaces[next(iter(self.surfaces))]
            self.surfaces[key] = RayTarget(self._triangles(thing))
        return self.surfaces[key]

    def _triangles(self, thing: Thing) -> Array:
        if not thing.object:
            return np.vstack([piece.triangles() for piece in thing.shown()])
        family = self.family(thing.object)
        found = [
            apply(self.motion(o), self._scene_triangles[slice(*o.triangles)]) for o in family if o.triangles
        ]
        if found:
            return np.vstack(found)
        return apply(self.motion(thing.object), triangles_of(box_geometry(np.array(thing.object.bounds))))

    def motion(self, obj: ObjectSnapshot) -> Array:
        """How the program has moved one of the user's objects, itself or by a parent."""
        total = np.eye(4)
        for name in self._lineage(obj):
            total = self.moves.get(name, np.eye(4)) @ total
        return total

    def family(self, obj: ObjectSnapshot) -> list[ObjectSnapshot]:
        return [other for other in self.objects.values() if obj.name in self._lineage(other)]

    def _lineage(self, obj: ObjectSnapshot) -> list[str]:
        """Its name, its parent's, and so on up."""
        names = [obj.name]
        while (parent := self.objects[names[-1]].parent) in self.objects and parent not in names:
            names.append(str(parent))
        return names

    @cached_property
    def _scene_triangles(self) -> Array:
        geometry = array_files.read_geometry(self._folder, str(self.scene.surfaces))
        return geometry.vertices[geometry.corners].reshape(-1, 3, 3)
