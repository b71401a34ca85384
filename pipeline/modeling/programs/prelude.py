"""The part of the language that runs inside the sandbox: vectors, handles and `with` blocks.

The sandbox gets this file as text. Its Python has no properties, no generators and few modules, and nothing
here is trusted: `dispatch.py` checks whatever a call sends out.
"""

import math
import random
from typing import Any

_link: dict[str, Any] = {}
_handles: dict[int, "Handle"] = {}
_whiles: dict[int, tuple[int, int]] = {}
"""By line, for each running `while`: its turns, and how many calls the program had made before it."""
_surfaces: dict[str, "Handle"] = {}
"""Those of the current section, by their calls, so that a loop does not ask for the same one again."""


class Vec:
    def __init__(self, x: Any = 0.0, y: Any = 0.0, z: Any = 0.0) -> None:
        if isinstance(x, Vec):
            x, y, z = x[0], x[1], x[2]
        elif isinstance(x, (tuple, list)):
            x, y, z = (*x, 0.0) if len(x) == 2 else x
        self.x, self.y, self.z = x, y, z

    def __iter__(self) -> Any:
        return iter((self.x, self.y, self.z))

    def __len__(self) -> int:
        return 3

    def __getitem__(self, index: Any) -> Any:
        return (self.x, self.y, self.z)[index]

    def __repr__(self) -> str:
        return f"vec({self.x:.4g}, {self.y:.4g}, {self.z:.4g})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (tuple, list, Vec)) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Any) -> "Vec":
        other = _operand(other)
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __radd__(self, other: Any) -> "Vec":
        return self + other

    def __neg__(self) -> "Vec":
        return Vec(-self.x, -self.y, -self.z)

    def __sub__(self, other: Any) -> "Vec":
        return self + -_operand(other)

    def __rsub__(self, other: Any) -> "Vec":
        return -self + other

    def __mul__(self, other: Any) -> "Vec":
        other = _operand(other)
        return Vec(self.x * other.x, self.y * other.y, self.z * other.z)

    def __rmul__(self, other: Any) -> "Vec":
        return self * other

    def __truediv__(self, other: Any) -> "Vec":
        other = _operand(other)
        return Vec(self.x / other.x, self.y / other.y, self.z / other.z)

    def dot(self, other: Any) -> float:
        return sum(self * other)

    def cross(self, other: Any) -> "Vec":
        x, y, z = Vec(other)
        return Vec(self.y * z - self.z * y, self.z * x - self.x * z, self.x * y - self.y * x)

    def length(self) -> float:
        return math.sqrt(self.dot(self))

    def unit(self) -> "Vec":
        return self / (self.length() or 1)

    def lerp(self, other: Any, share: float) -> "Vec":
        return self + (Vec(other) - self) * share


def _operand(value: Any) -> Vec:
    if isinstance(value, Vec):
        return value
    return Vec(value) if isinstance(value, (tuple, list)) else Vec(value, value, value)


class Handle:
    """Stands for a thing, a material or placements, which stay outside the sandbox."""

    def __init__(self, number: int, label: str) -> None:
        self.number, self.label = number, label

    def __repr__(self) -> str:
        return f"<{self.label} {self.number}>"


class Block:
    """A section, a prototype or a frame. Only the `with` statement opens it."""

    def __init__(self, site: int, args: Any, kwargs: Any) -> None:
        self.call = site, args, kwargs
        self.outer_randomness: Any = None

    def __enter__(self) -> Handle:
        handle, seed = _ask(*self.call)
        if seed:
            self.outer_randomness = random.getstate()
            random.seed(seed)
            _surfaces.clear()
        return handle

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        if self.outer_randomness:
            random.setstate(self.outer_randomness)
        _ask(None, (), {})


def connect(host: Any, most_turns: int, most_calls: int) -> None:
    _link.update({"host": host, "calls": 0, "most turns": most_turns, "most calls": most_calls})
    random.seed(0)


def in_for(outermost: int, line: int, longest: Any, items: Any) -> Any:
    _link["loop"] = outermost
    if longest and isinstance(items, range) and len(items) > longest:
        _link["host"]("long range", line, None)
    return items


def in_while(line: int, test: Any) -> bool:
    _link["loop"] = line
    if not test:
        leave_while(line)
        return False
    turns, earlier_calls = _whiles.get(line, (0, _link["calls"]))
    _whiles[line] = turns + 1, earlier_calls
    if turns > _link["most turns"]:
        _link["host"]("many turns", line, None)
    if _link["calls"] - earlier_calls > _link["most calls"]:
        _link["host"]("many calls", line, None)
    return True


def leave_while(line: int) -> None:
    _whiles.pop(line, None)


def last_loop() -> Any:
    return _link.get("loop")


def function_at(site: int) -> Any:
    return lambda *args, **kwargs: _ask(site, args, kwargs)


def surface_at(site: int) -> Any:
    def surface(*args: Any, **kwargs: Any) -> Handle:
        key = repr((site, args, kwargs))
        if key not in _surfaces:
            _surfaces[key] = _ask(site, args, kwargs)
        return _surfaces[key]

    return surface


def block_at(site: int) -> Any:
    return lambda *args, **kwargs: Block(site, args, kwargs)


def _ask(site: int | None, args: Any, kwargs: Any) -> Any:
    _link["calls"] += 1
    return _received(_link["host"](site, args, kwargs))


def _received(value: Any) -> Any:
    """A tuple is a point, and a dict a handle. One that is already known takes the new attributes."""
    if isinstance(value, tuple):
        return Vec(*value)
    if isinstance(value, list):
        return [_received(item) for item in value]
    if not isinstance(value, dict):
        return value
    handle = _handles.setdefault(value["number"], Handle(value["number"], value["label"]))
    for name, item in value.items():
        setattr(handle, name, _received(item))
    return handle
