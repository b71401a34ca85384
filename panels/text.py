"""Sentences in a panel, whose labels do not wrap by themselves."""

import functools
import re
from typing import Any

import blf

# In unscaled pixels: a dialog's edges; a sidebar's tabs, edges and box; an icon.
DIALOG_MARGIN, REGION_MARGIN, ICON = 30, 68, 24


def _style(context: Any) -> tuple[float, float]:
    scale = context.preferences.system.ui_scale or 1
    return scale, context.preferences.ui_styles[0].widget.points * scale


def fits(context: Any, text: str, *, beside: int) -> bool:
    """Whether one line of the region holds it, beside so many unscaled pixels of other things."""
    scale, points = _style(context)
    return len(wrapped(text, context.region.width - (REGION_MARGIN + beside) * scale, points)) == 1


@functools.lru_cache(512)
def wrapped(text: str, room: float, points: float) -> tuple[str, ...]:
    """Lines no wider than `room`. A word that is wider, such as a path, is broken."""
    blf.size(0, points)
    lines = [""]
    for word in text.split():
        if blf.dimensions(0, joined := f"{lines[-1]} {word}".strip())[0] <= room:
            lines[-1] = joined
            continue
        if lines[-1]:
            lines.append("")
        # Break after a path separator, or failing that between any two characters.
        for piece in re.findall(r"[^/\\]+[/\\]?|.", word):
            for part in [piece] if blf.dimensions(0, piece)[0] <= room else piece:
                if lines[-1] and blf.dimensions(0, lines[-1] + part)[0] > room:
                    lines.append("")
                lines[-1] += part
    return tuple(lines)


def paragraph(
    layout: Any,
    context: Any,
    text: str,
    *,
    icon: str = "NONE",
    width: int = 0,
    most: int = 40,
    quiet: bool = False,
) -> None:
    """`width` is a dialog's, in unscaled pixels; without it the text fits the current region.

    Whole sentences are left out to keep within `most` lines, but never the first.
    """
    scale, points = _style(context)
    room = (width - DIALOG_MARGIN) * scale if width else context.region.width - REGION_MARGIN * scale
    if icon != "NONE":
        room -= ICON * scale
    while len(lines := wrapped(text, room, points)) > most and ". " in text:
        text = text[: text.rindex(". ") + 1]
    column = layout.column(align=True)
    column.scale_y, column.active = 0.8, not quiet
    for index, line in enumerate(lines):
        column.label(text=line, icon=icon if index == 0 or icon == "NONE" else "BLANK1", translate=False)


def warning_box(layout: Any, context: Any, sentence: str) -> Any:
    """Returns the box, for the button that mends the problem."""
    box = layout.box().column()
    paragraph(box, context, sentence, icon="ERROR")
    box.separator(factor=0.5)
    return box
