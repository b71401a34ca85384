"""Migrates runs whose parts were approved before parts had roles and products had categories.

Any word of a name counted then, not only the head noun. What those words decided is written into the run's
files, so that it rebuilds what the user saw, and keeps its approvals and its paid replies.
"""

from pathlib import Path
from typing import Any

from ...schemas.assembly import Assembly, Layout
from ...schemas.base import read_json, write_atomic
from ...schemas.canonical import FieldNames, canonical_json
from ...schemas.naming import ROLE_NOUNS, Category, words
from ...schemas.parts import Part, Parts, Shape
from ..runtime.context import Run
from .parts.openings import APPLIANCES
from .run_files import ASSEMBLY, LAYOUT, PARTS, PROPOSAL, iteration

BEFORE_MIGRATION = "parts-before-roles.json"
"""The parts, in the very text from which the run's hashes were made."""
_NEW_FIELDS: FieldNames = {Parts: {"category"}, Part: {"role", "hinge", "opens_lid"}, Shape: {"legs"}}
# The first that shares a word with the product's name.
_CATEGORY_WORDS: dict[Category, str] = {
    "refrigerator": "fridge refrigerator freezer",
    "safe": "safe",
    "microwave": "microwave",
    "dishwasher": "dishwasher",
    "oven": "oven stove range cooker",
    "washing_machine": "washer washing dryer",
    "laptop": "laptop notebook",
    "vessel": "bin trash can kettle pot jar bottle bucket",
    "lamp": "lamp",
    "fan": "fan",
    "box": "box chest",
    "wood_furniture": "dresser desk table nightstand wooden",
    "cabinet": "cabinet cupboard wardrobe",
}
_DROP_WORDS = "dishwasher oven range stove cooker drop flap"
_SHORT_FEET_WORDS = "oven washer washing dishwasher"
_ROLES = {noun: role for role, nouns in ROLE_NOUNS.items() for noun in nouns.split()}


def migrate(run: Run) -> None:
    """It can be repeated after a crash, since the file that tells whether it is needed is written last."""
    folder = run.folder
    if run.state.seal is None or "category" in read_json(folder / PROPOSAL):
        return
    if not (folder / BEFORE_MIGRATION).exists():
        before = canonical_json(Parts.read(folder / PARTS), without=_NEW_FIELDS)
        write_atomic(folder / BEFORE_MIGRATION, before.encode())
    for round_ in run.state.rounds[1:]:
        _migrate_iteration(iteration(folder, round_.number))
    for name in (PARTS, PROPOSAL):
        Parts.parse(_with_fields(read_json(folder / name)), source=name).write(folder / name)


def hashed_text(folder: Path, parts: Parts) -> str:
    """What stands for these parts in a hash. The migration alone is no edit."""
    before = folder / BEFORE_MIGRATION
    if before.exists() and Parts.parse(_with_fields(read_json(before)), source=before.name) == parts:
        return before.read_text(encoding="utf-8")
    return canonical_json(parts)


def _migrate_iteration(made: Path) -> None:
    """The assembly has every recipe in full, as it was built."""
    layout, assembly = read_json(made / LAYOUT), read_json(made / ASSEMBLY)
    shapes = {part["name"]: part["shape"] for part in assembly["parts"]}
    for part in layout["parts"]["parts"]:
        part["shape"] = shapes[part["name"]]
    layout["parts"] = _with_fields(layout["parts"])
    Layout.parse(layout, source=LAYOUT).write(made / LAYOUT)
    Assembly.parse(_with_fields(assembly), source=ASSEMBLY).write(made / ASSEMBLY)


def _mentions(name: str, vocabulary: str) -> bool:
    return not set(words(name)).isdisjoint(vocabulary.split())


def _with_fields(data: dict[str, Any]) -> dict[str, Any]:
    """Fields that are there already are kept."""
    title = data["object"]
    category = next((name for name, listed in _CATEGORY_WORDS.items() if _mentions(title, listed)), "other")
    parts = [_part_fields(part, title, category) | part for part in data["parts"]]
    legs = not _mentions(title, _SHORT_FEET_WORDS)
    if legs == (category in APPLIANCES):  # The category alone would now choose the other feet.
        for part in parts:
            if part.get("parent") is None or part["role"] == "body":
                part["shape"] = {"legs": legs} | (part.get("shape") or {})
    return {"category": category} | data | {"parts": parts}


def _part_fields(part: dict[str, Any], title: str, category: str) -> dict[str, Any]:
    said = words(part["name"])
    role = next((_ROLES[word] for word in reversed(said) if word in _ROLES), "other")
    if "head" in said and _mentions(title, "lamp light"):
        role = "shade"
    elif role == "panel" and "control" in said:
        role = "control_panel"
    elif role == "door" and "glass" in said:
        role = "glass_door"
    hinge: str | None = next((side for side in ("left", "right") if side in said), None)
    drops = _mentions(f"{title} {part['name']}", _DROP_WORDS) and not _mentions(title, "microwave")
    if drops and not (part.get("joint") or {}).get("axis"):
        hinge = None if category in ("oven", "dishwasher") else "bottom"
    return {
        "role": role,
        "hinge": hinge if part.get("joint_type") == "revolute" else None,
        "opens_lid": said[-1] == "pedal" if role == "pedal" else None,
    }
