"""Layer 2: measuring what a spec asserts."""

import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

import numpy as np

from ...schemas.checks import Check
from ...schemas.spec import SIZES, Assertion, Spec
from ..geometry.boxes import aabb, extent
from ..geometry.distances import far_from_surface, has_neighbour
from .distortion import uv_distortion
from .mesh import CheckedObject, whole_sections
from .results import SPEC, result

_DEFAULT_NAME = re.compile(
    r"(cube|plane|circle|sphere|icosphere|cylinder|cone|torus|grid|mesh|object|empty|text)([._ ]?\d+)?",
    re.IGNORECASE,
)
_OWN_MEASURES = ("triangles", "unique_triangles", "default_names", "uv_distortion")
_UNIT_FACTORS = {1000: "millimetres", 100: "centimetres", 1 / 0.0254: "inches"}


def check_spec(
    spec: Spec,
    items: list[CheckedObject],
    *,
    ruled: Collection[str] = (),
    gated: Collection[str] | None = None,
) -> list[Check]:
    """A doubtful threshold is a question, unless it is in `ruled`.

    Over the whole, only the gated items count against a budget or for their names.
    """
    doubts, checks = spec.doubts(), []
    for assertion in spec.assertions:
        own = assertion.of is None and assertion.measure in _OWN_MEASURES
        among = [item for item in items if not own or gated is None or item.name in gated]
        found = list(_measured(assertion, among))
        if not found and own and not any(item.solid for item in among) and assertion.name not in doubts:
            continue
        low, high = assertion.range
        subject, value = max(found, key=lambda row: max(low - row[1], row[1] - high), default=(None, 0.0))
        fault, doubt = None, doubts.get(assertion.name)
        if not found:
            what = f'named "{assertion.of}"' if assertion.of else "at all"
            fault = f'The spec\'s "{assertion.name}" cannot be measured: there is no mesh {what}.'
        elif not low - 1e-6 * abs(low) <= value <= high + 1e-6 * max(abs(high), 1):
            fault, doubt = _fault(assertion, subject, value, among), doubt or _unit_mistake(assertion, value)
        if assertion.name in ruled:
            doubt = None
        if doubt:
            fault = f'Is the spec\'s "{assertion.name}" right? {doubt} {fault or ""}'.strip()
        subject = subject or assertion.of or "everything"
        checks.append(
            result(SPEC, assertion.name, subject, value, fault, effect="question" if doubt else "gate")
        )
    return checks


def _measured(assertion: Assertion, items: list[CheckedObject]) -> Iterator[tuple[str | None, float]]:
    """A value for each item that it names, or one for all."""
    pattern = (assertion.of or "*").replace("[", "[[]")
    named = [item for item in items if item.name == assertion.of]
    named = named or [item for item in items if fnmatchcase(item.name, pattern)]
    named = [item for item in named if assertion.joint_type in (None, item.joint_type)]
    if assertion.measure == "count":
        # An asset's parts may each have several meshes, and a scene's empties are not things.
        parts = [item for item in named if item.joint_type]
        yield None, len(parts or [item for item in named if assertion.of or item.shown])
    elif assertion.measure == "default_names":
        unnamed = _unnamed(named)
        if named:
            yield unnamed[0] if unnamed else None, len(unnamed)
    elif assertion.of is None:
        yield from _value(assertion, None, named)
    else:
        children: dict[str | None, list[CheckedObject]] = {}
        for item in items:
            children.setdefault(item.parent, []).append(item)
        for item in named:
            family = [item]
            for member in family:
                family += children.get(member.name, [])
            yield from _value(assertion, item.name, family)


def _unnamed(items: list[CheckedObject]) -> list[str]:
    return [item.name for item in items if _DEFAULT_NAME.fullmatch(item.name)]


def _value(
    assertion: Assertion, name: str | None, items: list[CheckedObject]
) -> Iterator[tuple[str | None, float]]:
    measure, box = assertion.measure, items[0].size if name else None
    if not (items := [item for item in items if item.solid]):
        return
    if measure in SIZES:
        yield name, (box or extent(aabb([item.bounds for item in items])))[SIZES.index(measure)]
    elif measure == "triangles":
        yield name, sum(item.triangles for item in items)
    elif measure == "unique_triangles":
        yield name, _unique_triangles(items)
    elif measure == "uv_distortion":
        rows = [uv_distortion(mesh, transform) for item in items for mesh, transform in item.solid]
        yield (
            name,
            sum(areas[bad].sum() for areas, bad in rows) / (sum(areas.sum() for areas, _ in rows) or 1),
        )
    else:
        points, axis = np.vstack([item.points() for item in items]), "xyz".index(measure[-1])
        bounds, mirrored = aabb(points), points.copy()
        mirrored[:, axis] = bounds[:, axis].sum() - points[:, axis]
        tolerance = float(np.clip(assertion.range[1], 1e-6, 0.01 * extent(bounds).max() + 1e-6))
        unmatched = mirrored[~has_neighbour(mirrored, points, tolerance)]
        yield name, far_from_surface(unmatched, np.vstack([item.corners() for item in items]), tolerance)[1]


def _unique_triangles(items: list[CheckedObject]) -> int:
    return sum(len(mesh.triangle_faces) for mesh in {mesh for item in items for mesh, _ in item.shown})


def _fault(assertion: Assertion, subject: str | None, value: float, items: list[CheckedObject]) -> str:
    measure, amount = assertion.measure, assertion.amount(value)
    it = f'"{subject}"' if subject else "The whole"
    if measure == "count":
        which = f' named "{assertion.of}"' if assertion.of else ""
        if assertion.joint_type:
            which += f" with a {assertion.joint_type} joint"
        found = f"The number of objects or parts{which} is {amount}"
    elif measure == "default_names":
        found = f"The number of default names, such as {it}, is {amount}. Name each for what it is"
    elif measure in SIZES:
        found = f"{it} is {amount} {('wide (X)', 'deep (Y)', 'high (Z)')[SIZES.index(measure)]}"
    elif measure == "triangles":
        found = f"{it} has {amount} triangles"
        if not subject:
            heaviest = max(whole_sections(items), key=lambda item: item.triangles)
            found += f', {heaviest.triangles:,} of them in "{heaviest.name}"'
    elif measure == "unique_triangles":
        found = f"{it} has {amount} triangles, with each shared mesh counted once"
        if not subject:
            heaviest = max(whole_sections(items), key=lambda item: _unique_triangles([item]))
            found += f', {_unique_triangles([heaviest]):,} of them in "{heaviest.name}"'
    elif measure == "uv_distortion":
        found = f"{it} has stretched or missing UVs on {amount} of its area"
    else:
        found = f"{it} differs from its mirror image along {measure[-1].upper()} by {amount}"
    return f'{found}; the spec\'s "{assertion.name}" asks for {assertion.wanted}.'


def _unit_mistake(assertion: Assertion, value: float) -> str | None:
    """A size that misses by just the factor between two units."""
    low, high = assertion.range
    if assertion.measure not in SIZES or not 0 < low <= high < np.inf or value <= 0:
        return None
    for factor, unit in _UNIT_FACTORS.items():
        if any(0.9 * low <= guess <= 1.1 * high for guess in (value * factor, value / factor)):
            return f"It is off by a factor of about {factor:.4g}, as between metres and {unit}."
    return None
