"""The parts review: moving `parts.json` into the dialog's rows and back, adding and removing."""

import json
from pathlib import Path
from typing import Any

import bpy

_loaded: dict[str, tuple[Path, int] | None] = {"from": None}


def load(display: Any, path: Path) -> None:
    """Edits from a dialog that was closed, or refused, are still there when it opens again."""
    from ..schemas.parts import Parts

    if _loaded["from"] == (version := (path, path.stat().st_mtime_ns)) and display.parts:
        return
    outline = Parts.read(path).outline()
    display.parts.clear()
    for part, _ in outline:
        row = display.parts.add()
        row.name, row.parent, row.source = part.name, part.parent or "", part.model_dump_json()
        row.description, row.joint_type = part.description, part.joint_type
        row.world_size, row.world_center, row.axis = (
            part.world_size,
            part.world_center,
            _axis(part.model_dump()),
        )
    display.active_part, _loaded["from"] = 0, version


def save(display: Any, path: Path) -> None:
    from ..schemas.parts import Parts

    edited = {"object": Parts.read(path).object, "parts": [_part(row) for row in display.parts]}
    Parts.parse(edited, source="The parts").write(path)


def _axis(part: dict[str, Any]) -> list[float]:
    return (part.get("joint") or {}).get("axis") or [0, 0, 0]


def _typed(shown: Any, stored: list[float] | None) -> list[float] | None:
    """The row's numbers if the user changed them. Blender holds them as less exact floats."""
    same = stored and all(abs(a - b) <= 1e-6 * max(1, abs(b)) for a, b in zip(shown, stored, strict=True))
    return None if same else [round(value, 5) for value in shown]


def _part(row: Any) -> dict[str, Any]:
    part: dict[str, Any] = json.loads(row.source or "{}")
    axis = _typed(row.axis, _axis(part))
    boxes = {
        name: value
        for name in ("world_size", "world_center")
        if (value := _typed(getattr(row, name), part.get(name)))
    }
    # Whatever followed from the old joint or box is inferred afresh.
    if row.joint_type != part.get("joint_type") or axis:
        part["joint"] = {"axis": axis if axis and any(axis) else None}
    elif boxes and part.get("joint"):
        part["joint"]["pivot"] = None
    words = {"name": row.name, "description": row.description, "parent": row.parent or None}
    return part | boxes | words | {"joint_type": row.joint_type}


class DESIGN_LOOP_OT_add_part(bpy.types.Operator):
    """Add a part on the active one"""

    bl_idname = "design_loop.add_part"
    bl_label = "Add Part"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[Any]:
        display = context.window_manager.design_loop
        above = display.parts[display.active_part]
        parent, (x, y, z), size = above.name, above.world_center[:], above.world_size.copy()
        name = next(
            name for n in range(1, len(display.parts) + 2) if (name := f"part_{n}") not in display.parts
        )
        row = display.parts.add()
        row.name, row.parent = name, parent
        row.world_size, row.world_center = (size.x / 4, 0.02, size.z / 4), (x, y - size.y / 2 - 0.01, z)
        display.parts.move(len(display.parts) - 1, display.active_part + 1)
        display.active_part += 1
        return {"FINISHED"}


class DESIGN_LOOP_OT_remove_part(bpy.types.Operator):
    """Remove the active part. What hangs on it goes to its parent"""

    bl_idname = "design_loop.remove_part"
    bl_label = "Remove Part"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        display = context.window_manager.design_loop
        cls.poll_message_set("The root cannot be removed")
        return display.active_part < len(display.parts) and bool(display.parts[display.active_part].parent)

    def execute(self, context: Any) -> set[Any]:
        display = context.window_manager.design_loop
        gone = display.parts[display.active_part]
        for row in display.parts:
            if row.parent == gone.name:
                row.parent = gone.parent
        display.parts.remove(display.active_part)
        display.active_part = max(display.active_part - 1, 0)
        return {"FINISHED"}


CLASSES = (DESIGN_LOOP_OT_add_part, DESIGN_LOOP_OT_remove_part)
