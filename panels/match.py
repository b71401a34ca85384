"""The sidebar's `JobPanels` for a match."""

from pathlib import Path
from typing import Any

from ..agents.providers import registry
from ..operators.state import preferences
from ..pipeline.blender import keys
from ..schemas.choices import FAMILIES
from .text import warning_box

ROUND_COLUMNS = 3


def draw_inputs(form: Any, settings: Any) -> None:
    if preferences.provider().has_model and not settings.target:
        form.prop(settings, "prompt", placeholder="Or describe it")


def draw_model_options(form: Any, settings: Any) -> None:
    form.row().prop(settings, "tier", expand=True)


def buys_meshes(settings: Any) -> bool:
    return bool(settings.generate_props)


def draw_start(row: Any) -> None:
    row.operator("design_loop.run", icon="PLAY")
    if preferences.provider().has_model:
        fit = row.row(align=True)
        fit.ui_units_x = 3
        fit.operator("design_loop.run", text="Fit").provider = registry.NONE.name


def draw_needs(layout: Any, context: Any, settings: Any) -> None:
    scene = context.scene
    empty = all(obj.type in ("CAMERA", "LIGHT") for obj in scene.objects)
    if not empty and not (scene.camera and scene.camera.type == "CAMERA"):
        warning_box(layout, context, "The scene has no camera.").operator("design_loop.camera_from_view")
    if empty and settings.target and not preferences.provider().has_model:
        box = warning_box(layout, context, "The scene is empty, and building one needs a model.")
        box.operator("design_loop.connect", text="Connect a Model…")


def draw_finished(box: Any, state: Any) -> None:
    if state.has_model:
        box.operator("design_loop.answer", text="More Rounds…", icon="ADD")


def draw_advanced(layout: Any, form: Any, context: Any) -> None:
    settings, families = context.scene.design_loop, form.column(heading="Change", align=True)
    for name in (*FAMILIES, "only_selected"):
        families.prop(settings, name)
    if preferences.provider().has_model:
        form.prop(settings, "generate_props")
        if settings.tier == "pro":
            form.prop(settings, "target_fps")
    locked = bool(context.object and context.object.get(keys.LOCK))
    text, icon = ("Unlock Selected", "LOCKED") if locked else ("Lock Selected", "UNLOCKED")
    layout.operator("design_loop.lock", text=text, icon=icon).locked = not locked


def run_name(folder: Path) -> str:
    return "Match"
