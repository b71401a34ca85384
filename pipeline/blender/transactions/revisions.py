"""Counts a scene's revisions, and tells the user's edits from ours.

The count lives here and not in the scene, because undo would rewind it. This module is loaded when
the add-on is enabled, so it imports nothing heavy.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy

from ..keys import REVISION, WAITING
from . import stable_ids

EVERYTHING = "*"


@dataclass
class _History:
    revision: int
    settings: tuple[Any, ...]
    names: list[str]
    touched: dict[str, int] = field(default_factory=dict)
    """For each name that the user edited, the revision which that edit made."""

    def edit(self, names: set[str]) -> None:
        self.revision += 1
        self.touched |= dict.fromkeys(names, self.revision)


_histories: dict[int, _History] = {}
"""By the scene's `session_uid`."""
_own_edit_depth = 0
"""How many `own_edit` blocks are open. Within one, no change counts as the user's."""


def _picture_settings(scene: Any) -> tuple[Any, ...]:
    """What changes the picture although the dependency graph reports it no differently from a selection."""
    view = scene.view_settings
    names = (data and data.name for data in (scene.camera, scene.world))
    layers = [view_layer(scene).layer_collection]
    for layer in layers:
        layers += [child for child in layer.children if not child.exclude]
    look = view.view_transform, view.look, view.exposure, view.gamma
    render = scene.render
    frame = render.resolution_x, render.resolution_y, render.use_border, render.use_crop_to_border
    finish = render.engine, render.film_transparent, render.use_compositing
    return (*names, scene.frame_current, *frame, *finish, *look, [layer.name for layer in layers])


def _history(scene: Any) -> _History:
    history = _histories.get(scene.session_uid)
    if history is None:
        history = _History(scene.get(REVISION, 0), _picture_settings(scene), scene.objects.keys())
        _histories[scene.session_uid] = history
    elif not _own_edit_depth and history.settings != _picture_settings(scene):
        history.settings = _picture_settings(scene)
        history.edit({"scene"})
    return history


def _updated_history(scene: Any) -> _History:
    """With all that is pending, and with renames, which the dependency graph does not report."""
    view_layer(scene).update()
    history = _history(scene)
    names = scene.objects.keys()
    if not _own_edit_depth and history.names != names:
        if renamed := set(names).symmetric_difference(history.names):
            history.edit(renamed)
        history.names = names
    return history


def current(scene: Any) -> int:
    return _history(scene).revision


def advance(scene: Any) -> int:
    history = _history(scene)
    history.revision += 1
    scene[REVISION] = history.revision
    return history.revision


def edited_since(scene: Any, revision: int) -> set[str]:
    """Names of what the user changed after a revision: also "world" and "scene", or EVERYTHING on undo."""
    return {name for name, at in _updated_history(scene).touched.items() if at > revision}


@contextmanager
def own_edit(scene: Any) -> Iterator[None]:
    """Changes within the block are ours, and not the user's."""
    global _own_edit_depth
    layer, history = view_layer(scene), _updated_history(scene)  # Whatever is pending is the user's.
    _own_edit_depth += 1
    try:
        yield
    finally:
        layer.update()
        history.settings, history.names = _picture_settings(scene), scene.objects.keys()
        _own_edit_depth -= 1


def view_layer(scene: Any) -> Any:
    return bpy.context.view_layer if bpy.context.scene == scene else scene.view_layers[0]


@bpy.app.handlers.persistent
def _on_update(scene: Any, depsgraph: Any) -> None:
    if _own_edit_depth or not (scene.session_uid in _histories or REVISION in scene):
        return
    history = _history(scene)
    names, updates = set(), list(depsgraph.updates)
    # After any change of relations, such as a new object or modifier, every object reports new shading.
    reshaded = sum(update.is_updated_shading and update.id.id_type == "OBJECT" for update in updates)
    rebuilt = reshaded > 1 and reshaded >= len(depsgraph.objects)
    for update in updates:
        shaded = update.is_updated_shading and not (rebuilt and update.id.id_type == "OBJECT")
        changed = update.is_updated_transform or update.is_updated_geometry or shaded
        # These three are also reported for a mere selection or redraw.
        kind = update.id.id_type
        if kind == "SCENE" or (kind in ("OBJECT", "IMAGE") and not changed):
            continue
        names.add(update.id.name)
        if kind == "WORLD":
            names.add("world")
    if names:
        history.edit(names)


def _show_waiting() -> None:
    """A file, or a step that undo comes back to, must not keep objects that were hidden for a moment."""
    objects: Any = bpy.data.objects
    if waiting := [obj for obj in objects if WAITING in obj and not obj.library]:
        with own_edit(bpy.context.scene):
            for obj in waiting:
                del obj[WAITING]
                obj.hide_viewport = False


@bpy.app.handlers.persistent
def _on_undo(*_: Any) -> None:
    _show_waiting()
    for history in _histories.values():
        history.edit({EVERYTHING})


@bpy.app.handlers.persistent
def _on_save(*_: Any) -> None:
    _show_waiting()
    every: Any = bpy.data.scenes
    scenes = [scene for scene in every if REVISION in scene and not scene.library]
    for scene in scenes:
        scene[REVISION] = current(scene)
    if scenes:
        stable_ids.clear_from_duplicates()


@bpy.app.handlers.persistent
def _on_load(*_: Any) -> None:
    _histories.clear()


_HANDLERS = {
    "depsgraph_update_post": _on_update,
    "undo_post": _on_undo,
    "redo_post": _on_undo,
    "save_pre": _on_save,
    "load_post": _on_load,
}


def watch() -> None:
    """Install Blender's handlers."""
    for name, handler in _HANDLERS.items():
        if handler not in getattr(bpy.app.handlers, name):
            getattr(bpy.app.handlers, name).append(handler)


def unwatch() -> None:
    _histories.clear()
    for name, handler in _HANDLERS.items():
        if handler in getattr(bpy.app.handlers, name):
            getattr(bpy.app.handlers, name).remove(handler)
