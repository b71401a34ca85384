"""The sidebar's `JobPanels` for an asset."""

from pathlib import Path
from typing import Any

from ..operators.state import preferences
from ..operators.state.ui_state import ui_state
from .text import warning_box

ROUND_COLUMNS = 2


def draw_inputs(form: Any, settings: Any) -> None:
    form.prop(settings, "parts_from")
    if settings.parts_from == "template":
        form.prop(settings, "template")
    elif settings.parts_from == "file":
        form.prop(settings, "parts_file")
    if settings.parts_from != "selection":
        form.prop(settings, "height")
    if settings.parts_from == "template" and settings.photo:
        form.operator("design_loop.asset_from_corners", icon="TRACKER")


def draw_model_options(form: Any, settings: Any) -> None:
    """An asset has none."""


def buys_meshes(settings: Any) -> bool:
    return bool(settings.meshes == "fal")


def draw_start(row: Any) -> None:
    row.operator("design_loop.asset", icon="PLAY")


def draw_needs(layout: Any, context: Any, settings: Any) -> None:
    if settings.parts_from == "model" and not preferences.provider().has_model:
        box = warning_box(layout, context, "Finding the parts needs a model.")
        box.operator("design_loop.connect", text="Connect a Model…")


def draw_finished(box: Any, state: Any) -> None:
    box.operator("design_loop.answer", text="Review Again…", icon="QUESTION")
    if state.output and ui_state.folder:
        export = ui_state.folder / state.output.path
        if export.is_dir():
            box.operator("wm.path_open", text="Open Export", icon="FILE_FOLDER").filepath = str(export)
        else:
            box.label(text="The export is gone", icon="ERROR")


def draw_advanced(layout: Any, form: Any, context: Any) -> None:
    settings = context.scene.design_loop
    form.prop(settings, "meshes")
    if settings.meshes == "own":
        form.prop(settings, "mesh_folder")
    form.prop(settings, "base")
    form.prop(settings, "export_folder")


def run_name(folder: Path) -> str:
    return folder.parent.name.replace("_", " ").title()
