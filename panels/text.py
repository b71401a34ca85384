"""Sentences in a panel, whose labels do not wrap by themselves."""

from typing import Any

import blf


def paragraph(
    layout: Any, context: Any, text: str, *, icon: str = "NONE", width: int = 0, most: int = 12
) -> None:
    """`width` is a dialog's, in unscaled pixels; without it the text fits the current region."""
    scale = context.preferences.system.ui_scale or 1
    room = (width * scale - 30 * scale if width else context.region.width - 74 * scale) - 20 * scale * (
        icon != "NONE"
    )
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    lines = [""]
    for word in text.split():
        if lines[-1] and blf.dimensions(0, f"{lines[-1]} {word}")[0] > room:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}".strip()
    if len(lines) > most:
        lines[most - 1 :] = [f"{lines[most - 1]} …"]
    column = layout.column(align=True)
    column.scale_y = 0.8
    for index, line in enumerate(lines):
        column.label(text=line, icon=icon if index == 0 or icon == "NONE" else "BLANK1", translate=False)
