"""The sidebar's `JobPanels` for a match."""

from pathlib import Path
from typing import Any

from ..agents.providers import registry
from ..operators.state import preferences
from ..operators.state.properties import marks_of
from ..pipeline.blender import keys
from ..schemas.choices import FAMILIES
from .text import paragraph, warning_box

ROUND_COLUMNS = 3
BUTTONS = {"scene": "Match the Scene", "look": "Match the Lighting", "camera": "Match the Camera"}
SCOPE_ROWS = (FAMILIES[:3], (*FAMILIES[3:], "only_selected"))


def draw_goal(form: Any, context: Any, settings: Any) -> None:
    row = form.row()
    row.use_property_split = False
    row.prop(settings, "goal", expand=True)


def draw_inputs(form: Any, context: Any, settings: Any) -> None:
    if settings.goal == "look":
        form.prop(settings, "strength")
        is_lit = context.space_data.shading.type == "RENDERED"
        hint = "" if is_lit else " Rendered shading shows it."
        paragraph(form, context, f"Changes only lights, world and exposure.{hint}", quiet=True)
    elif settings.goal == "camera":
        _marks(form, context, settings)
    else:
        if "image" in preferences.provider().abilities and not settings.target:
            form.prop(settings, "prompt", placeholder="Or describe it")
        column = form.column(align=True)
        column.label(text="May Change")
        draw_scope(column, settings)
        form.separator(factor=0.5)
        form.prop(settings, "textures")


def _marks(form: Any, context: Any, settings: Any) -> None:
    row, is_marked = form.row(align=True), marks_of(settings) is not None
    row.operator("design_loop.mark_camera", icon="TRACKER", **({"text": "Edit Marks…"} if is_marked else {}))
    if is_marked:
        row.operator("design_loop.forget_marks", text="", icon="X")
    source = "your marks" if is_marked else "the photo's own straight edges"
    paragraph(form, context, f"Changes only the camera, by {source}.", quiet=True)


def draw_scope(column: Any, settings: Any) -> None:
    column.use_property_split = False
    for names in SCOPE_ROWS:
        row = column.row(align=True)
        for name in names:
            row.prop(
                settings, name, toggle=True, text="Selected" if name == "only_selected" else name.title()
            )


def scope_in_words(settings: Any) -> str:
    is_limited = settings.only_selected or not all(getattr(settings, name) for name in FAMILIES)
    return f"May Change: {'Some Things' if is_limited else 'Anything'}"


def uses_model(settings: Any) -> bool:
    return bool(settings.goal == "scene")


def draw_model_options(form: Any, settings: Any) -> None:
    form.prop(settings, "tier")


def buys_meshes(settings: Any) -> bool:
    return bool(settings.generate_props)


def draw_start(row: Any, context: Any, settings: Any) -> None:
    row.operator("design_loop.run", text=BUTTONS[settings.goal], icon="PLAY")
    if uses_model(settings) and preferences.provider().has_model:
        fit = row.row(align=True)
        fit.ui_units_x = 3
        fit.operator("design_loop.run", text="Fit").provider = registry.NONE.name


def draw_needs(layout: Any, context: Any, settings: Any) -> None:
    scene = context.scene
    if settings.goal == "camera":
        return
    empty = all(obj.type in ("CAMERA", "LIGHT") for obj in scene.objects)
    if not empty and not (scene.camera and scene.camera.type == "CAMERA"):
        warning_box(layout, context, "The scene has no camera.").operator("design_loop.camera_from_view")
    if empty and settings.goal == "look":
        warning_box(layout, context, "The scene has nothing to light.")
    elif empty and settings.target and not preferences.provider().has_model:
        box = warning_box(layout, context, "The scene is empty, and building one needs a model.")
        box.operator("design_loop.connect", text="Connect a Model…")


def draw_finished(box: Any, context: Any, state: Any) -> None:
    if state.has_model and state.match.goal == "scene":
        box.operator("design_loop.answer", text="More Rounds…", icon="ADD")


def draw_advanced(layout: Any, form: Any, context: Any) -> None:
    settings = context.scene.design_loop
    if uses_model(settings) and preferences.provider().has_model:
        form.prop(settings, "generate_props")
        if settings.tier == "pro":
            form.prop(settings, "target_fps")
    draw_lock(layout, context)


def draw_lock(layout: Any, context: Any) -> None:
    locked = bool(context.object and context.object.get(keys.LOCK))
    text, icon = ("Unlock Selected", "LOCKED") if locked else ("Lock Selected", "UNLOCKED")
    layout.operator("design_loop.lock", text=text, icon=icon).locked = not locked


def run_name(folder: Path, state: Any) -> str:
    return str(state.match.goal.title())
