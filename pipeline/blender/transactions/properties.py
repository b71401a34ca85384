"""The allow-list: every property that `set` and the fit can reach, by its name in commands."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

import bpy

from ....schemas.commands import Property
from ....schemas.errors import CommandError
from ....schemas.scope import Family, Scope
from .. import rna
from ..sections import in_prototype, is_piece
from .guard import Guard, existence_family, placement_family
from .property_ref import LARGEST, PropertyRef, from_rna
from .stable_ids import is_linked

Factories = Iterator[tuple[str, Callable[[Property], PropertyRef]]]
"""Property names, each with a function that makes its reference. Most are never called."""

PRINCIPLED = {
    "base_color": "Base Color", "roughness": "Roughness", "metallic": "Metallic",
    "transmission": "Transmission Weight", "coat": "Coat Weight", "alpha": "Alpha", "ior": "IOR",
    "specular": "Specular IOR Level", "emission_color": "Emission Color",
    "emission_strength": "Emission Strength",
}  # fmt: skip
INTERNAL_NODE = "node._"
"""Starts the properties of nodes that are a texture's inner workings, which only `set` reaches."""
MEAN_NODES = {"base_color": "RGB", "roughness": "VALUE"}
BACKGROUND = {"color": "Color", "strength": "Strength"}
MODIFIERS = {
    "ARRAY", "BEVEL", "BOOLEAN", "CAST", "DECIMATE", "DISPLACE", "MIRROR", "SIMPLE_DEFORM", "SMOOTH",
    "SOLIDIFY", "SUBSURF", "WELD", "WIREFRAME", "SCREW", "WAVE",
}  # fmt: skip
# Settings that multiply the work, and how far they may go.
UPPER_LIMITS = {
    "levels": 5, "render_levels": 5, "count": 500, "segments": 16, "iterations": 100,
    "steps": 256, "render_steps": 256, "quality": 6,
}  # fmt: skip
MAX_INTEGER_INPUT = 10_000
"""Of a Geometry Nodes modifier, since it may be a count."""
MAX_LISTED = 24
"""How many valid names an error suggests."""
TRANSFORMS = ("location", "rotation", "scale")


def subject_of(prop: Property, guard: Guard) -> Any:
    """The object, material, world or scene that a property belongs to."""
    if prop.kind == "object":
        return guard.object(prop.name)
    if prop.kind == "scene":
        return guard.scene
    if prop.kind == "material":
        return guard.material(prop.name)
    if guard.scene.world is None:
        raise CommandError("not_found", "The scene has no world.")
    return guard.scene.world


def resolve(prop: Property, subject: Any, guard: Guard) -> PropertyRef:
    """The reference to a subject's property, if the run may change it."""
    known = []
    for name, make in _factories(prop.kind, subject):
        if name == prop.property:
            return _allowed(make(prop), subject, guard)
        known.append(name)
    choices = ", ".join(known[:MAX_LISTED]) or "none"
    raise CommandError(
        "bad_property", f'"{subject.name}" has no settable "{prop.property}" (it has: {choices}).'
    )


def editable(scene: Any, scope: Scope, owner: str, pieces: Collection[str] = ()) -> list[PropertyRef]:
    """Every continuous value that may change, on what the scene renders.

    A section changes as a whole, but for the `pieces` that are named.
    """
    guard = Guard(scene, scope, owner)
    objects = [obj for obj in scene.objects if not obj.hide_render]
    materials = {slot.material: None for obj in objects for slot in obj.material_slots if slot.material}
    materials |= dict.fromkeys(sorted(guard.materials_in_scene(), key=lambda material: material.name))
    wholes = [obj for obj in objects if obj.name in pieces or not (is_piece(obj) or in_prototype(obj))]
    subjects = [("object", obj) for obj in wholes if obj.type != "CAMERA" or obj == scene.camera]
    subjects += [("material", material) for material in materials]
    if scene.world:
        subjects.append(("world", scene.world))
    subjects.append(("scene", scene))
    return [ref for kind, subject in subjects for ref in continuous_properties(kind, subject, guard)]


def continuous_properties(kind: Any, subject: Any, guard: Guard) -> Iterator[PropertyRef]:
    """A subject's floats and float vectors that the run may change."""
    name = subject.name if kind in ("object", "material") else None
    for key, make in _factories(kind, subject):
        if key.startswith(INTERNAL_NODE):
            continue
        with contextlib.suppress(CommandError):
            ref = _allowed(make(Property(kind=kind, name=name, property=key)), subject, guard)
            value = ref.get()
            if isinstance(value[0] if isinstance(value, list) else value, float):
                yield ref


def _allowed(ref: PropertyRef, subject: Any, guard: Guard) -> PropertyRef:
    kind, name = ref.property.kind, ref.property.property
    if kind == "object":
        if name in TRANSFORMS:
            guard.allow_channel(subject, name)
        elif ref.block == subject:
            guard.allow(ref.family, subject)
        else:
            guard.allow_data(subject, ref.family)
    elif is_linked(subject):
        raise CommandError("protected", f'"{subject.name}" is linked from another file.')
    elif kind == "material":
        allow_material(subject, guard)
    elif not guard.made(subject):
        guard.allow(ref.family)
    guard.allow_value(ref.holder, ref.attr, f'{name} of "{subject.name}"')
    if ref.attr == "hide_render":
        guard.allow_value(subject, "hide_viewport", f'{name} of "{subject.name}"')
    return ref


def allow_material(material: Any, guard: Guard) -> None:
    allowed, disallowed = guard.material_users(material)
    if disallowed and not allowed:
        guard.allow("materials", disallowed[0])
    if not allowed and not guard.made(material):
        guard.allow("materials")


def _factories(kind: str, subject: Any) -> Factories:
    if kind == "object":
        return _object_properties(subject)
    if kind == "scene":
        return _attributes(
            "lights", subject, subject.view_settings, exposure="exposure", view_transform="view_transform"
        )
    if kind == "material":
        if rna.uses_nodes(subject):
            return _shader_properties(subject, "materials", "BSDF_PRINCIPLED", PRINCIPLED)
        return _attributes("materials", subject, subject, base_color="diffuse_color", roughness="roughness")
    if rna.uses_nodes(subject):
        return _shader_properties(subject, "lights", "BACKGROUND", BACKGROUND)
    return _attributes("lights", subject, subject, color="color")


def _factory(
    family: Family, block: Any, holder: Any, attr: str, **given: Any
) -> Callable[[Property], PropertyRef]:
    return partial(from_rna, family=family, block=block, holder=holder, attr=attr, **given)


def _attributes(family: Family, block: Any, holder: Any, **attrs: str) -> Factories:
    for name, attr in attrs.items():
        yield name, _factory(family, block, holder, attr)


def _object_properties(obj: Any) -> Factories:
    family, data = placement_family(obj), obj.data
    rotation_attrs = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    for name in TRANSFORMS:
        attr = rotation_attrs.get(obj.rotation_mode, "rotation_euler") if name == "rotation" else name
        frozen = tuple(axis for axis, locked in enumerate(getattr(obj, f"lock_{name}")) if locked)
        yield name, _factory(family, obj, obj, attr, frozen=frozen, angle=name == "rotation")
    yield "visible", _factory(existence_family(obj), obj, obj, "hide_render")
    if obj.type == "LIGHT":
        yield "light.energy", _factory("lights", data, data, "energy", low=0)
        yield "light.color", _factory("lights", data, data, "color")
        attrs = {"size": {"AREA": "size", "SUN": "angle"}.get(data.type, "shadow_soft_size")}
        if data.type == "AREA" and data.shape in ("RECTANGLE", "ELLIPSE"):
            attrs["size_y"] = "size_y"
        if data.type == "SPOT":
            attrs |= {"spot_angle": "spot_size", "spot_blend": "spot_blend"}
        yield from _attributes(
            "lights", data, data, **{f"light.{name}": attr for name, attr in attrs.items()}
        )
    if obj.type == "CAMERA":
        names = ("ortho_scale" if data.type == "ORTHO" else "lens", "shift_x", "shift_y")
        yield from _attributes("camera", data, data, **{f"camera.{name}": name for name in names})
        if data.dof.use_dof:
            focus = {"camera.focus_distance": "focus_distance", "camera.f_stop": "aperture_fstop"}
            yield from _attributes("camera", data, data.dof, **focus)
    if keys := getattr(data, "shape_keys", None):
        for key in keys.key_blocks[1:]:
            yield (
                f"shape_key.{key.name}",
                _factory("shapes", keys, key, "value", low=key.slider_min, high=key.slider_max),
            )
    for modifier in obj.modifiers:
        for name, make in modifier_settings(obj, modifier):
            yield f"modifier.{modifier.name}.{name}", make


def modifier_settings(obj: Any, modifier: Any) -> Factories:
    if modifier.type == "NODES" and modifier.node_group:
        for item in modifier.node_group.interface.items_tree:
            numeric = ("NodeSocketFloat", "NodeSocketInt", "NodeSocketVector", "NodeSocketBool")
            if item.item_type == "SOCKET" and item.in_out == "INPUT" and item.socket_type in numeric:
                yield item.name, partial(_geometry_input, obj, modifier, item)
    elif modifier.type in MODIFIERS:
        common = bpy.types.Modifier.bl_rna.properties
        for about in modifier.bl_rna.properties:
            name = about.identifier
            simple = about.type in ("BOOLEAN", "INT", "FLOAT") or (
                about.type == "ENUM" and not about.is_enum_flag
            )
            if simple and not about.is_readonly and name not in common and not name.startswith("open_"):
                yield name, _factory("shapes", obj, modifier, name, high=UPPER_LIMITS.get(name, LARGEST))
    yield from _attributes("shapes", obj, modifier, show_render="show_render", show_viewport="show_viewport")


def _geometry_input(obj: Any, modifier: Any, item: Any, prop: Property) -> PropertyRef:
    holder, attr = rna.modifier_input(modifier, item.identifier)
    limit = MAX_INTEGER_INPUT if item.socket_type == "NodeSocketInt" else LARGEST
    low, high = max(getattr(item, "min_value", 0), -LARGEST), min(getattr(item, "max_value", 1), limit)
    return PropertyRef(prop, "shapes", obj, holder, attr, low, high)


def _shader_properties(data: Any, family: Family, main_type: str, aliases: dict[str, str]) -> Factories:
    nodes = feeding_output(data.node_tree)
    main = next((node for node in nodes if node.type == main_type), None)
    # Where textures vary an input, a Color or Value node with the input's name holds its mean.
    means = {node.name: node for node in nodes if MEAN_NODES.get(node.name) == node.type}
    for name, identifier in aliases.items():
        if name in means:
            yield name, _factory(family, data, means[name].outputs[0], "default_value", low=0, high=1)
        elif main:
            socket = next(s for s in main.inputs if s.identifier == identifier)
            if not socket.is_linked:
                yield name, _socket_factory(family, data, socket)
    for node in nodes:
        if node.name in means and node.name in aliases:
            continue
        sockets = node.outputs if node.type in ("RGB", "VALUE") else node.inputs
        names = [socket.name for socket in sockets if socket.enabled]
        for index, socket in enumerate(sockets):
            free = socket.is_output or not (socket.is_linked or socket.hide_value)
            aliased = node == main and socket.identifier in aliases.values()
            if free and socket.enabled and not aliased and socket.type in ("VALUE", "RGBA", "VECTOR"):
                key = socket.name if names.count(socket.name) == 1 else index
                yield f"node.{node.name}.{key}", _socket_factory(family, data, socket)
        if node.type == "VALTORGB":
            for index, stop in enumerate(node.color_ramp.elements):
                yield f"node.{node.name}.stop_{index}", _factory(family, data, stop, "color", color=True)


def _socket_factory(family: Family, data: Any, socket: Any) -> Callable[[Property], PropertyRef]:
    limits = {"low": 0} if socket.identifier in ("Strength", "Emission Strength") else {}
    return _factory(family, data, socket, "default_value", **limits)


def feeding_output(tree: Any) -> list[Any]:
    """The nodes that affect the render, nearest to the output first. Names play no part."""
    sources: dict[Any, list[Any]] = {}
    for link in tree.links:
        sources.setdefault(link.to_node, []).append(link.from_node)
    output = tree.get_output_node("ALL") or tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")
    nodes = [output] if output else []
    for node in nodes:
        nodes += [source for source in dict.fromkeys(sources.get(node, ())) if source not in nodes]
    return nodes[1:]
