"""Connecting a model. The agent worker tries the connection, and a timer waits for its answer."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.props import BoolProperty

from ..agents.providers import registry
from ..panels.preferences import draw_connection
from ..pipeline import api
from ..schemas.errors import LoopError
from . import session
from .run import WhenIdle
from .state import preferences
from .state.redraw import redraw
from .state.ui_state import ConnectionTest, ui_state

WIDTH = 440
TICK_SECONDS = 0.05

_tests: list[Any] = []


def _test() -> Iterator[None]:
    probe = yield from api.start_connection_test(api.RunRequest(), session.host())
    ui_state.connection_test = ConnectionTest(works=probe.works, message=probe.message, models=probe.models)


def _tick() -> float | None:
    try:
        next(_tests[0])
        return TICK_SECONDS
    except StopIteration:
        pass
    except (LoopError, OSError) as error:
        ui_state.connection_test = ConnectionTest(message=str(error))
    _tests.clear()
    redraw("UI")
    redraw("WINDOW", editor="PREFERENCES")
    return None


def stop() -> None:
    while _tests:
        _tests.pop().close()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    ui_state.connection_test = ConnectionTest(models=ui_state.connection_test.models)


def _start() -> None:
    stop()
    ui_state.connection_test.testing, ui_state.problem = True, ""
    _tests.append(_test())
    bpy.app.timers.register(_tick, persistent=True)
    redraw("UI")


class DESIGN_LOOP_OT_connect(WhenIdle, bpy.types.Operator):
    """Choose who builds and criticizes, and test the connection, which is free"""

    bl_idname = "design_loop.connect"
    bl_label = "Connect a Model"

    ask: BoolProperty(name="Ask", default=True, options={"SKIP_SAVE", "HIDDEN"})
    was_none: BoolProperty(options={"SKIP_SAVE", "HIDDEN"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not self.ask:
            return self.execute(context)
        chosen = preferences.current()
        self.was_none = not preferences.provider().has_model
        if self.was_none:
            chosen.provider = registry.SUGGESTED.name
        return set(context.window_manager.invoke_props_dialog(self, width=WIDTH, confirm_text="Connect"))

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        draw_connection(layout, context, preferences.current(), width=WIDTH)

    def cancel(self, context: Any) -> None:
        if self.was_none:
            preferences.current().provider = registry.NONE.name
            redraw("UI")

    def execute(self, context: Any) -> set[Any]:
        context.preferences.is_dirty = True
        _start()
        return {"FINISHED"}


class DESIGN_LOOP_OT_allow_online(bpy.types.Operator):
    """Let Blender and its add-ons use the network, as in Preferences > System, and test the connection"""

    bl_idname = "design_loop.allow_online"
    bl_label = "Allow Online Access"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Blender was started with --offline-mode")
        return not bpy.app.online_access_override

    def execute(self, context: Any) -> set[Any]:
        context.preferences.system.use_online_access = True
        context.preferences.is_dirty, ui_state.problem = True, ""
        if ui_state.connection_test.message:  # A test has just failed for want of it.
            _start()
        return {"FINISHED"}


CLASSES = (DESIGN_LOOP_OT_connect, DESIGN_LOOP_OT_allow_online)
