"""A material's node tree as channels, each a constant or a function of one image. The rest needs baking."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ...geometry.color import REC_709, to_linear
from ...geometry.transforms import Z, rotation_about
from .. import rna

PRINCIPLED_INPUTS = {
    "color": "Base Color",
    "alpha": "Alpha",
    "roughness": "Roughness",
    "metallic": "Metallic",
    "transmission": "Transmission Weight",
    "emission": "Emission Color",
    "strength": "Emission Strength",
    "normal": "Normal",
}
DEFAULTS = {"color": 0.6, "alpha": 1.0, "roughness": 0.5, "strength": 1.0}  # the other channels are 0
# What a shader node other than the Principled BSDF says by its type alone.
_IMPLIED: dict[str, dict[str, float]] = {
    "BSDF_DIFFUSE": {"roughness": 1},
    "BSDF_GLOSSY": {"metallic": 1},
    "BSDF_METALLIC": {"metallic": 1},
    "BSDF_GLASS": {"transmission": 1},
    "BSDF_REFRACTION": {"transmission": 1},
    "BSDF_TRANSPARENT": {"alpha": 0},
    "EMISSION": {"roughness": 1},  # Unlit surfaces become matte: a simulator lights everything.
}
_OPERATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "MULTIPLY": np.multiply,
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "LESS_THAN": np.less,
    "GREATER_THAN": np.greater,
    "MIX": lambda _, second: second,
}


class NeedsBaking(Exception):
    """Only a renderer can work this channel out."""


@dataclass(frozen=True)
class Sampler:
    """Where on an image a point of the mesh lies."""

    uv_map: str
    """Empty for the one that renders."""
    matrix: tuple[float, ...] = (1, 0, 0, 0, 1, 0)
    """The rows of a 2×3 affine transform."""


@dataclass(frozen=True, eq=False)
class Value:
    table: Array
    """Linear RGB: one row for a constant, or one for each of an image's 256 levels."""
    node: Any = None
    """The Image Texture node, unless this is a constant."""
    sampler: Sampler | None = None
    bands: str = "RGB"
    """The image's band from which each column is looked up; L is its grey form."""


def constant(value: Any) -> Value:
    return Value(np.broadcast_to(np.ravel(value)[:3], (1, 3)).astype(float))


def source(socket: Any) -> Any:
    """The output socket that feeds an input, past any reroutes. None if there is none."""
    links = [link for link in socket.links if link.is_valid and not link.is_muted]
    if links and links[0].from_node.type == "REROUTE":
        return source(links[0].from_node.inputs[0])
    return links[0].from_socket if links else None


def shader_input(node: Any, channel: str) -> Any:
    """The socket, or else the number, that gives one channel of a shader node."""
    inputs = {socket.identifier: socket for socket in node.inputs}
    if node.type == "BSDF_PRINCIPLED":
        return inputs[PRINCIPLED_INPUTS[channel]]
    if channel in _IMPLIED.get(node.type, {}):
        return _IMPLIED[node.type][channel]
    names = {"color": ("Color", "Base Color"), "roughness": ("Roughness",), "normal": ("Normal",)}
    return next((inputs[name] for name in names.get(channel, ()) if name in inputs), DEFAULTS.get(channel, 0))


def is_shader(node: Any) -> bool:
    """Whether it makes a shader, rather than combining shaders or passing them on."""
    makes_one = any(output.type == "SHADER" for output in node.outputs)
    return makes_one and node.type not in ("MIX_SHADER", "ADD_SHADER", "GROUP", "GROUP_INPUT", "REROUTE")


def surface_socket(tree: Any) -> Any:
    output = tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")
    return output and output.inputs["Surface"]


class ShaderReader:
    """`uniform_color` gives a colour attribute's bands by its name, or raises `NeedsBaking` if it varies."""

    def __init__(self, uniform_color: Callable[[str, slice], Array]) -> None:
        self._uniform_color = uniform_color

    def channels(self, material: Any) -> dict[str, Value | None]:
        """None for each channel that needs baking."""
        found: dict[str, Value | None] = {name: constant(DEFAULTS.get(name, 0)) for name in PRINCIPLED_INPUTS}
        if material is None:
            return found
        surface = surface_socket(material.node_tree) if rna.uses_nodes(material) else None
        if not (surface and source(surface)):
            own = {
                "color": material.diffuse_color,
                "roughness": material.roughness,
                "metallic": material.metallic,
            }
            return found | {name: constant(value) for name, value in own.items()}
        for name in found:
            try:
                found[name] = self._channel(surface, name)
            except NeedsBaking:
                found[name] = None
        return found

    def _channel(self, socket: Any, channel: str) -> Value:
        if (output := source(socket)) is None:
            raise NeedsBaking
        node = output.node
        if output.type != "SHADER":  # A colour that is plugged straight in is unlit.
            return self._output(output) if channel == "color" else constant(DEFAULTS.get(channel, 0))
        if node.type == "MIX_SHADER" and not node.mute:
            return self._over_transparent(node, channel)
        if not is_shader(node):
            raise NeedsBaking
        given = shader_input(node, channel)
        if isinstance(given, int | float):
            return constant(given)
        return self._normal(given) if channel == "normal" else self._input(given)

    def _over_transparent(self, mix: Any, channel: str) -> Value:
        """Both alpha and unlit materials are made by mixing a shader with a transparent one."""
        factor, behind, shader = mix.inputs[:3]
        if not (source(behind) and source(behind).node.type == "BSDF_TRANSPARENT"):
            raise NeedsBaking
        value = self._channel(shader, channel)
        return combined(np.multiply, value, self._input(factor)) if channel == "alpha" else value

    def _normal(self, socket: Any) -> Value:
        if (output := source(socket)) is None:
            return constant(0)
        if output.node.type != "NORMAL_MAP" or output.node.space != "TANGENT":
            raise NeedsBaking
        color, strength = (self._input(output.node.inputs[name]) for name in ("Color", "Strength"))
        if strength.node:
            raise NeedsBaking
        return replace(color, table=0.5 + (color.table - 0.5) * [*strength.table[0, :2], 1])

    def _input(self, socket: Any) -> Value:
        if (output := source(socket)) is None:
            return constant(socket.default_value)
        value = self._output(output)
        if socket.type != "VALUE" or output.type == "VALUE":
            return value
        bands = value.bands if len(set(value.bands)) == 1 else "LLL"  # Blender takes a colour's luminance.
        return replace(value, table=(value.table @ REC_709)[:, None].repeat(3, 1), bands=bands)

    def _output(self, output: Any) -> Value:
        node = output.node
        inputs = {socket.identifier: socket for socket in node.inputs}
        if node.mute:
            raise NeedsBaking
        if node.type in ("RGB", "VALUE"):
            return constant(output.default_value)
        if node.type == "LIGHT_PATH" and output.identifier == "Is Camera Ray":
            return constant(1)
        if node.type == "VERTEX_COLOR":
            bands = slice(3, 4) if output.identifier == "Alpha" else slice(3)
            return constant(self._uniform_color(node.layer_name, bands))
        if node.type == "TEX_IMAGE":
            return _texture(node, output)
        if node.type == "SEPARATE_COLOR" and node.mode == "RGB":
            value, band = self._input(inputs["Color"]), list(node.outputs).index(output)
            return replace(value, table=value.table[:, [band] * 3], bands=value.bands[band] * 3)
        if node.type == "MATH" and node.operation in _OPERATIONS:
            value = combined(_OPERATIONS[node.operation], *map(self._input, node.inputs[:2]))
            return replace(value, table=value.table.clip(0, 1)) if node.use_clamp else value
        if node.type == "MIX" and node.data_type == "RGBA" and node.blend_type in _OPERATIONS:
            factor, first, second = (self._input(inputs[k]) for k in ("Factor_Float", "A_Color", "B_Color"))
            if not factor.node:
                share, blend = factor.table.clip(0, 1), _OPERATIONS[node.blend_type]
                return combined(lambda a, b: a + share * (blend(a, b) - a), first, second)
        raise NeedsBaking


def combined(operation: Callable[[Array, Array], Array], first: Value, second: Value) -> Value:
    if first.node and second.node:
        raise NeedsBaking
    return replace(first if first.node else second, table=operation(first.table, second.table).astype(float))


def _texture(node: Any, output: Any) -> Value:
    if node.image is None or node.image.source == "TILED" or node.projection != "FLAT":
        raise NeedsBaking
    levels = np.linspace(0, 1, 256)[:, None].repeat(3, 1)
    sampler = _sampler(node.inputs["Vector"])
    if output.identifier == "Alpha":
        return Value(levels, node, sampler, "AAA")
    return Value(to_linear(levels) if is_srgb(node.image) else levels, node, sampler)


def is_srgb(image: Any) -> bool:
    """Of its 8-bit form: colours with more bits are converted to sRGB."""
    settings = image.colorspace_settings
    return not settings.is_data and (settings.name == "sRGB" or image.is_float)


def _sampler(socket: Any) -> Sampler:
    output = source(socket)
    if output is None or (output.node.type, output.identifier) == ("TEX_COORD", "UV"):
        return Sampler("")
    node = output.node
    if node.type == "UVMAP":
        return Sampler(node.uv_map)
    if node.type != "MAPPING" or node.vector_type != "POINT" or node.mute or not source(node.inputs[0]):
        raise NeedsBaking
    location, rotation, scale = (one.default_value for one in node.inputs[1:4])
    if any(source(one) for one in node.inputs[1:4]) or rotation[0] or rotation[1]:
        raise NeedsBaking
    inner = _sampler(node.inputs[0])
    matrix = np.c_[rotation_about(Z, np.degrees(rotation[2]))[:2, :2] * scale[:2], location[:2]]
    matrix = matrix @ np.reshape([*inner.matrix, 0, 0, 1], (3, 3))
    return Sampler(inner.uv_map, tuple(matrix.ravel().tolist()))
