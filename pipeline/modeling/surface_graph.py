"""A material under construction: its colour, roughness and relief, each built up in steps."""

from functools import cached_property
from typing import Any

from ...schemas.commands import Material
from .model import TINT
from .shader_graph import Input, ShaderGraph, Socket, linear

GIVEN = {"surface": "ShaderNodeBsdfPrincipled", "output": "ShaderNodeOutputMaterial"}
PRODUCT = "textured_color"
"""The node that multiplies the colour, with any layers over it, by the tints and the patterns."""
OBJECT_SHIFT = (7.3, 4.1, 5.7)
"""Metres by which textures differ between objects, at most. More would cost fine bumps their precision."""
DARK = 0.12
DARKEST = 0.03
"""The least factor by which a pattern multiplies a colour."""


class SurfaceGraph(ShaderGraph):
    """The main colour and roughness stay in nodes named after them, where `set` and the fit find them."""

    def __init__(self, material: Material) -> None:
        super().__init__(GIVEN, material)
        self._material = material
        if PRODUCT not in self:
            own, copy = (
                self.node("Attribute", attribute_type=kind, attribute_name=TINT)["Vector"]
                for kind in ("GEOMETRY", "INSTANCER")
            )
            factor = self.vector(
                "ADD", self.vector("MULTIPLY_ADD", own, copy, own), self.vector("ADD", copy, 1)
            )
            color = self.get("surface", "Base Color") or material.base_color
            if not isinstance(color, Socket):
                color = self.node("RGB", {"0": color}, name="base_color")
            self.node("VectorMath", {"0": color, "1": factor}, name=PRODUCT, operation="MULTIPLY")
            self.set("surface", {"Base Color": self.final_color})

    @classmethod
    def new(cls, name: str, color: str, roughness: float, **fields: Any) -> "SurfaceGraph":
        return cls(Material(name=name.title(), base_color=linear(color), roughness=roughness, **fields))

    @property
    def is_dark(self) -> bool:
        """Markings on a dark material are paler than it, not darker."""
        return max(self._material.base_color) < DARK

    def material(self) -> Material:
        return self._material.model_copy(update=self.parts())

    @cached_property
    def local(self) -> Socket:
        """Metres from the object's origin along its own axes, whatever its scale."""
        spaces = {"vector_type": "VECTOR", "convert_from": "OBJECT", "convert_to": "WORLD"}
        axes = (
            self.node("VectorTransform", {**spaces, "0": axis}) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))
        )
        scale = self.combine(*(self.vector("LENGTH", axis) for axis in axes))
        return self.vector("MULTIPLY", self.node("TexCoord")["Object"], scale)

    @cached_property
    def position(self) -> Socket:
        """As `local`, but no two objects or copies show the same part of a texture."""
        return self.shifted(self.local)

    def shifted(self, vector: Socket) -> Socket:
        return self.vector("MULTIPLY_ADD", self.node("ObjectInfo")["Random"], OBJECT_SHIFT, vector)

    def grain(self, axis: str) -> Socket:
        """Metres, with X along the grain: the UVs where there are any, or else this axis of the object."""
        turn = {"x": (0, 0, 0), "y": (0, 0, 90), "z": (0, 90, 0)}[axis]
        solid = self.local if axis == "x" else self.node("Mapping", {"Vector": self.local, "Rotation": turn})
        return self._uv_or(solid)

    @cached_property
    def sheet(self) -> Socket:
        """Metres in X and Y across the surface: the UVs, or else a projection along the nearest axis."""
        normal = self.node("TexCoord")["Normal"]
        x, y, z = (self.component(self.local, axis) for axis in "xyz")
        side, top = (self.math("GREATER_THAN", abs(self.component(normal, axis)), 0.7) for axis in "xz")
        upright = self.mix(side, self.combine(x, z, 0), self.combine(y, z, 0))
        return self._uv_or(self.mix(top, upright, self.combine(x, y, 0)))

    def _uv_or(self, vector: Socket) -> Socket:
        uv = self.node("TexCoord")["UV"]
        return self.shifted(self.mix(self.math("GREATER_THAN", self.vector("LENGTH", uv), 0), vector, uv))

    @property
    def color(self) -> Socket:
        """With its layers so far, but without tints and patterns."""
        color: Socket = self.get(PRODUCT, "0")
        return color

    @property
    def final_color(self) -> Socket:
        return Socket(self, PRODUCT)

    def shade(self, change: Socket, warmth: float = 0) -> None:
        """Multiply the colour by 1 + `change`. With `warmth`, darker is also redder, as in what has grown."""
        self.vary(change, (1 - warmth, 1, 1 + warmth))

    def vary(self, change: Socket, channels: tuple[float, float, float]) -> None:
        """Multiply each channel by 1 + `change` times its weight."""
        if change.gain:
            gains, offsets = [change.gain * c for c in channels], [1 + change.offset * c for c in channels]
            factor = self.vector(
                "MAXIMUM", self.vector("MULTIPLY_ADD", change[change.output], gains, offsets), DARKEST
            )
            self.set(PRODUCT, {"1": self.vector("MULTIPLY", self.get(PRODUCT, "1"), factor)})

    def cover(self, mask: Socket, color: Input) -> None:
        self.set(PRODUCT, {"0": self.mix(mask, self.color, color)})

    @property
    def roughness(self) -> Socket:
        value = self.get("surface", "Roughness")
        if isinstance(value, Socket):
            return value
        return self.node(
            "Value", {"0": self._material.roughness if value is None else value}, name="roughness"
        )

    def roughen(self, change: Socket) -> None:
        self.set("surface", {"Roughness": self.roughness + change})

    def emboss(self, height: Socket) -> None:
        """Add relief, in metres. Cycles works a height out three times, so it should use few textures."""
        if height.gain:
            inputs: dict[str, Input] = {"Height": height[height.output], "Distance": abs(height.gain)}
            if isinstance(below := self.get("surface", "Normal"), Socket):
                inputs["Normal"] = below
            self.set("surface", {"Normal": self.node("Bump", inputs, invert=height.gain < 0)})

    @property
    def principled(self) -> Socket:
        return Socket(self, "surface")

    def output(self, shader: Socket) -> None:
        self.set("output", {"Surface": shader})
