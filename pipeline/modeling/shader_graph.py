"""Shader node graphs written as expressions, and turned into the nodes and links of a command."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from ...schemas.commands import Graph, Link, Node, Setting
from ..geometry.color import to_linear
from .registry import refuse

MAX_NODES = 200
DIGITS = 6
"""Significant digits of a stored value, so that a graph's hash is the same on every machine."""


def linear(color: str) -> list[float]:
    """Linear RGB from sRGB in hex."""
    return [round(float(v), DIGITS) for v in to_linear(np.array(list(bytes.fromhex(color[-6:]))) / 255)]


@dataclass(frozen=True)
class Socket:
    """A node's output. Arithmetic on it is scalar; constants are folded, and cost one node in all."""

    graph: "ShaderGraph"
    node: str
    output: str = "0"
    gain: float = 1
    offset: float = 0

    def __getitem__(self, output: str) -> "Socket":
        """Another output of the same node."""
        return Socket(self.graph, self.node, output)

    def __add__(self, other: "Socket | float") -> "Socket":
        if not isinstance(other, Socket):
            return replace(self, offset=self.offset + other)
        if other.gain == 0:
            return self + other.offset
        if self.gain == 0:
            return other + self.offset
        total = self.graph.math(
            "MULTIPLY_ADD", other[other.output], other.gain / self.gain, self[self.output]
        )
        return replace(total, gain=self.gain, offset=self.offset + other.offset)

    def __mul__(self, other: "Socket | float") -> "Socket":
        if isinstance(other, Socket):
            return self.graph.math("MULTIPLY", self, other)
        return replace(self, gain=self.gain * other, offset=self.offset * other)

    def __sub__(self, other: "Socket | float") -> "Socket":
        return self + other * -1

    def __rsub__(self, other: float) -> "Socket":
        return self * -1 + other

    def __truediv__(self, other: float) -> "Socket":
        return self * (1 / other)

    def __abs__(self) -> "Socket":
        return self.graph.math("ABSOLUTE", self)

    __radd__ = __add__
    __rmul__ = __mul__


Input = Socket | float | str | Sequence[float]


@dataclass
class _DraftNode:
    type: str
    inputs: dict[str, Any] = field(default_factory=dict)
    """Properties and inputs by name: values, or sockets with no constants pending."""
    extras: dict[str, Any] = field(default_factory=dict)
    """The command's other fields, such as a ramp or an image."""


class ShaderGraph:
    """Equal nodes are made once, and those that reach none of the `given` nodes are dropped."""

    def __init__(self, given: dict[str, str], graph: Graph | None = None) -> None:
        """`given` has the types, by id, of the nodes that the command's handler makes."""
        self._given = given
        self._nodes = {name: _DraftNode(kind) for name, kind in given.items()}
        for node in graph.nodes if graph else ():
            extras = {key: value for key, value in node if value and key not in ("id", "type", "settings")}
            self._nodes[node.id] = _DraftNode(node.type, {s.name: s.value for s in node.settings}, extras)
        for link in graph.links if graph else ():
            (source, _, output), (to, _, name) = link.source.rpartition("."), link.to.rpartition(".")
            if source not in self._nodes or to not in self._nodes:
                raise refuse(f'The link "{link.source}" to "{link.to}" names no node; write <id>.<socket>.')
            self._nodes[to].inputs[name] = Socket(self, source, output)

    def __contains__(self, node: str) -> bool:
        return node in self._nodes

    def node(
        self,
        kind: str,
        inputs: dict[str, Input] | None = None,
        *,
        name: str | None = None,
        extras: dict[str, Any] | None = None,
        **properties: Input,
    ) -> Socket:
        """The first output of a ShaderNode<kind>. Only a node with a `name` may be changed later.

        The others' names start with an underscore, which keeps the fit and the summary away from them.
        """
        values = {key: self._stored(value) for key, value in (properties | (inputs or {})).items()}
        draft = _DraftNode(f"ShaderNode{kind}", values, extras or {})
        if name is None:
            stem = str(properties.get("operation", kind.removeprefix("Tex"))).lower()
            for name in (f"_{stem}_{number}" for number in count(1)):
                if self._nodes.get(name, draft) == draft:
                    break
        assert name is not None
        self._nodes[name] = draft
        return Socket(self, name)

    def get(self, node: str, name: str) -> Any:
        """What an input is set or linked to, or None."""
        return self._nodes[node].inputs.get(name)

    def set(self, node: str, inputs: dict[str, Input]) -> None:
        self._nodes[node].inputs |= {name: self._stored(value) for name, value in inputs.items()}

    def math(self, operation: str, *values: Input) -> Socket:
        return self.node("Math", {str(i): value for i, value in enumerate(values)}, operation=operation)

    def vector(self, operation: str, *values: Input) -> Socket:
        """Vector Math, which also serves for colours. A scalar stands for three equal components."""
        result = self.node("VectorMath", {str(i): v for i, v in enumerate(values)}, operation=operation)
        return result["Value"] if operation in ("LENGTH", "DOT_PRODUCT", "DISTANCE") else result

    def mix(self, factor: Input, a: Input, b: Input) -> Socket:
        """Of two colours or vectors."""
        return self.node("Mix", {"Factor": factor, "A": a, "B": b}, data_type="RGBA")["Result"]

    def mix_shaders(self, factor: Input, a: Socket, b: Socket) -> Socket:
        return self.node("MixShader", {"0": factor, "1": a, "2": b})

    def step(self, value: Socket, start: float, end: float) -> Socket:
        """Goes smoothly from 0 at `start` to 1 at `end`, which may be the lower of the two."""
        if value.gain == 0:
            value = self.math("ADD", value.offset, 0)
        start, end = ((limit - value.offset) / value.gain for limit in (start, end))
        limits = {"From Min": min(start, end), "From Max": max(start, end)}
        if start > end:
            limits |= {"To Min": 1, "To Max": 0}
        return self.node(
            "MapRange", {"Value": value[value.output], **limits}, interpolation_type="SMOOTHSTEP"
        )

    def component(self, vector: Socket, axis: str) -> Socket:
        return self.node("SeparateXYZ", {"0": vector})[axis.upper()]

    def combine(self, x: Input, y: Input, z: Input) -> Socket:
        return self.node("CombineXYZ", {"X": x, "Y": y, "Z": z})

    def parts(self) -> dict[str, Any]:
        """The `nodes` and `links` of a command."""
        used = list(self._given)
        for name in used:
            sources = (v.node for v in self._nodes[name].inputs.values() if isinstance(v, Socket))
            used += [source for source in dict.fromkeys(sources) if source not in used]
        if len(used) > MAX_NODES:
            raise refuse(
                f"This needs {len(used)} shader nodes, and the limit is {MAX_NODES}; use fewer layers."
            )
        nodes, links = [], []
        for name in reversed(used):
            draft, settings = self._nodes[name], []
            for key, value in draft.inputs.items():
                if isinstance(value, Socket):
                    links.append(Link(source=f"{value.node}.{value.output}", to=f"{name}.{key}"))
                else:
                    settings.append(Setting(name=key, value=value))
            if settings or name not in self._given:
                nodes.append(Node(id=name, type=draft.type, settings=settings, **draft.extras))
        return {"nodes": nodes, "links": links}

    def _stored(self, value: Input) -> Any:
        if isinstance(value, Socket):
            if value.gain == 0:
                return _rounded(value.offset)
            if (value.gain, value.offset) == (1, 0):
                return value
            return self.math("MULTIPLY_ADD", value[value.output], value.gain, value.offset)
        if isinstance(value, str | bool):
            return value
        return _rounded(value) if isinstance(value, int | float) else [_rounded(v) for v in value]


def _rounded(value: float) -> float:
    return float(f"{min(max(value, -1e9), 1e9):.{DIGITS}g}")
