"""What a run's transactions changed in the scene, as a list whose items can be reverted one by one.

Reverting one counts as the user's own edit, so the run goes on from it, and undo takes it back.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ...schemas.errors import InputError
from ...schemas.journal import Added, Block, Changed, Created, Entry
from ...schemas.scope import Scope
from ...schemas.state import Round, State
from ..blender import rna
from ..blender.transactions import execution, journal
from ..blender.transactions.edit import Workspace
from ..blender.transactions.guard import Guard
from .control.steering import editing_state

ChangeStatus = Literal["applied", "reverted", "edited", "gone"]
"""A setting is "edited" if it has neither its old value nor its new one."""
# Settings that change only along with another, and are listed under it.
COMPANIONS = {"hide_viewport": "hide_render", "link": "material", "matrix_parent_inverse": "parent"}
UNLISTED = ("use_fake_user", "name")
UNITS = {"ROTATION": "°", "CAMERA": " mm"}
ICONS = {
    "objects": "OBJECT_DATA", "lights": "LIGHT_DATA", "cameras": "CAMERA_DATA", "materials": "MATERIAL",
    "worlds": "WORLD", "shape_keys": "SHAPEKEY_DATA",
}  # fmt: skip


@dataclass
class SceneChange:
    """One item of the list. It names its data rather than holding it, so it outlives an undo."""

    main: Changed | Created | Added
    companions: list[Changed] = field(default_factory=list)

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
        return "reverted" if now == self.main.before else "edited"

    def label(self) -> str:
        """The setting's name, as Blender's own interface has it."""
        main, owner = self.main, self._owner()
        if not isinstance(main, Changed):
            return "Added" if isinstance(main, Created) else f"{main.name} Added"
        if main.attr == "hide_render":
            return "Hidden"
        if main.attr in ("default_value", "value") and hasattr(owner, "name"):
            return str(owner.name)
        definition = owner.bl_rna.properties.get(main.attr) if owner else None
        label = definition.name if definition else "Value"
        if main.attr.startswith("rotation_"):
            label = "Rotation"
        return f"{owner.name} {label}" if owner and main.path.startswith("modifiers") else label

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
    """The net effect of what the scene holds of a run, or of one round. A new object is one item."""
    held = execution.records(scene, Workspace(state.id, path))
    records = [record for request, record in held.items() if only is None or request in only.transactions]
    entries = [entry for record in records for entry in record.journal]
    new = {_block_key(entry) for entry in entries if isinstance(entry, Created)}
    settings: dict[tuple[Any, ...], Changed] = {}
    changes = []
    for entry in entries:
        if isinstance(entry, Created):
            if entry.block.kind == "objects":
                changes.append(SceneChange(entry))
        elif _block_key(entry) in new:
            continue
        elif isinstance(entry, Added) and entry.part == "modifier":
            changes.append(SceneChange(entry))
        elif isinstance(entry, Changed) and entry.attr not in UNLISTED:
            key = _block_key(entry), entry.path, entry.attr
            settings[key] = entry.model_copy(update={"before": settings.get(key, entry).before})
    for (name, place, attr), entry in settings.items():
        if entry.before != entry.after and attr not in COMPANIONS:
            along = (settings.get((name, place, other)) for other, main in COMPANIONS.items() if main == attr)
            changes.append(SceneChange(entry, [companion for companion in along if companion]))
    return [change for change in changes if change.status() != "gone"]


"""A setting is "edited" if it has neither its old value nor its new one."""


def _block_key(entry: Entry) -> tuple[str, str]:
    return entry.block.kind, entry.block.name


def toggle(scene: Any, path: Path, change: SceneChange) -> None:
    """Revert a change, or bring a reverted one back."""
    label, status = f"{change.main.block.name}: {change.label()}", change.status()
    if status not in ("applied", "reverted"):
        raise InputError(f"{label} has been changed since, so it stays as it is.")
    entries: list[Entry] = [*change.companions, change.main]
    if status == "reverted":
        settings = [entry for entry in reversed(entries) if isinstance(entry, Changed)]
        entries = [e.model_copy(update={"before": e.after, "after": e.before}) for e in settings]
    with editing_state(path) as state:
        journal.undo(entries, Guard(scene, Scope(), state.id), force=False)
        if change.status() == status:
            raise InputError(f"{label} cannot be put back on its own: restore an earlier round.")
        if status == "applied":
            state.intervene("revert", label)
