"""What a turn's transaction did, in words that serve both the user and the next turn's builder."""

from typing import Any

import numpy as np

from ...schemas.conversation import ConversationTurn
from ...schemas.transactions import Change, Diff
from ..geometry.color import to_srgb
from ..report.wording import some

MOST_LINES = 24
MOST_NAMED = 4


def record(turn: ConversationTurn, scene: Any, diff: Diff, said: str) -> None:
    added = [scene.objects[name] for name in diff.created if name in scene.objects]
    turn.added = [obj.name for obj in added]
    changed = [change for change in diff.changed if change.subject not in turn.added]
    moved = (change.subject for change in changed if change.subject in scene.objects)
    turn.touched = [*turn.added, *dict.fromkeys(moved)]
    lines = [f"Added {obj.name}" for obj in added if not (obj.parent and obj.parent.name in turn.added)]
    lines += [f"Deleted {some(diff.deleted, MOST_NAMED)}"] if diff.deleted else []
    lines += filter(None, map(_line, changed))
    more = len(lines) - MOST_LINES
    turn.changes = lines[:MOST_LINES] + ([f"And {more} more"] if more > 0 else [])
    turn.hidden = [change.subject for change in changed if change.property == "visible" and not change.after]
    turn.reply = with_hidden(said, turn)


def with_hidden(said: str, turn: ConversationTurn) -> str:
    """The user is always told that their objects are still there, whatever the builder says."""
    return f"{said} Hidden, not deleted: {some(turn.hidden, MOST_NAMED)}." if turn.hidden else said


def _line(change: Change) -> str:
    """Empty for a change too small to show in its figures."""
    if change.property == "visible":
        return f"{'Showed' if change.after else 'Hid'} {change.subject}"
    before, after = (_value(v, change.property.endswith("color")) for v in (change.before, change.after))
    return f"{change.subject}: {change.property} {before} → {after}" if before != after else ""


def _value(value: Any, is_color: bool = False) -> str:
    if isinstance(value, list) and is_color and max(value) <= 1:
        return "#" + bytes(np.round(255 * to_srgb(value[:3])).astype(np.uint8)).hex()
    if isinstance(value, list):
        return f"({', '.join(map(_value, value))})"
    if isinstance(value, float):
        return f"{round(value, 3) + 0:g}"
    return "none" if value is None else str(value)
