"""What a run starts from, and whatever it still lacks, each with the button that supplies it."""

from typing import Any

import bpy

from ..operators.state import preferences, thumbnails
from ..operators.state.jobs import sidebar_job
from ..operators.state.properties import new_image
from ..operators.state.ui_state import ui_state
from .jobs import panels_of
from .preferences import draw_connection_test, draw_key
from .text import paragraph, warning_box


def draw(form: Any, context: Any, settings: Any, chosen: Any) -> None:
    job = sidebar_job(settings)
    panels_of(settings).draw_goal(form, context, settings)
    row = form.row(align=True)
    row.use_property_split = False
    row.prop(settings, job.image_property, text="", placeholder=job.image_placeholder)
    row.menu("DESIGN_LOOP_MT_images", text="", icon="IMAGE_DATA")
    has_prompt = job.prompt_property and getattr(settings, job.prompt_property)
    if path := new_image(settings):
        form.box().template_icon(thumbnails.of_file(path), scale=6)
    elif job.image_hint and not (getattr(settings, job.image_property) or ui_state.state or has_prompt):
        _welcome(form.box().column(), context, job.image_hint)
    form.separator(factor=0.5)
    panels_of(settings).draw_inputs(form, context, settings)
    if panels_of(settings).uses_model(settings):
        _model(form, settings, chosen)


def _welcome(box: Any, context: Any, what: str) -> None:
    paragraph(box, context, f"Drop {what} here, or choose it above.", icon="IMPORT")
    box.separator(factor=0.5)
    box.operator("design_loop.example", icon="MONKEY")


def _model(form: Any, settings: Any, chosen: Any) -> None:
    if not preferences.provider().has_model:
        if sidebar_job(settings).works_without_model:
            form.operator("design_loop.connect", text="Connect a Model (Optional)…", icon="LINKED")
        return
    row = form.row(align=True)
    row.prop(chosen, "provider")
    row.operator("design_loop.connect", text="", icon="PREFERENCES")
    panels_of(settings).draw_model_options(form, settings)
    if panels_of(settings).buys_meshes(settings) and not preferences.has_key("fal_key"):
        draw_key(form, chosen, "fal_key")


def draw_needs(layout: Any, context: Any, settings: Any, chosen: Any) -> None:
    panels_of(settings).draw_needs(layout, context, settings)
    if preferences.provider().has_model and panels_of(settings).uses_model(settings):
        _connection_needs(layout, context, chosen)


def _connection_needs(layout: Any, context: Any, chosen: Any) -> None:
    test, offline = ui_state.connection_test, preferences.needs_online_access()
    if preferences.lacks_key() and not offline:
        box = warning_box(layout, context, f"{preferences.provider().label} needs a key.")
        box.prop(chosen, "api_key", text="", placeholder="Paste it here")
    elif offline or test.testing or (test.message and not test.works):
        box = layout.box().column()
        draw_connection_test(box, context)
        if test.message and not test.works and not offline:
            box.operator("design_loop.connect", text="Change and Try Again…")
    elif test.works and not ui_state.state:
        draw_connection_test(layout.box(), context)


class DESIGN_LOOP_MT_images(bpy.types.Menu):
    """Use an image that is open in Blender"""

    bl_label = "Open Images"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        images = [image for image in bpy.data.images if not image.name.startswith(".")]
        for image in images:
            button = layout.operator(
                "design_loop.use_image", text=image.name, icon_value=layout.icon(image), translate=False
            )
            button.image = image.name
        if not images:
            layout.label(text="No image is open")


CLASSES = (DESIGN_LOOP_MT_images,)
