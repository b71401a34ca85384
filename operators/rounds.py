"""Restoring rounds, and locking objects against runs."""

from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty

from ..panels.board import board
from ..pipeline.scene import keys
from ..schemas.errors import InputError
from . import session


class DESIGN_LOOP_OT_restore(bpy.types.Operator):
    bl_idname = "design_loop.restore"
    bl_label = "Restore This Round"
    bl_options = {"UNDO"}

    round: IntProperty(name="Round", min=0, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.round:
            return f"Bring the scene to round {properties.round}"
        return "Take back all of the run's changes. Values that you have edited since stay"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if board.running or context.mode != "OBJECT":
            cls.poll_message_set("A run is in progress" if board.running else "Switch to Object Mode first")
            return False
        return True

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.workflows import launch

        session.refresh()
        with session.reporting(self):
            if board.folder is None:
                raise InputError("This scene has no run, or its folder is gone.")
            for reason in launch.restore(context.scene, board.folder, self.round):
                self.report({"WARNING"}, reason)
            session.refresh()
            return {"FINISHED"}
        return {"CANCELLED"}


class DESIGN_LOOP_OT_lock(bpy.types.Operator):
    """Keep Design Loop from changing the selected objects, or allow it again"""

    bl_idname = "design_loop.lock"
    bl_label = "Lock Selected"
    bl_options = {"UNDO"}

    locked: BoolProperty(name="Locked", default=True)

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select the objects first")
        return bool(context.selected_editable_objects)

    def execute(self, context: Any) -> set[Any]:
        for obj in context.selected_editable_objects:
            obj.pop(keys.LOCK, None)
            if self.locked:
                obj[keys.LOCK] = True
            obj.update_tag()  # A run in progress must refresh its mirror.
        return {"FINISHED"}


CLASSES = (DESIGN_LOOP_OT_restore, DESIGN_LOOP_OT_lock)
