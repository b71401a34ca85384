"""What a command works with: the scene, the guard, the journal and the growing diff."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import bpy

from ....schemas.commands import Property
from ....schemas.errors import CommandError
from ....schemas.scope import Scope
from ....schemas.transactions import Change, Diff
from .. import scatters
from ..sections import is_prototype, prototype_collection, section_of
from . import geometry_limits, properties, revisions, scatter_limits
from .guard import Guard
from .journal import Journal
from .property_ref import PropertyRef

COLLECTION_NAME = "Design Loop"
MAX_NEW_OBJECTS = 10_000
MAX_NAME_BYTES = 63
"""Blender 4 would cut a longer name short."""


@dataclass
class Workspace:
    """On whose behalf commands run."""

    owner: str
    folder: Path
    """The only place that commands read from or write to."""
    scope: Scope = field(default_factory=Scope)
    frame: tuple[int, int] | None = None
    """The size that pixels refer to; the scene's resolution if not given."""
    keeps_history: bool = True
    """A run can take its transactions back, and what it made earlier is still its own to change."""


class Edit:
    """One transaction in progress. Every command's handler gets it."""

    def __init__(self, scene: Any, workspace: Workspace) -> None:
        self.scene, self.workspace = scene, workspace
        self.guard = Guard(scene, workspace.scope, workspace.owner, trusts_earlier=workspace.keeps_history)
        self.journal = Journal(self.guard)
        self.diff = Diff()
        self.meshes: dict[str, Any] = {}
        """Those from array files, by their recipes' keys, for like objects to share."""
        self._faces = 0.0
        self._unchecked_objects = False
        self.frame = workspace.frame or (scene.render.resolution_x, scene.render.resolution_y)

    def evaluated(self) -> Any:
        """The dependency graph, brought up to date."""
        self.check_scatters()
        layer = revisions.view_layer(self.scene)
        layer.update()
        return layer.depsgraph

    @cached_property
    def collection(self) -> Any:
        """The collection for new things."""
        for collection in self.scene.collection.children:
            if collection.name.startswith(COLLECTION_NAME) and self.guard.made(collection):
                return collection
        collection = self.journal.create(bpy.data.collections.new(COLLECTION_NAME))
        self.scene.collection.children.link(collection)
        return collection

    def check_name(self, name: str, among: Any) -> None:
        if name in among:
            raise CommandError("name_taken", f'The name "{name}" is already in use.')
        if len(name.encode()) > MAX_NAME_BYTES or not name.isprintable():
            raise CommandError(
                "bad_value", f"A name must be printable and at most {MAX_NAME_BYTES} bytes long."
            )

    def link(self, obj: Any, beside: Any = None) -> Any:
        """Put a new object into the scene, or into the prototype that `beside` belongs to."""
        self.journal.create(obj)
        root, prototype = section_of(beside), None
        if is_prototype(root):
            self.guard.allow("shapes", root)
            prototype = prototype_collection(root)
        (prototype or self.collection).objects.link(obj)
        self._unchecked_objects = True
        self.guard.objects[obj.name] = obj
        self.guard.forget_users()
        self.diff.created.append(obj.name)
        self.check_object_limit(0)
        return obj

    def family(self, obj: Any) -> list[Any]:
        """An object and its descendants, without those that this transaction has deleted."""
        return [one for one in (obj, *obj.children_recursive) if one not in self.journal.to_remove]

    def check_object_limit(self, objects: int) -> None:
        """Refuse if so many more objects would pass the limit."""
        if len(self.diff.created) + objects > MAX_NEW_OBJECTS:
            raise CommandError("too_large", f"A transaction may create at most {MAX_NEW_OBJECTS:,} objects.")

    def check_scatters(self) -> None:
        """Refuse more instances than Blender can bear. For before it evaluates any new object."""
        if self._unchecked_objects and any(map(scatters.is_intact, bpy.data.node_groups)):
            scatter_limits.check_scatters(filter(self.guard.made, self.guard.objects.values()))
        self._unchecked_objects = False

    def count_faces(self, faces: float, subject: str) -> None:
        """Count geometry against the transaction's limit, before Blender evaluates it."""
        self._faces += faces
        if self._faces > geometry_limits.MAX_FACES:
            total = f"about {self._faces:,.0f} faces; the limit is {geometry_limits.MAX_FACES:,}"
            raise CommandError("too_large", f'With "{subject}", these commands would add {total}.')

    @contextmanager
    def counting_faces(self, obj: Any) -> Iterator[None]:
        """Count the faces that the block adds to an object, as by a modifier."""
        before = geometry_limits.estimate(obj)
        yield
        self.count_faces(geometry_limits.estimate(obj) - before, obj.name)

    def set(self, obj: Any, name: str, value: Any) -> None:
        """Set one of an object's properties as the `set` command would."""
        self.set_property(properties.resolve(Property(name=obj.name, property=name), obj, self.guard), value)

    def set_property(self, ref: PropertyRef, value: Any, mode: str = "to") -> None:
        before = ref.get()
        self.journal.set(ref.block, ref.holder, ref.attr, ref.to_blender(ref.validated(value, mode)))
        if ref.attr == "hide_render":
            self.journal.set(ref.block, ref.holder, "hide_viewport", ref.holder.hide_render)
        self.record_change(ref.property.name or ref.property.kind, ref.property.property, before, ref.get())

    def record_change(self, subject: str, name: str, before: Any, after: Any) -> None:
        """Add a line to the diff that the reply reports."""
        if before != after:
            change = Change(subject=subject, property=name, before=_rounded(before), after=_rounded(after))
            self.diff.changed.append(change)


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value
