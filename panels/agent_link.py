"""The Outside Agent sub-panel."""

from typing import Any

from ..operators.state.agent_link import link_state
from .tab import SubPanel
from .text import paragraph

ICONS = {
    "inspect": "VIEWZOOM", "screenshot": "RENDER_STILL", "run_program": "SCRIPT", "check": "CHECKMARK",
    "revert": "LOOP_BACK", "save_copy": "FILE_TICK", "solve_camera": "CAMERA_DATA", "texture": "TEXTURE",
    "match_look": "LIGHT",
}  # fmt: skip
"""By tool. The others start or steer a run."""


class DESIGN_LOOP_PT_agent_link(SubPanel):
    bl_label = "Outside Agent"
    bl_order = 85
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header_preset(self, context: Any) -> None:
        if link_state.on:
            self.layout.label(text="On", icon="LINKED")

    def draw(self, context: Any) -> None:
        layout, on = self.layout, link_state.on
        buttons = layout.column()
        text, icon = ("Turn Off Link", "LINKED") if on else ("Turn On Link", "UNLINKED")
        buttons.operator("design_loop.link_agent", text=text, icon=icon, depress=on)
        buttons.operator("design_loop.copy_agent_configuration", icon="COPYDOWN")
        if link_state.problem:
            paragraph(layout.box(), context, link_state.problem, icon="ERROR")
        elif link_state.stage:
            layout.label(text=f"{link_state.stage}…", icon="TIME", translate=False)
        elif not link_state.actions:
            hint = "Lets an MCP client, such as a coding agent, work on this scene."
            paragraph(layout, context, "Waiting for an agent." if on else hint, quiet=True)
        if link_state.actions:
            box = layout.box()
            for action in link_state.actions:
                icon = "ERROR" if action.failed else ICONS.get(action.tool, "PLAY")
                paragraph(box, context, action.outcome, icon=icon, most=3)


CLASSES = (DESIGN_LOOP_PT_agent_link,)
