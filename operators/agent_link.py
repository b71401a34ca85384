"""The link to an outside agent: its buttons, and the timer that carries out its calls."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..pipeline import api
from ..schemas.choices import FAMILIES
from ..schemas.errors import InputError, LoopError
from . import session, warm_up
from .state.agent_link import AgentAction, link_state
from .state.properties import path_of
from .state.redraw import redraw
from .state.ui_state import is_review_scene, ui_state

if TYPE_CHECKING:
    from ..pipeline.mcp.catalog import ToolCall, ToolReply
    from ..pipeline.runtime.driver import Driver
    from ..pipeline.runtime.tasks import Task

IDLE_TICK_SECONDS = 0.1
LONGEST_OUTCOME = 200
"""Characters of a reply that the panel shows."""


class LinkedWindow:
    """The tools' `Workplace` in this Blender, for as long as the link is on."""

    def __init__(self) -> None:
        from ..pipeline.mcp.link import LinkListener
        from ..pipeline.mcp.tools import Toolbox

        self.tools, self.listener = Toolbox(self), LinkListener(self._call)

    def host(self) -> api.Host:
        return session.host()

    def settings(self) -> api.MatchRequest:
        context: Any = bpy.context
        settings = context.scene.design_loop
        selected = [obj.name for obj in context.view_layer.objects.selected]
        if not (scope := [name for name in FAMILIES if getattr(settings, name)]):
            raise InputError("The user's sidebar allows no kind of change.")
        return api.MatchRequest(
            dir=session.base_folder(),
            scope=scope,
            only=selected if settings.only_selected else None,
            spec=path_of(settings.spec),
            tier=settings.tier,
            textures=settings.textures,
        )

    def follow(self, driver: "Driver") -> None:
        session.follow(driver, presents=False)

    def is_running(self) -> bool:
        return ui_state.running or is_review_scene(bpy.context.scene)

    def keep(self, folder: Path) -> str:
        """Saving is the user's business."""
        return ""

    def _call(self, call: "ToolCall", on_stage: Callable[[str], None]) -> "Task[ToolReply]":
        def show(stage: str) -> None:
            on_stage(stage)
            _show_stage(stage)

        _show_stage("Working")
        outcome, failed = "The agent gave up a call.", True
        try:
            reply = yield from self.tools.call(call, show)
            outcome, failed = reply.text.partition("\n")[0], reply.failed
            if failed:
                outcome = f"{call.name} failed: {outcome}"
            return reply
        finally:
            link_state.actions.appendleft(AgentAction(call.name, outcome[:LONGEST_OUTCOME], failed))
            _show_stage("")


_linked: list[LinkedWindow] = []


def _show_stage(stage: str) -> None:
    if stage != link_state.stage:
        link_state.stage = stage
        redraw("UI")


def _tick() -> float | None:
    if warm_up.step():
        return session.WARM_UP_TICK_SECONDS
    try:
        return session.TICK_SECONDS if _linked[0].listener.step() else IDLE_TICK_SECONDS
    except OSError as error:
        _turn_off()
        link_state.problem = f"The link was turned off: {error.strerror}."
        return None


def _turn_off() -> None:
    link_state.on = False
    while _linked:
        linked = _linked.pop()
        linked.listener.close()
        linked.tools.close()
    redraw("UI")


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    """The user has let the agent at this file, and not at the next."""
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    if _linked:
        _turn_off()
    link_state.problem = ""


class DESIGN_LOOP_OT_link_agent(bpy.types.Operator):
    bl_idname = "design_loop.link_agent"
    bl_label = "Link an Outside Agent"

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if link_state.on:
            return "Shut the agent out. Its changes stay, and its run is paused"
        return "Let an MCP client on this computer see and change this file, within your scope and locks"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("The link needs a window")
        return not bpy.app.background

    def execute(self, context: Any) -> set[Any]:
        was_on = link_state.on
        _forget()
        if not was_on:
            try:
                _linked.append(LinkedWindow())
            except (LoopError, OSError) as error:
                link_state.problem = str(error)
                self.report({"ERROR"}, link_state.problem)
                return {"CANCELLED"}
            link_state.on = True
            link_state.actions.clear()
            bpy.app.timers.register(_tick)
        redraw("UI")
        return {"FINISHED"}


class DESIGN_LOOP_OT_copy_agent_configuration(bpy.types.Operator):
    """Copy the settings that an MCP client needs in order to reach this Blender"""

    bl_idname = "design_loop.copy_agent_configuration"
    bl_label = "Copy Configuration"

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.mcp.configuration import client_configuration

        context.window_manager.clipboard = client_configuration()
        self.report({"INFO"}, "Copied. Paste it into your agent's MCP settings")
        return {"FINISHED"}


CLASSES = (DESIGN_LOOP_OT_link_agent, DESIGN_LOOP_OT_copy_agent_configuration)


def register() -> None:
    bpy.app.handlers.load_pre.append(_forget)


def unregister() -> None:
    _forget()
    bpy.app.handlers.load_pre.remove(_forget)
