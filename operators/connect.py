"""Connecting a model. The agent worker tries the connection or the keychain, and a timer waits for it."""

from collections.abc import Generator
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ..agents.providers import registry
from ..panels.preferences import draw_connection
from ..pipeline import api
from ..schemas.errors import LoopError
from . import session
from .run import WhenIdle
from .state import api_keys, preferences
from .state.redraw import redraw
from .state.ui_state import ConnectionTest, ui_state

WIDTH = 440
TICK_SECONDS = 0.05

_TEST = "test"
_tasks: dict[str, Generator[None, None, None]] = {}
"""The test, and each change to the keychain by its key's name."""


def _test() -> Generator[None, None, None]:
    try:
        probe = yield from api.start_connection_test(api.RunRequest(), session.host())
        ui_state.connection_test = ConnectionTest(
            works=probe.works, message=probe.message, models=probe.models
        )
    except (LoopError, OSError) as error:
        ui_state.connection_test = ConnectionTest(message=str(error))


def _change_keychain(variable: str, key: str) -> Generator[None, None, None]:
    try:
        yield from api.start_keychain_change(variable, key)
    except (LoopError, OSError) as error:
        api_keys.keychain_problems[variable] = str(error)
        if key:
            return
    finally:
        api_keys.in_transit.discard(variable)
    # Even a key that could not be removed is no longer used.
    api_keys.set_remembered(preferences.current(), variable, bool(key))
    if key and api_keys.pasted.get(variable) == key:
        del api_keys.pasted[variable]
    preferences_of_blender: Any = bpy.context.preferences
    preferences_of_blender.is_dirty = True


def _tick() -> float | None:
    for name, task in list(_tasks.items()):
        try:
            next(task)
        except StopIteration:
            del _tasks[name]
            redraw("UI")
            redraw("WINDOW", editor="PREFERENCES")
    return TICK_SECONDS if _tasks else None


def _follow(name: str, task: Generator[None, None, None]) -> None:
    if earlier := _tasks.pop(name, None):
        earlier.close()
    _tasks[name] = task
    if not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick, persistent=True)
    redraw("UI")


def stop() -> None:
    while _tasks:
        _tasks.popitem()[1].close()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    ui_state.connection_test = ConnectionTest(models=ui_state.connection_test.models)
    api_keys.in_transit.clear()


def _start() -> None:
    ui_state.connection_test = ConnectionTest(testing=True, models=ui_state.connection_test.models)
    ui_state.problem = ""
    _follow(_TEST, _test())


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


class DESIGN_LOOP_OT_remember_key(bpy.types.Operator):
    """Keep the pasted key in the system's keychain, so that it is there the next time"""

    bl_idname = "design_loop.remember_key"
    bl_label = "Remember"

    variable: StringProperty(options={"SKIP_SAVE", "HIDDEN"})
    forget: BoolProperty(options={"SKIP_SAVE", "HIDDEN"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Remove the key from the system's keychain" if properties.forget else ""

    def execute(self, context: Any) -> set[Any]:
        key = "" if self.forget else api_keys.pasted.get(self.variable, "")
        if self.variable not in registry.KEY_VARIABLES or not (key or self.forget):
            self.report({"WARNING"}, "Paste a key first.")
            return {"CANCELLED"}
        _follow(self.variable, _change_keychain(self.variable, key))
        api_keys.keychain_problems.pop(self.variable, None)
        api_keys.in_transit.add(self.variable)
        return {"FINISHED"}


CLASSES = (DESIGN_LOOP_OT_connect, DESIGN_LOOP_OT_allow_online, DESIGN_LOOP_OT_remember_key)
