"""The allow-list: every property that `set` and the fit can reach, by its name in commands."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bpy

from ....schemas.commands import Property
from ....schemas.errors import CommandError
from ....schemas.scope import Family, Scope
from .. import rna
from .guard import Guard, existence_family, placement_family
from .marks import is_linked
from .property_ref import PropertyRef, rna_knob

# Property names with a function that makes each knob; most are never needed.
Listing = Iterator[tuple[str, Callable[[Property], PropertyRef]]]

PRINCIPLED = {
    "base_color": "Base Color", "roughness": "Roughness", "metallic": "Metallic",
    "transmission": "Transmission Weight", "coat": "Coat Weight", "alpha": "Alpha", "ior": "IOR",
    "specular": "Specular IOR Level", "emission_color": "Emission Color",
    "emission_strength": "Emission Strength",
}  # fmt: skip
BACKGROUND = {"color": "Color", "strength": "Strength"}
MODIFIERS = {
    "ARRAY", "BEVEL", "BOOLEAN", "CAST", "DECIMATE", "DISPLACE", "MIRROR", "SIMPLE_DEFORM", "SMOOTH",
    "SOLIDIFY", "SUBSURF", "WELD", "WIREFRAME", "SCREW", "WAVE",
}  # fmt: skip
# Settings that multiply the work, and how far they may go.
CEILINGS = {
    "levels": 5, "render_levels": 5, "count": 500, "segments": 16, "iterations": 100,
    "steps": 256, "render_steps": 256, "quality": 6,
}  # fmt: skip
TRANSFORMS = ("location", "rotation", "scale")


def subject_of(prop: Property, guard: Guard) -> Any:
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
    """The knob for a property of a subject, if the run may turn it."""
    known = []
    for name, make in _listing(prop.kind, subject):
        if name == prop.property:
            return _allowed(make(prop), subject, guard)
        known.append(name)
    choices = ", ".join(known[:24]) or "none"
    raise CommandError(
        "bad_property", f'"{subject.name}" has no settable "{prop.property}" (it has: {choices}).'
    )


def editable(scene: Any, scope: Scope, owner: str) -> list[PropertyRef]:
    """Every continuous value that may change, on what the scene renders."""
    guard = Guard(scene, scope, owner)
    objects = [obj for obj in scene.objects if not obj.hide_render]
    materials = {slot.material: None for obj in objects for slot in obj.material_slots if slot.material}
    materials |= dict.fromkeys(sorted(guard.materials_in_scene(), key=lambda material: material.name))
    subjects = [("object", obj) for obj in objects if obj.type != "CAMERA" or obj == scene.camera]
    subjects += [("material", material) for material in materials]
    subjects += [("world", scene.world)] * bool(scene.world) + [("scene", scene)]
    return [knob for kind, subject in subjects for knob in knobs_of(kind, subject, guard)]


def knobs_of(kind: Any, subject: Any, guard: Guard) -> Iterator[PropertyRef]:
    name = subject.name if kind in ("object", "material") else None
    for key, make in _listing(kind, subject):
        with contextlib.suppress(CommandError):
            knob = _allowed(make(Property(kind=kind, name=name, property=key)), subject, guard)
            value = knob.get()
            if isinstance(value[0] if isinstance(value, list) else value, float):
                yield knob


def _allowed(knob: PropertyRef, subject: Any, guard: Guard) -> PropertyRef:
    kind, name = knob.property.kind, knob.property.property
    if kind == "object":
        if name in TRANSFORMS:
            guard.allow_channel(subject, name)
        elif knob.block == subject:
            guard.allow(knob.family, subject)
        else:
            guard.allow_data(subject, knob.family)
    elif is_linked(subject):
        raise CommandError("protected", f'"{subject.name}" is linked from another file.')
    elif kind == "material":
        allow_material(subject, guard)
    elif not guard.made(subject):
        guard.allow(knob.family)
    guard.allow_value(knob.holder, knob.attr, f'{name} of "{subject.name}"')
    if knob.attr == "hide_render":
        guard.allow_value(subject, "hide_viewport", f'{name} of "{subject.name}"')
    return knob


def allow_material(material: Any, guard: Guard) -> None:
    allowed, barred = guard.material_users(material)
    if barred and not allowed:
        guard.allow("materials", barred[0])
    if not allowed and not guard.made(material):
        guard.allow("materials")


def _listing(kind: str, subject: Any) -> Listing:
    if kind == "object":
        return _object(subject)
    if kind == "scene":
        return _plain(
            "lights", subject, subject.view_settings, exposure="exposure", view_transform="view_transform"
        )
    if kind == "material":
        if rna.uses_nodes(subject):
            return _shader(subject, "materials", "BSDF_PRINCIPLED", PRINCIPLED)
        return _plain("materials", subject, subject, base_color="diffuse_color", roughness="roughness")
    if rna.uses_nodes(subject):
        return _shader(subject, "lights", "BACKGROUND", BACKGROUND)
    return _plain("lights", subject, subject, color="color")


def _maker(
    family: Family, block: Any, holder: Any, attr: str, **given: Any
) -> Callable[[Property], PropertyRef]:
    return partial(rna_knob, family=family, block=block, holder=holder, attr=attr, **given)


def _plain(family: Family, block: Any, holder: Any, **attrs: str) -> Listing:
    for name, attr in attrs.items():
        yield name, _maker(family, block, holder, attr)


def _object(obj: Any) -> Listing:
    family, data = placement_family(obj), obj.data
    turn = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    for name in TRANSFORMS:
        attr = turn.get(obj.rotation_mode, "rotation_euler") if name == "rotation" else name
        frozen = tuple(axis for axis, locked in enumerate(getattr(obj, f"lock_{name}")) if locked)
        yield name, _maker(family, obj, obj, attr, frozen=frozen, angle=name == "rotation")
    yield "visible", _maker(existence_family(obj), obj, obj, "hide_render")
    if obj.type == "LIGHT":
        yield "light.energy", _maker("lights", data, data, "energy", low=0)
        yield "light.color", _maker("lights", data, data, "color")
        attrs = {"size": {"AREA": "size", "SUN": "angle"}.get(data.type, "shadow_soft_size")}
        if data.type == "AREA" and data.shape in ("RECTANGLE", "ELLIPSE"):
            attrs["size_y"] = "size_y"
        if data.type == "SPOT":
            attrs |= {"spot_angle": "spot_size", "spot_blend": "spot_blend"}
        yield from _plain("lights", data, data, **{f"light.{name}": attr for name, attr in attrs.items()})
    if obj.type == "CAMERA":
        names = ("ortho_scale" if data.type == "ORTHO" else "lens", "shift_x", "shift_y")
        yield from _plain("camera", data, data, **{f"camera.{name}": name for name in names})
    if keys := getattr(data, "shape_keys", None):
        for key in keys.key_blocks[1:]:
            yield (
                f"shape_key.{key.name}",
                _maker("shapes", keys, key, "value", low=key.slider_min, high=key.slider_max),
            )
    for modifier in obj.modifiers:
        for name, make in modifier_settings(obj, modifier):
            yield f"modifier.{modifier.name}.{name}", make


def modifier_settings(obj: Any, modifier: Any) -> Listing:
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
                yield name, _maker("shapes", obj, modifier, name, high=CEILINGS.get(name, 1e9))
    yield from _plain("shapes", obj, modifier, show_render="show_render", show_viewport="show_viewport")


def _geometry_input(obj: Any, modifier: Any, item: Any, prop: Property) -> PropertyRef:
    holder, attr = rna.modifier_input(modifier, item.identifier)
    high = min(getattr(item, "max_value", 1), 10_000 if item.socket_type == "NodeSocketInt" else 1e9)
    return PropertyRef(prop, "shapes", obj, holder, attr, max(getattr(item, "min_value", 0), -1e9), high)


def _shader(data: Any, family: Family, main_type: str, aliases: dict[str, str]) -> Listing:
    nodes = _feeding_output(data.node_tree)
    main = next((node for node in nodes if node.type == main_type), None)
    if main:
        for name, identifier in aliases.items():
            socket = next(s for s in main.inputs if s.identifier == identifier)
            if not socket.is_linked:
                yield name, _socket_maker(family, data, socket)
    for node in nodes:
        sockets = node.outputs if node.type in ("RGB", "VALUE") else node.inputs
        names = [socket.name for socket in sockets if socket.enabled]
        for index, socket in enumerate(sockets):
            free = socket.is_output or not (socket.is_linked or socket.hide_value)
            aliased = node == main and socket.identifier in aliases.values()
            if free and socket.enabled and not aliased and socket.type in ("VALUE", "RGBA", "VECTOR"):
                key = socket.name if names.count(socket.name) == 1 else index
                yield f"node.{node.name}.{key}", _socket_maker(family, data, socket)
        if node.type == "VALTORGB":
            for index, stop in enumerate(node.color_ramp.elements):
                yield f"node.{node.name}.stop_{index}", _maker(family, data, stop, "color", color=True)


def _socket_maker(family: Family, data: Any, socket: Any) -> Callable[[Property], PropertyRef]:
    limits = {"low": 0} if socket.identifier in ("Strength", "Emission Strength") else {}
    return _maker(family, data, socket, "default_value", **limits)


def _feeding_output(tree: Any) -> list[Any]:
    """The nodes that affect the render, nearest to the output first. Names play no part."""
    sources: dict[Any, list[Any]] = {}
    for link in tree.links:
        sources.setdefault(link.to_node, []).append(link.from_node)
    output = tree.get_output_node("ALL") or tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")
    nodes = [output] if output else []
    for node in nodes:
        nodes += [source for source in dict.fromkeys(sources.get(node, ())) if source not in nodes]
    return nodes[1:]
