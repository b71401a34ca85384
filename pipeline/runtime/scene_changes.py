"""What a run's transactions changed in the scene, as a list that can be reverted by item or by kind.

Reverting counts as the user's own edit, so the run goes on from it, and undo takes it back.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ...schemas.choices import CHANGE_KINDS
from ...schemas.errors import InputError
from ...schemas.journal import Added, Block, Changed, Created, Entry
from ...schemas.scope import Scope
from ...schemas.state import TEXTURES, Round, State
from ..blender import rna
from ..blender.transactions import execution, journal
from ..blender.transactions.edit import Workspace
from ..blender.transactions.guard import Guard
from ..report.wording import some
from .change_kinds import kind_of
from .control.steering import editing_state
from .storage import history

ChangeStatus = Literal["applied", "reverted", "edited", "gone"]
"""A setting is "edited" if it has neither its old value nor its new one."""
# Settings that change only along with another, and are listed under it.
COMPANIONS = {"hide_viewport": "hide_render", "link": "material", "matrix_parent_inverse": "parent"}
UNLISTED = ("use_fake_user", "name", "data")
HIDDEN_PROPERTY = '["_'
MAX_NAMED = 3
"""How many of the changes that stay a warning names."""
UNITS = {"ROTATION": "°", "CAMERA": " mm"}
ICONS = {
    "objects": "OBJECT_DATA", "lights": "LIGHT_DATA", "cameras": "CAMERA_DATA", "materials": "MATERIAL",
    "worlds": "WORLD", "shape_keys": "SHAPEKEY_DATA",
}  # fmt: skip


@dataclass
class SceneChange:
    """One item of the list. It names its data rather than holding it, so it outlives an undo."""

    main: Changed | Created | Added
    kind: str
    """One of `CHANGE_KINDS`."""
    companions: list[Changed | Added] = field(default_factory=list)
    """What is taken back with it: settings that go along, or what later rounds added to a new object."""

    @property
    def icon(self) -> str:
        return ICONS.get(self.main.block.kind, "SCENE_DATA")

    def _owner(self) -> Any:
        """The RNA struct that has the setting, or the thing that was added. None if it is gone."""
        data = rna.find(self.main.block)
        if data is None or isinstance(self.main, Created):
            return data
        if isinstance(self.main, Added):
            return data.modifiers.get(self.main.name)
        try:
            return data.path_resolve(self.main.path) if self.main.path else data
        except ValueError:
            return None

    def status(self) -> ChangeStatus:
        if (owner := self._owner()) is None:
            return "gone"
        if not isinstance(self.main, Changed):
            return "applied"
        now = rna.read(owner, self.main.attr)
        if now == self.main.after:
            return "applied"
        # A slot that is linked to its mesh again shows the mesh's material, not the object's empty one.
        links = [other for other in self.companions if isinstance(other, Changed) and other.attr == "link"]
        is_relinked = any(owner.link == link.before for link in links)
        return "reverted" if now == self.main.before or is_relinked else "edited"

    def label(self) -> str:
        """The setting's name, as Blender's own interface has it."""
        main, owner = self.main, self._owner()
        if not isinstance(main, Changed):
            return "Added" if isinstance(main, Created) else f"{main.name} Added"
        if self.kind == "textures":
            return "Texture"
        if main.attr == "hide_render":
            return "Hidden"
        if main.attr in ("default_value", "value") and hasattr(owner, "name"):
            return str(owner.name)
        definition = owner.bl_rna.properties.get(main.attr) if owner else None
        label = definition.name if definition else "Value"
        if main.attr.startswith("rotation_"):
            label = "Rotation"
        return f"{owner.name} {label}" if owner and main.path.startswith("modifiers") else label

    def title(self) -> str:
        return f"{self.main.block.name}: {self.label()}"

    def _rna_property(self) -> Any:
        owner = self._owner()
        return (
            owner.bl_rna.properties.get(self.main.attr) if owner and isinstance(self.main, Changed) else None
        )

    def colors(self) -> list[Any]:
        """Before and after, in scene linear, if it is a color."""
        definition, main = self._rna_property(), self.main
        is_color = definition and definition.subtype == "COLOR"
        return [main.before, main.after] if is_color and isinstance(main, Changed) else []

    def values(self) -> str:
        """Before and after, in words."""
        if not isinstance(self.main, Changed):
            return ""
        unit = getattr(self._rna_property(), "unit", "")
        return " → ".join(_format_value(value, unit) for value in (self.main.before, self.main.after))


def _format_value(value: Any, unit: str) -> str:
    if isinstance(value, list):
        return f"({', '.join(_format_value(item, unit) for item in value)})"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        number = round(math.degrees(value) if unit == "ROTATION" else value, 4) + 0.0  # Never -0.
        return (f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}") + UNITS.get(unit, "")
    return value.name if isinstance(value, Block) else str(value)


def list_changes(scene: Any, path: Path, state: State, only: Round | None = None) -> list[SceneChange]:
    """The net effect of what the scene holds of a run, or of one round.

    A new object is one item, and its texture from the target another.
    """
    held = execution.records(scene, Workspace(state.id, path))
    requests = [request for request in held if only is None or request in only.transactions]
    new: dict[tuple[str, str], SceneChange] = {}
    modifiers = []
    settings: dict[tuple[Any, ...], Changed] = {}
    along: dict[tuple[Any, ...], Changed] = {}
    for request, entry in ((name, step) for name in requests for step in held[name].journal):
        # A slot that got a material and then a texture is two items, so that the texture can go alone.
        block, is_texture = (entry.block.kind, entry.block.name), f"-{TEXTURES}-" in request
        if isinstance(entry, Created):
            new[block] = SceneChange(entry, kind_of(entry))
        elif isinstance(entry, Added) and block in new:
            new[block].companions.append(entry)
        elif isinstance(entry, Added) and entry.part == "modifier":
            modifiers.append(SceneChange(entry, kind_of(entry)))
        elif isinstance(entry, Changed) and entry.attr in COMPANIONS:
            _merge(along, (block, entry.path, COMPANIONS[entry.attr], is_texture), entry)
        elif isinstance(entry, Changed) and _is_listed(entry) and (is_texture or block not in new):
            _merge(settings, (block, entry.path, entry.attr, is_texture), entry)
    changes = [change for (kind, _), change in new.items() if kind == "objects"] + modifiers
    for key, entry in settings.items():
        is_dropped = isinstance(entry.after, Block) and rna.find(entry.after) is None  # As unused, on saving.
        if entry.before != entry.after and not is_dropped:
            kind = "textures" if key[-1] else kind_of(entry)
            changes.append(SceneChange(entry, kind, [along[key]] if key in along else []))
    return [change for change in changes if change.status() != "gone"]


def _is_listed(entry: Changed) -> bool:
    return not (entry.attr in UNLISTED or entry.attr.startswith(HIDDEN_PROPERTY))


def _merge(settings: dict[tuple[Any, ...], Changed], key: tuple[Any, ...], entry: Changed) -> None:
    settings[key] = entry.model_copy(update={"before": settings.get(key, entry).before})


def toggle(scene: Any, path: Path, change: SceneChange) -> None:
    """Revert a change, or bring a reverted one back."""
    label, status = change.title(), change.status()
    if status not in ("applied", "reverted"):
        raise InputError(f"{label} has been changed since, so it stays as it is.")
    with editing_state(path) as state:
        _recreate_materials(scene, path, state, change.kind)
        journal.undo(_undone_by(change), Guard(scene, Scope(), state.id), force=False)
        if change.status() == status:
            raise InputError(f"{label} cannot be put back on its own: restore an earlier round.")
        if status == "applied":
            state.intervene("revert", label)


def revert_kind(scene: Any, path: Path, kind: str, *, reapply: bool = False) -> list[str]:
    """Revert all changes of a kind, or bring the reverted ones back. Returns a sentence on any that stay."""
    if kind not in CHANGE_KINDS:
        raise InputError(f'"{kind}" is no kind of change: choose one of {", ".join(CHANGE_KINDS)}.')
    wanted = "reverted" if reapply else "applied"
    with editing_state(path) as state:
        _recreate_materials(scene, path, state, kind)
        listed = [change for change in list_changes(scene, path, state) if change.kind == kind]
        if not (changes := [change for change in listed if change.status() == wanted]):
            raise InputError(f"The scene holds no {wanted} change to the {kind} from this run.")
        entries = [entry for change in changes for entry in _undone_by(change)]
        guard = Guard(scene, Scope(), state.id)
        # Settings and modifiers go first, or the run's own later work would pass for the user's.
        journal.undo([entry for entry in entries if not isinstance(entry, Created)], guard, force=False)
        journal.revert([entry for entry in entries if isinstance(entry, Created)], guard)
        if not reapply:
            state.intervene("revert", f"The {kind}")
    kept = [change.title() for change in listed if change.status() in (wanted, "edited")]
    return [f"Left as it is, because it has changed since: {some(kept, MAX_NAMED)}."] if kept else []


def _recreate_materials(scene: Any, path: Path, state: State, kind: str) -> None:
    """The run's own materials that its textures stand in for, which the file does not keep."""
    if kind == "textures":
        history.recreate_materials(scene, execution.applied_ids(scene, state.id), Workspace(state.id, path))


def _undone_by(change: SceneChange) -> list[Entry]:
    """The entries whose undoing reverts an applied change, or brings a reverted one back."""
    entries: list[Entry] = [*change.companions, change.main]
    if change.status() == "applied":
        return entries
    settings = [entry for entry in reversed(entries) if isinstance(entry, Changed)]
    return [entry.model_copy(update={"before": entry.after, "after": entry.before}) for entry in settings]
