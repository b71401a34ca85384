"""What a render shows: its view layers, its objects, and their geometry at render settings."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from .. import rna, space
from ..transactions import revisions
from . import caches, compositor

# For each viewport setting, the one that a render uses instead.
MODIFIER_TWINS = {
    "SUBSURF": {"levels": "render_levels"},
    "MULTIRES": {"levels": "render_levels"},
    "SCREW": {"steps": "render_steps"},
    "OCEAN": {"viewport_resolution": "resolution"},
}
CURVE_TWINS = {"resolution_u": "render_resolution_u", "resolution_v": "render_resolution_v"}
SIMPLIFY_TWINS = {
    "simplify_subdivision": "simplify_subdivision_render",
    "simplify_child_particles": "simplify_child_particles_render",
}


def layers(scene: Any) -> list[Any]:
    """The view layers in the finished image. With no compositing: the active one, if it renders."""
    active = revisions.view_layer(scene)
    used = [active] if scene.render.use_single_layer else [layer for layer in scene.view_layers if layer.use]
    names = compositor.layer_names(scene)
    return [layer for layer in used if layer.name in names] or (
        [active] if active in used or not used else used[:1]
    )


def _branches(layer: Any) -> list[Any]:
    """The layer's collections that render, parents first."""
    branches = [layer.layer_collection]
    for branch in branches:
        branches += [child for child in branch.children if not child.collection.hide_render]
    return [branch for branch in branches if not branch.exclude]


def _all_layers(scene: Any) -> list[Any]:
    """With those of background sets, of which Blender takes the first that renders."""
    found, backdrop = layers(scene), scene.background_set
    while backdrop:
        found.append(next((layer for layer in backdrop.view_layers if layer.use), backdrop.view_layers[0]))
        backdrop = backdrop.background_set
    return found


def _enabled(scene: Any) -> list[Any]:
    groups = (branch.collection for layer in _all_layers(scene) for branch in _branches(layer))
    return list(dict.fromkeys(obj for group in groups for obj in group.objects if not obj.hide_render))


def rendered(scene: Any) -> list[Any]:
    """The objects that a render shows, but for those that it shows only as instances."""
    copied = ("VERTS", "FACES")
    return [obj for obj in _enabled(scene) if not (obj.parent and obj.parent.instance_type in copied)]


def instanced_collections(objects: Iterable[Any]) -> list[Any]:
    """The collections that these objects show as instances, at any depth."""
    groups = list(
        dict.fromkeys(obj.instance_collection for obj in objects if obj.instance_type == "COLLECTION")
    )
    for group in filter(None, groups):
        inner = [obj.instance_collection for obj in group.objects if obj.instance_type == "COLLECTION"]
        groups += [other for other in dict.fromkeys([*group.children, *inner]) if other not in groups]
    return [group for group in groups if group]


def _copied(holder: Any, twins: dict[str, str]) -> dict[str, Any]:
    return {viewport: getattr(holder, render) for viewport, render in twins.items()}


def _geometry_settings(obj: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    yield obj, {"show_instancer_for_viewport": obj.show_instancer_for_render}
    for modifier in obj.modifiers:
        twins = {"show_viewport": "show_render"} | MODIFIER_TWINS.get(modifier.type, {})
        yield modifier, _copied(modifier, twins)
    if obj.type in ("CURVE", "SURFACE", "FONT"):
        # At 0 a render takes the viewport's resolution.
        yield obj.data, {name: value for name, value in _copied(obj.data, CURVE_TWINS).items() if value}
    if obj.type == "META":
        yield obj.data, {"resolution": obj.data.render_resolution}
    for system in obj.particle_systems:
        # These settings would reset a simulation that is not baked.
        if system.settings.type == "HAIR" or system.point_cache.is_baked:
            shown = {"display_method": "RENDER", "display_percentage": 100}
            yield system.settings, shown | {"child_percent": system.settings.rendered_child_count}


def _differing(settings: Iterable[tuple[Any, dict[str, Any]]]) -> list[tuple[Any, dict[str, Any]]]:
    """Writing a setting makes Blender evaluate again, even if its value is the same."""
    return [
        (holder, {name: value})
        for holder, values in settings
        for name, value in values.items()
        if getattr(holder, name) != value
    ]


def _render_geometry(scene: Any) -> list[tuple[Any, dict[str, Any]]]:
    objects: Any = bpy.data.objects  # Also those that are only instanced, or only cut others.
    settings = [setting for obj in objects for setting in _geometry_settings(obj)]
    if scene.render.use_simplify:
        settings.append((scene.render, _copied(scene.render, SIMPLIFY_TWINS)))
    return _differing(settings)


def _viewport_tests() -> list[Any]:
    """The Is Viewport nodes in use."""
    groups: Any = bpy.data.node_groups
    nodes = (node for tree in groups if tree.type == "GEOMETRY" for node in tree.nodes)
    return [node for node in nodes if node.type == "IS_VIEWPORT" and node.outputs[0].is_linked]


def viewport_differs(scene: Any) -> bool:
    """Whether the viewport has other geometry than a render."""
    return bool(_render_geometry(scene) or _viewport_tests())


@contextmanager
def _answered_no(node: Any) -> Iterator[None]:
    tree, sockets = node.id_data, [link.to_socket for link in node.outputs[0].links if not link.is_muted]
    no = tree.nodes.new("FunctionNodeInputBool")
    try:
        for socket in sockets:
            tree.links.new(no.outputs[0], socket)
        yield
    finally:
        for socket in sockets:
            tree.links.new(node.outputs[0], socket)
        tree.nodes.remove(no)


@contextmanager
def _united(scene: Any, parts: list[Any]) -> Iterator[Any]:
    """A view layer, not rendered, with all that any of these show."""
    branches = [branch for layer in parts for branch in _branches(layer)]
    present = {branch.collection for branch in branches}
    union = scene.view_layers.new("Design Loop")
    try:
        union.use = False
        for branch in _branches(union)[1:]:
            branch.exclude = branch.collection not in present
        yield union
    finally:
        scene.view_layers.remove(union)


@contextmanager
def as_rendered(scene: Any) -> Iterator[Any]:
    """A view layer whose dependency graph has what a render has. A render's own graph is out of reach."""
    objects, shown = _enabled(scene), layers(scene)
    camera = space.camera_of(scene)
    branches = [branch for layer in _all_layers(scene) for branch in _branches(layer)]
    instanced = instanced_collections(objects)
    members = [*instanced, *(obj for group in instanced for obj in group.objects)]
    visible = [*branches, *(branch.collection for branch in branches), *objects, *filter(None, [camera])]
    settings = [(one, {"hide_viewport": False}) for one in visible]
    settings += [(one, {"hide_viewport": one.hide_render}) for one in members if one != camera]
    geometry = _render_geometry(scene)
    with caches.held(scene), ExitStack() as stack:
        stack.enter_context(rna.overridden(_differing([*settings, (scene, {"camera": camera})])))
        stack.enter_context(rna.overridden(geometry))
        for node in _viewport_tests():
            stack.enter_context(_answered_no(node))
        layer = shown[0] if len(shown) == 1 else stack.enter_context(_united(scene, shown))
        for obj in [obj for obj in layer.objects if obj.hide_get(view_layer=layer)]:
            obj.hide_set(False, view_layer=layer)
            stack.callback(obj.hide_set, True, view_layer=layer)
        with bpy.context.temp_override(scene=scene, view_layer=layer):
            bpy.context.evaluated_depsgraph_get()  # A layer that was never active has no graph yet.
        yield layer
