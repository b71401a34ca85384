"""Sending a request of the Edit job, and starting a new conversation."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ..pipeline import api
from ..schemas.choices import FAMILIES
from . import session
from .run import ONCE, RunOperator, WhenIdle, selected_names
from .state import run_settings
from .state.properties import path_of
from .state.redraw import redraw
from .state.ui_state import ui_state

if TYPE_CHECKING:
    from ..pipeline.runtime.driver import Driver


class DESIGN_LOOP_OT_edit(RunOperator, bpy.types.Operator):
    """Have the model make this change, or answer this question. "This" means the selection"""

    bl_idname = "design_loop.edit"
    bl_label = "Send"
    # It makes no undo step of its own, so that the turn's change is the only one.

    text: StringProperty(name="Request", description="What to change, or a question", **ONCE)
    image: StringProperty(name="Image", description="A picture that the request refers to", **ONCE)
    new: BoolProperty(name="New", description="Start a new conversation", **ONCE)
    scope: StringProperty(name="Scope", description="What may change, with commas between", **ONCE)

    def request(self, context: Any) -> api.EditRequest:
        settings, display = context.scene.design_loop, context.window_manager.design_loop
        session.refresh()
        request = api.EditRequest(
            request=self.text or display.request,
            image=path_of(settings.edit_image),
            scope=[name for name in FAMILIES if getattr(settings, name)],
            only=selected_names(context) if settings.only_selected else None,
            spec=path_of(settings.spec),
            new=display.starts_anew,
        )
        request = self.with_arguments(request)
        if ui_state.state and ui_state.state.job == request.job and not request.new:
            request.run = ui_state.folder
        request.dir = request.dir or session.base_folder()
        return request

    def start(self, request: api.EditRequest, scene: Any) -> "Driver":
        if request.run and not bpy.app.background:
            for name, value in run_settings.changes(request.run, scene).items():
                if name.startswith("max_") and getattr(request, name) is None:
                    setattr(request, name, value)
        driver = api.start_edit(request, scene, session.host())
        manager: Any = bpy.context.window_manager
        display = manager.design_loop
        display.request, display.starts_anew, display.open_turn, display.changes_of = "", False, -1, "round"
        scene.design_loop.edit_image = ""
        if len(driver.run.state.edit.turns) == 1 and not bpy.app.background:
            # Or undoing the first change would also take the conversation off the scene.
            session.choose(scene, driver.run.folder, driver.run.state)
            bpy.ops.ed.undo_push(message="Design Loop: New Conversation")
        return driver


class DESIGN_LOOP_OT_show_turn(WhenIdle, bpy.types.Operator):
    """Show this turn's changes, with the scene before and after"""

    bl_idname = "design_loop.show_turn"
    bl_label = "Show Turn"
    bl_options = {"INTERNAL"}

    index: IntProperty(name="Turn", min=0, options={"SKIP_SAVE"})

    def execute(self, context: Any) -> set[Any]:
        turns = ui_state.state.edit.turns if ui_state.state else []
        if self.index >= len(turns):
            return {"CANCELLED"}
        display = context.window_manager.design_loop
        display.open_turn, display.active_round = self.index, turns[self.index].round or 0
        redraw("UI")
        return {"FINISHED"}


CLASSES = (DESIGN_LOOP_OT_edit, DESIGN_LOOP_OT_show_turn)
