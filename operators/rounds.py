"""Restoring rounds, reverting changes, picking a run, and locking objects against runs."""

import time
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty

from ..pipeline import api
from ..pipeline.blender import keys
from ..schemas.choices import CHANGE_KINDS
from ..schemas.errors import InputError
from . import session
from .run import WhenIdle
from .state.redraw import redraw
from .state.ui_state import ui_state

IMMEDIATE_SECONDS, STEP_SECONDS = 0.1, 0.01
"""After this long a restore starts no further step: at the click, and in each later tick."""
NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF_MOTION")
"""The events that still reach the window meanwhile."""


class _InObjectMode(WhenIdle):
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        if context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode first")
            return False
        return super().poll(context)


class DESIGN_LOOP_OT_restore(_InObjectMode, bpy.types.Operator):
    bl_idname = "design_loop.restore"
    bl_label = "Restore This Round"
    bl_options = {"UNDO"}

    round: IntProperty(name="Round", min=0, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.round:
            return f"Bring the scene to round {properties.round}"
        return "Take back all of the run's changes. Values that you have edited since stay"

    def execute(self, context: Any) -> set[Any]:
        with session.reporting(self):
            request = api.RestoreRequest(run=session.shown_folder(), round=self.round)
            for warning in api.restore(request, context.scene, session.runs_of(context.scene)):
                self.report({"WARNING"}, warning)
            session.refresh()
            return {"FINISHED"}
        return {"CANCELLED"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        """A click: a dense round comes back in steps, between which the window is drawn."""
        with session.reporting(self):
            request = api.RestoreRequest(run=session.shown_folder(), round=self.round)
            self._task = api.start_restore(request, context.scene, session.runs_of(context.scene))
            if self._advance(IMMEDIATE_SECONDS):
                return {"FINISHED"}
            manager = context.window_manager
            self._timer = manager.event_timer_add(session.TICK_SECONDS, window=context.window)
            context.window.cursor_modal_set("WAIT")
            context.workspace.status_text_set(f"Restoring round {self.round}")
            manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if event.type != "TIMER":
            return {"PASS_THROUGH" if event.type.startswith(NAVIGATION) else "RUNNING_MODAL"}
        ended = True
        try:
            with session.reporting(self):
                ended = self._advance(STEP_SECONDS)
        finally:
            if ended:
                self.cancel(context)
        # Also after an error, so that undo takes back whatever part was done.
        return {"FINISHED" if ended else "RUNNING_MODAL"}

    def _advance(self, seconds: float) -> bool:
        """Returns whether the round is in the scene."""
        deadline = time.monotonic() + seconds
        try:
            next(self._task)
            while time.monotonic() < deadline:
                next(self._task)
        except StopIteration as end:
            for warning in end.value:
                self.report({"WARNING"}, warning)
            session.refresh()
            return True
        return False

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
        self._task.close()


class DESIGN_LOOP_OT_select_round(bpy.types.Operator):
    bl_idname = "design_loop.select_round"
    bl_label = "Look at Round"
    bl_options = {"INTERNAL"}

    round: IntProperty(name="Round", min=0, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"Look at round {properties.round}, without changing the scene"

    def execute(self, context: Any) -> set[Any]:
        context.window_manager.design_loop.active_round = self.round
        redraw("WINDOW", "UI")
        return {"FINISHED"}


class DESIGN_LOOP_OT_revert_change(_InObjectMode, bpy.types.Operator):
    bl_idname = "design_loop.revert_change"
    bl_label = "Revert Change"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(name="Change", min=0, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        change = ui_state.changes[properties.index] if properties.index < len(ui_state.changes) else None
        verb = "Bring back" if change and change.status() == "reverted" else "Take back"
        return f"{verb} only this change. {change.values() if change else ''}".rstrip(". ")

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.runtime import scene_changes

        with session.reporting(self):
            if ui_state.folder is None or self.index >= len(ui_state.changes):
                raise InputError("That change is no longer in the scene.")
            scene_changes.toggle(context.scene, ui_state.folder, ui_state.changes[self.index])
            context.window_manager.design_loop.active_change = self.index
            return {"FINISHED"}
        return {"CANCELLED"}


class DESIGN_LOOP_OT_revert_kind(_InObjectMode, bpy.types.Operator):
    bl_idname = "design_loop.revert_kind"
    bl_label = "Revert by Kind"
    bl_options = {"UNDO"}

    kind: EnumProperty(name="Kind", items=[(kind, kind.title(), "") for kind in CHANGE_KINDS])
    reapply: BoolProperty(name="Reapply", description="Bring them back instead", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.reapply:
            return f"Bring back the run's changes to the {properties.kind}"
        return f"Take back the run's changes to the {properties.kind}, and keep the rest"

    def execute(self, context: Any) -> set[Any]:
        with session.reporting(self):
            request = api.RevertRequest(run=session.shown_folder(), kind=self.kind, reapply=self.reapply)
            for warning in api.revert(request, context.scene):
                self.report({"WARNING"}, warning)
            context.window_manager.design_loop.against = "viewport"  # No round's picture shows this.
            return {"FINISHED"}
        return {"CANCELLED"}


class DESIGN_LOOP_OT_show_run(WhenIdle, bpy.types.Operator):
    """Show this run in the sidebar. The scene stays as it is"""

    bl_idname = "design_loop.show_run"
    bl_label = "Show Run"
    bl_options = {"INTERNAL"}

    index: IntProperty(name="Run", min=0, options={"SKIP_SAVE"})

    def execute(self, context: Any) -> set[Any]:
        if self.index >= len(ui_state.runs):
            return {"CANCELLED"}
        run, ui_state.problem = ui_state.runs[self.index], ""
        session.choose(context.scene, run.path, run.state)
        session.refresh()
        return {"FINISHED"}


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


CLASSES = (
    DESIGN_LOOP_OT_restore,
    DESIGN_LOOP_OT_select_round,
    DESIGN_LOOP_OT_revert_change,
    DESIGN_LOOP_OT_revert_kind,
    DESIGN_LOOP_OT_show_run,
    DESIGN_LOOP_OT_lock,
)
