"""Look's Strength slider, which acts at once on a look that the scene holds."""

from typing import Any

import bpy

from ..pipeline import api
from ..schemas.errors import LoopError
from .run import WhenIdle
from .state.properties import new_image
from .state.redraw import redraw
from .state.ui_state import ui_state


class DESIGN_LOOP_OT_apply_strength(WhenIdle, bpy.types.Operator):
    """Give the look that the scene holds the slider's strength"""

    bl_idname = "design_loop.apply_strength"
    bl_label = "Apply Strength"
    bl_options = {"INTERNAL"}  # The slider makes the undo step, once it is let go.

    @classmethod
    def poll(cls, context: Any) -> bool:
        """Otherwise the strength is only for the next run."""
        state = ui_state.state
        holds_look = state and state.match.goal == "look" and ui_state.scene_round
        is_latest = not (ui_state.has_later_runs or new_image(context.scene.design_loop))
        return bool(holds_look and is_latest) and super().poll(context)

    def execute(self, context: Any) -> set[Any]:
        strength = round(context.scene.design_loop.strength, 4)
        try:
            # No report, whose popup would break into the drag.
            warnings = api.set_look_strength(
                api.LookStrengthRequest(run=ui_state.folder, strength=strength), context.scene
            )
            ui_state.problem = " ".join(warnings)
        except (LoopError, OSError) as error:
            ui_state.problem = str(error)
        context.window_manager.design_loop.against = "viewport"  # No round's picture shows this.
        redraw("WINDOW", "UI")
        return {"FINISHED"}


CLASSES = (DESIGN_LOOP_OT_apply_strength,)
