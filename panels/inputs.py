"""What a run starts from, and whatever it still lacks, each with the button that supplies it."""

import os
from pathlib import Path
from typing import Any

import bpy

from ..agents.providers import registry
from . import preferences, previews
from .text import paragraph
from .ui_state import board


def image_field(settings: Any) -> str:
    return "target" if settings.job == "match" else "photo"


def path_of(text: str) -> Path | None:
    # Windows's Copy as Path adds the quotes.
    return Path(bpy.path.abspath(text.strip().strip('"'))).expanduser() if text.strip() else None


def fresh_image(settings: Any) -> Path | None:
    """The chosen image, unless the shown run has it already."""
    taken = board.state and board.state.job == settings.job and not board.picked
    return None if taken or board.running else path_of(getattr(settings, image_field(settings)))


def draw(form: Any, context: Any, settings: Any, chosen: Any) -> None:
    name = image_field(settings)
    row = form.row(align=True)
    row.use_property_split = False
    row.prop(settings, name, text="", placeholder="Target image" if name == "target" else "Product photo")
    row.menu("DESIGN_LOOP_MT_images", text="", icon="IMAGE_DATA")
    if path := fresh_image(settings):
        form.box().template_icon(previews.of_file(path), scale=6)
    elif not (getattr(settings, name) or board.state or (name == "target" and settings.prompt)):
        _welcome(form.box().column(), context, name)
    form.separator(factor=0.5)
    if settings.job == "asset":
        _asset(form, settings)
    elif registry.lookup(chosen.provider).has_model and not settings.target:
        form.prop(settings, "prompt", placeholder="Or describe it")
    _model(form, settings, chosen)


def _welcome(box: Any, context: Any, name: str) -> None:
    what = "the image to match" if name == "target" else "a photo of the product"
    paragraph(box, context, f"Drop {what} here, or choose it above.", icon="IMPORT")
    box.separator(factor=0.5)
    box.operator("design_loop.example", icon="MONKEY")


def _asset(form: Any, settings: Any) -> None:
    form.prop(settings, "parts_from")
    if name := {"template": "template", "file": "parts_file"}.get(settings.parts_from):
        form.prop(settings, name)
    if settings.parts_from != "selection":
        form.prop(settings, "height")
    if settings.parts_from == "template" and settings.photo:
        form.operator("design_loop.asset_from_corners", icon="TRACKER")


def _model(form: Any, settings: Any, chosen: Any) -> None:
    if not registry.lookup(chosen.provider).has_model:
        form.operator("design_loop.connect", text="Connect a Model (Optional)…", icon="LINKED")
        return
    row = form.row(align=True)
    row.prop(chosen, "provider")
    row.operator("design_loop.connect", text="", icon="PREFERENCES")
    if settings.job == "match":
        form.row().prop(settings, "tier", expand=True)
    buying = settings.generate_props if settings.job == "match" else settings.meshes == "fal"
    if buying and not preferences.has_key("fal_key"):
        preferences.draw_key(form, chosen, "fal_key")


def draw_needs(layout: Any, context: Any, settings: Any, chosen: Any) -> None:
    scene, matching = context.scene, settings.job == "match"
    empty = all(obj.type in ("CAMERA", "LIGHT") for obj in scene.objects)
    if matching and not empty and not (scene.camera and scene.camera.type == "CAMERA"):
        _need(layout, context, "The scene has no camera.").operator("design_loop.camera_from_view")
    if not registry.lookup(chosen.provider).has_model:
        if matching and empty and settings.target:
            box = _need(layout, context, "The scene is empty, and building one needs a model.")
        elif not matching and settings.parts_from == "model":
            box = _need(layout, context, "Finding the parts needs a model.")
        else:
            return
        box.operator("design_loop.connect", text="Connect a Model…")
        return
    provider = registry.lookup(chosen.provider)
    link, remote, key = board.link, provider.remote, provider.key
    has_server = "base_url" in provider.settings and (chosen.base_url or os.environ.get("OPENAI_BASE_URL"))
    if key and bpy.app.online_access and not (preferences.has_key(key.field) or has_server):
        box = _need(layout, context, f"{provider.label} needs a key.")
        box.prop(chosen, key.field, text="", placeholder="Paste it here; it is never saved")
    elif (remote and not bpy.app.online_access) or link.testing or (link.message and not link.works):
        box = layout.box().column()
        preferences.draw_link(box, context)
        if link.message and not link.works and (bpy.app.online_access or not remote):
            box.operator("design_loop.connect", text="Change and Try Again…")
    elif link.works and not board.state:
        preferences.draw_link(layout.box(), context)


def _need(layout: Any, context: Any, sentence: str) -> Any:
    box = layout.box().column()
    paragraph(box, context, sentence, icon="ERROR")
    box.separator(factor=0.5)
    return box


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
