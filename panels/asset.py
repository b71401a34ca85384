"""The sidebar's `JobPanels` for an asset."""

from pathlib import Path
from typing import Any

import bpy

from ..operators.state import preferences
from ..operators.state.properties import export_of
from .text import paragraph, warning_box

ROUND_COLUMNS = 2


def draw_goal(form: Any, context: Any, settings: Any) -> None:
    """An asset has but one."""


def draw_inputs(form: Any, context: Any, settings: Any) -> None:
    form.prop(settings, "parts_from")
    if settings.parts_from == "template":
        form.prop(settings, "template")
    elif settings.parts_from == "file":
        form.prop(settings, "parts_file")
    if settings.parts_from != "selection":
        form.prop(settings, "height")
    form.prop(settings, "export_folder", placeholder="Beside the file" if bpy.data.filepath else "Documents")
    if settings.parts_from == "template" and settings.photo:
        form.operator("design_loop.asset_from_corners", icon="TRACKER")


def uses_model(settings: Any) -> bool:
    return True


def draw_model_options(form: Any, settings: Any) -> None:
    """An asset has none."""


def buys_meshes(settings: Any) -> bool:
    return bool(settings.meshes == "fal")


def draw_start(row: Any, context: Any, settings: Any) -> None:
    row.operator("design_loop.asset", icon="PLAY")


def draw_needs(layout: Any, context: Any, settings: Any) -> None:
    if settings.parts_from == "model" and not preferences.provider().has_model:
        box = warning_box(layout, context, "Finding the parts needs a model.")
        box.operator("design_loop.connect", text="Connect a Model…")


def draw_finished(box: Any, context: Any, state: Any) -> None:
    export = export_of(context.scene.design_loop)
    if export and export.is_dir():
        paragraph(box, context, str(export), quiet=True)
        box.operator("wm.path_open", text="Open Export", icon="FILE_FOLDER").filepath = str(export)
    elif export:
        box.label(text="The export is gone", icon="ERROR")
    box.operator("design_loop.answer", text="Review Again…", icon="QUESTION")


def draw_advanced(layout: Any, form: Any, context: Any) -> None:
    settings = context.scene.design_loop
    form.prop(settings, "meshes")
    if settings.meshes == "own":
        form.prop(settings, "mesh_folder")
    form.prop(settings, "base")


def run_name(folder: Path, state: Any) -> str:
    return folder.parent.name.replace("_", " ").title()
