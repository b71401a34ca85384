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
from ..runtime.steering import editing_state

Standing = Literal["applied", "reverted", "edited", "gone"]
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
    """It names its data rather than holding it, so it outlives an undo."""

    main: Changed | Created | Added
    companions: list[Changed] = field(default_factory=list)

    @property
    def icon(self) -> str:
        return ICONS.get(self.main.block.kind, "SCENE_DATA")

    def _holder(self) -> Any:
        data = rna.find(self.main.block)
        if data is None or isinstance(self.main, Created):
            return data
        if isinstance(self.main, Added):
            return data.modifiers.get(self.main.name)
        try:
            return data.path_resolve(self.main.path) if self.main.path else data
        except ValueError:
            return None

    def standing(self) -> Standing:
        if (holder := self._holder()) is None:
            return "gone"
        if not isinstance(self.main, Changed):
            return "applied"
        now = rna.read(holder, self.main.attr)
        return "applied" if now == self.main.after else "reverted" if now == self.main.before else "edited"

    def what(self) -> str:
        """The setting's name, as Blender's own interface has it."""
        main, holder = self.main, self._holder()
        if not isinstance(main, Changed):
            return "Added" if isinstance(main, Created) else f"{main.name} Added"
        if main.attr == "hide_render":
            return "Hidden"
        if main.attr in ("default_value", "value") and hasattr(holder, "name"):
            return str(holder.name)
        about = holder.bl_rna.properties.get(main.attr) if holder else None
        label = "Rotation" if main.attr.startswith("rotation_") else about.name if about else "Value"
        return f"{holder.name} {label}" if holder and main.path.startswith("modifiers") else label

    def _about(self) -> Any:
        holder = self._holder()
        return (
            holder.bl_rna.properties.get(self.main.attr)
            if holder and isinstance(self.main, Changed)
            else None
        )

    def colors(self) -> list[Any]:
        """Before and after, in scene linear, if it is a color."""
        about, main = self._about(), self.main
        is_color = about and about.subtype == "COLOR"
        return [main.before, main.after] if is_color and isinstance(main, Changed) else []

    def values(self) -> str:
        """Before and after, in words."""
        if not isinstance(self.main, Changed):
            return ""
        unit = getattr(self._about(), "unit", "")
        return " → ".join(_worded(value, unit) for value in (self.main.before, self.main.after))


def _worded(value: Any, unit: str) -> str:
    if isinstance(value, list):
        return f"({', '.join(_worded(item, unit) for item in value)})"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        number = round(math.degrees(value) if unit == "ROTATION" else value, 4) + 0.0
        return (f"{number:.0f}" if abs(number) >= 100 else f"{number:.3g}") + UNITS.get(unit, "")
    return value.name if isinstance(value, Block) else str(value)


def listing(scene: Any, path: Path, state: State, only: Round | None = None) -> list[SceneChange]:
    """The net effect of what the scene holds of a run, or of one round. A new object is one item."""
    held = execution.records(scene, Workspace(state.id, path))
    records = [record for request, record in held.items() if only is None or request in only.transactions]
    entries = [entry for record in records for entry in record.journal]
    new = {_name(entry) for entry in entries if isinstance(entry, Created)}
    settings: dict[tuple[Any, ...], Changed] = {}
    changes = []
    for entry in entries:
        if isinstance(entry, Created):
            changes += [SceneChange(entry)] * (entry.block.kind == "objects")
        elif _name(entry) in new:
            continue
        elif isinstance(entry, Added) and entry.part == "modifier":
            changes.append(SceneChange(entry))
        elif isinstance(entry, Changed) and entry.attr not in UNLISTED:
            key = _name(entry), entry.path, entry.attr
            settings[key] = entry.model_copy(update={"before": settings.get(key, entry).before})
    for (name, place, attr), entry in settings.items():
        if entry.before != entry.after and attr not in COMPANIONS:
            along = (settings.get((name, place, other)) for other, main in COMPANIONS.items() if main == attr)
            changes.append(SceneChange(entry, [companion for companion in along if companion]))
    return [change for change in changes if change.standing() != "gone"]


def _name(entry: Entry) -> tuple[str, str]:
    return entry.block.kind, entry.block.name


def toggle(scene: Any, path: Path, change: SceneChange) -> None:
    """Revert a change, or bring a reverted one back."""
    label, standing = f"{change.main.block.name}: {change.what()}", change.standing()
    if standing not in ("applied", "reverted"):
        raise InputError(f"{label} has been changed since, so it stays as it is.")
    entries: list[Entry] = [*change.companions, change.main]
    if standing == "reverted":
        settings = [entry for entry in reversed(entries) if isinstance(entry, Changed)]
        entries = [e.model_copy(update={"before": e.after, "after": e.before}) for e in settings]
    with editing_state(path) as state:
        journal.undo(entries, Guard(scene, Scope(), state.id), force=False)
        if change.standing() == standing:
            raise InputError(f"{label} cannot be put back on its own: restore an earlier round.")
        if standing == "applied":
            state.intervene("revert", label)
