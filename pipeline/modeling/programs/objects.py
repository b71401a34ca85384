"""A section's pieces as the commands for a few objects under its root."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, groupby
from typing import Any

import numpy as np

from ....schemas.commands import Append, Instances, MeshFile, Modifier, Setting, Text
from ...geometry.arrays import Array, listed
from ...geometry.boxes import aabb, overlaps
from ...geometry.transforms import apply, euler, rigid, rotation, unit
from ..array_files import ArrayBatch
from ..meshing import flipped
from ..model import Geometry, Placements, joined
from .naming import UniqueNames, title, without_hash
from .pieces import Piece, SectionDraft, base_of

_BEVEL_STEP = 1.5
"""Pieces whose bevels are within this ratio can share one modifier."""
_CUT_BEVEL = 1e-3
"""As a share of a piece's size. A cut's new edges are shaded sharp only if they are bevelled."""
_MOST_MODIFIED_FACES = 20_000
"""Of pieces that share a Bevel or Subdivision modifier. That takes about a tenth of a second."""
_UPRIGHT = rotation((90, 0, 0))


@dataclass
class ObjectWriter:
    """For one section or prototype."""

    draft: SectionDraft
    roots: dict[SectionDraft, str]
    names: UniqueNames
    arrays: ArrayBatch
    units_per_metre: float
    to_world: Array = field(init=False)
    """The root's matrix: at the middle of the base, and turned as the first piece is."""

    def __post_init__(self) -> None:
        self.to_world = np.eye(4)
        if self.draft.kind == "section":
            anchors = np.vstack([_anchors(piece) for piece in self.draft.shown()])
            across = self.draft.shown()[0].matrix[:3, 0]
            heading = math.degrees(math.atan2(across[1], across[0]))
            self.to_world = rigid(rotation((0, 0, round(heading, 3))), base_of(anchors))

    @property
    def pose(self) -> dict[str, Any]:
        return self._pose(self.to_world)

    def _pose(self, matrix: Array) -> dict[str, Any]:
        return {"location": listed(matrix[:3, 3] * self.units_per_metre), "rotation": listed(euler(matrix))}

    def commands(self) -> Iterator[tuple[Any, int]]:
        """Each with its line."""
        groups: dict[Hashable, list[Piece]] = defaultdict(list)
        for piece in self.draft.shown():
            groups[_joining_key(piece), id(piece.texture_hint)].append(piece)
        root = self.roots[self.draft]
        labelled = [(pieces, _label(pieces, root)) for pieces in groups.values()]
        repeats = Counter(label for pieces, label in labelled if not pieces[0].name)
        for pieces, label in ((batch, label) for group, label in labelled for batch in _batches(group)):
            first, material = pieces[0], _material_label(pieces[0], root)
            if repeats[label] > 1 and first.material and label not in material:
                label = f"{material} {label}"  # "Oak Box" and "Plaster Box" say more than numbers do.
            name = self.names.take(f"{root} {first.name or label}")
            yield from ((command, first.line) for command in self._object(name, pieces))
            if first.texture_hint:
                yield first.texture_hint.model_copy(update={"object": name}), first.line

    def _object(self, name: str, pieces: list[Piece]) -> Iterator[Any]:
        first, component = pieces[0], pieces[0].component
        common: dict[str, Any] = {"name": name, "parent": self.roots[self.draft]}
        if first.command:
            yield self._stand_alone(first).model_copy(update=common)
            yield from (modifier.model_copy(update={"object": name}) for modifier in first.modifiers)
            return
        common |= self.pose | {"scale": [self.units_per_metre] * 3, "shadow": first.shadow}
        if first.prototype:
            yield Instances(prototype=self.roots[first.prototype], placements=self._places(pieces), **common)
            return
        common |= {"material": first.material, "smooth_angle": component.smooth_angle}
        if component.copies:
            file, places = self.arrays.geometry(component.geometry), self._places(pieces)
            bevel = component.bevel
        else:
            file, places = self.arrays.geometry(self._mesh(pieces, np.eye(4))), None
            bevel = float(f"{min(map(_bevel, pieces)):.4g}")
        yield MeshFile(
            file=file,
            placements=places,
            bevel=0 if first.cutters else min(bevel, 1e3),
            subdivisions=component.subdivisions,
            **common,
        )
        if first.cutters:
            yield from self._cut(first, common, bevel)
        yield from (modifier.model_copy(update={"object": name}) for modifier in first.modifiers)

    def _cut(self, piece: Piece, common: dict[str, Any], bevel: float) -> Iterator[Any]:
        name = common["name"]
        # A prototype's copies can show all its children, even hidden ones.
        parent = common["parent"] if self.draft.kind == "section" else None
        for number, (operation, group) in enumerate(groupby(piece.cutters, lambda tool: tool.operation)):
            tools, cutter = list(group), self.names.take(f"{name} Cutter")
            file = self.arrays.geometry(self._mesh(tools, piece.matrix))
            yield MeshFile(file=file, **common | {"name": cutter, "parent": parent})
            boxes = [aabb(tool.points()) for tool in tools]
            tangled = any(overlaps(a, b) for a, b in combinations(boxes, 2))
            boolean = _modifier(name, "BOOLEAN", object=cutter, use_self=tangled, operation=operation.upper())
            yield boolean.model_copy(update={"name": f"Boolean {number + 1}"}) if number else boolean
        width = bevel or float(f"{np.ptp(piece.points(), axis=0).max() * _CUT_BEVEL:.2g}")
        limit = max(piece.component.smooth_angle, 30)
        yield _modifier(
            name, "BEVEL", width=width, segments=2, angle_limit=min(limit, 60), harden_normals=True
        )

    def _mesh(self, pieces: list[Piece], outer: Array) -> Geometry:
        to_root = np.linalg.inv(self.to_world) @ outer
        meshes = []
        for piece in pieces:
            mesh = piece.component.geometry.transformed(to_root @ piece.matrix)
            meshes.append(flipped(mesh) if np.linalg.det(outer @ piece.matrix) < 0 else mesh)
        return joined(meshes)

    def _places(self, pieces: list[Piece]) -> str:
        to_root = np.linalg.inv(self.to_world)
        found = [(p.matrix, p.component.copies) for p in pieces if p.component.copies]
        matrices = np.vstack([to_root @ matrix @ copies.matrices for matrix, copies in found])
        tints = None
        if any(copies.tints is not None for _, copies in found):
            tints = np.vstack(
                [np.ones((len(c.matrices), 3)) if c.tints is None else c.tints for _, c in found]
            )
        return self.arrays.placements(Placements(matrices, tints))

    def _stand_alone(self, piece: Piece) -> Any:
        """Lettering, an asset or a bought mesh, where the piece's box is. None is ever mirrored."""
        box, axes = aabb(piece.component.geometry.vertices), piece.matrix[:3, :3]
        width, thickness, height = (box[1] - box[0]) * np.linalg.norm(axes, axis=0) * self.units_per_metre
        up = unit(axes[:, 2])
        back = unit(axes[:, 1] - up * (axes[:, 1] @ up))
        turned = np.column_stack([np.cross(back, up), back, up])
        if isinstance(piece.command, Text):
            pose = self._pose(rigid(turned @ _UPRIGHT, apply(piece.matrix, box.mean(0))))
            update = {
                "height": height,
                "depth": thickness,
                "fit": [width, height],
                "material": piece.material,
            }
        elif isinstance(piece.command, Append):
            pose = self._pose(rigid(turned, piece.matrix[:3, 3]))
            update = {"scale": listed(np.linalg.norm(axes, axis=0) * self.units_per_metre)}
        else:
            pose, update = self._pose(rigid(turned, piece.matrix[:3, 3])), {"height": height}
        assert piece.command
        return piece.command.model_validate(piece.command.model_dump() | pose | update)


def _anchors(piece: Piece) -> Array:
    """The points that place the root. A prototype's shape has no say, so a new one rebuilds nothing."""
    copies = piece.component.copies
    return (
        apply(piece.matrix, aabb(copies.matrices[:, :3, 3])) if piece.prototype and copies else piece.points()
    )


def _bevel(piece: Piece) -> float:
    return float(piece.component.bevel * np.linalg.norm(piece.matrix[:3, :3], axis=0).min())


def _joining_key(piece: Piece) -> Hashable:
    """Pieces with equal keys become one object."""
    component = piece.component
    if piece.command or piece.cutters:
        return piece
    modifiers = tuple(map(id, piece.modifiers))
    shared = (
        piece.name,
        piece.shadow,
        piece.material,
        component.smooth_angle,
        component.subdivisions,
        modifiers,
    )
    if piece.prototype:
        return piece.name, piece.shadow, piece.prototype
    if component.copies:
        mesh = component.geometry
        content = (
            a if a is None else a.tobytes() for a in (mesh.vertices, mesh.corners, mesh.uvs, mesh.tints)
        )
        return *shared, component.bevel, *content
    return *shared, round(math.log(_bevel(piece), _BEVEL_STEP)) if component.bevel else None


def _batches(pieces: list[Piece]) -> list[list[Piece]]:
    """Blender evaluates one object's modifiers in one go, so a heavy bevel is shared among several."""
    first = pieces[0]
    has_slow_modifier = first.component.bevel or first.component.subdivisions
    if not has_slow_modifier or first.name or first.modifiers or first.component.copies:
        return [pieces]
    batches: list[list[Piece]] = []
    faces = math.inf
    for piece in pieces:
        if faces + piece.mesh_faces > _MOST_MODIFIED_FACES:
            batches.append([])
            faces = 0
        batches[-1].append(piece)
        faces += piece.mesh_faces
    return batches


def _label(pieces: list[Piece], root: str) -> str:
    kinds = {piece.component.name for piece in pieces}
    return title(kinds.pop()) if len(kinds) == 1 else _material_label(pieces[0], root)


def _material_label(piece: Piece, root: str) -> str:
    """For pieces of several kinds, which have only their material in common."""
    return without_hash((piece.material or "Parts").removeprefix(f"{root} "))


def _modifier(name: str, kind: Any, /, **settings: Any) -> Modifier:
    return Modifier(object=name, type=kind, settings=[Setting(name=n, value=v) for n, v in settings.items()])
