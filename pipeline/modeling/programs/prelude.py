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
_rays: dict[str, Any] = {}
"""In the current block: how many pixels were asked for, and after a few, the camera's rays."""
_FEW_PIXELS, _SPAN, _FARTHEST = 4, 1000, 1e5


class Vec:
    def __init__(self, x: Any = 0.0, y: Any = 0.0, z: Any = 0.0) -> None:
        if isinstance(x, _POINTS):
            x, y, z = x if isinstance(x, Vec) or len(x) != 2 else (*x, 0.0)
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
        other = _operand(other)
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __rsub__(self, other: Any) -> "Vec":
        return -self + other

    def __mul__(self, other: Any) -> "Vec":
        if not isinstance(other, _POINTS):
            return Vec(self.x * other, self.y * other, self.z * other)
        other = _operand(other)
        return Vec(self.x * other.x, self.y * other.y, self.z * other.z)

    def __rmul__(self, other: Any) -> "Vec":
        return self * other

    def __truediv__(self, other: Any) -> "Vec":
        other = _operand(other)
        return Vec(self.x / other.x, self.y / other.y, self.z / other.z)

    def dot(self, other: Any) -> float:
        other = _operand(other)
        product: float = self.x * other.x + self.y * other.y + self.z * other.z
        return product

    def cross(self, other: Any) -> "Vec":
        x, y, z = Vec(other)
        return Vec(self.y * z - self.z * y, self.z * x - self.x * z, self.x * y - self.y * x)

    def length(self) -> float:
        return math.sqrt(self.dot(self))

    def unit(self) -> "Vec":
        return self / (self.length() or 1)

    def lerp(self, other: Any, share: float) -> "Vec":
        return self + (Vec(other) - self) * share


_POINTS = (tuple, list, Vec)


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
        _rays.clear()
        if seed:
            self.outer_randomness = random.getstate()
            random.seed(seed)
            _surfaces.clear()
        return handle

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        if self.outer_randomness:
            random.setstate(self.outer_randomness)
        _ask(None, (), {})
        _rays.clear()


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


def pixel_at(site: int, pixels_site: int) -> Any:
    """Meshes are traced from thousands of pixels, so the usual cases are worked out without a call."""

    def pixel(*args: Any, **kwargs: Any) -> Any:
        _rays["asked"] = _rays.get("asked", 0) + 1
        if _rays["asked"] > _FEW_PIXELS and len(args) == 2 and len(kwargs) < 2:
            key = list(kwargs)[0] if kwargs else "z"  # noqa: RUF015
            numbers = (args[0], args[1], kwargs.get(key, 0))
            plain = all(isinstance(number, (int, float)) and abs(number) < _FARTHEST for number in numbers)
            if plain and key in ("x", "y", "z", "depth") and (point := _on_ray(pixels_site, key, *numbers)):
                return point
        return _ask(site, args, kwargs)

    return pixel


def _on_ray(pixels_site: int, key: str, u: float, v: float, value: float) -> Any:
    """None if the ray does not get there. A ray's origin and direction are both linear in its pixel."""
    if "terms" not in _rays:
        corners = ([(0, 0), (_SPAN, 0), (0, _SPAN)],)
        near, far = (_ask(pixels_site, corners, {"depth": depth}) for depth in (1, 2))
        ways = [b - a for a, b in zip(near, far)]  # noqa: B905
        starts = [a - way for a, way in zip(near, ways)]  # noqa: B905
        _rays["terms"] = [
            (a[k], (b[k] - a[k]) / _SPAN, (c[k] - a[k]) / _SPAN)
            for a, b, c in (starts, ways)
            for k in range(3)
        ]
    ray = [first + u * right + v * down for first, right, down in _rays["terms"]]
    depth = value
    if key != "depth":
        axis = "xyz".index(key)
        depth = (value - ray[axis]) / ray[axis + 3] if ray[axis + 3] else 0
    if not 1 / _FARTHEST < depth < _FARTHEST:
        return None
    return Vec(ray[0] + depth * ray[3], ray[1] + depth * ray[4], ray[2] + depth * ray[5])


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
