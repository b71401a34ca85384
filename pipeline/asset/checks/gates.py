"""An asset's spec, and its checks."""

from collections.abc import Collection

import numpy as np

from ....schemas.checks import Check, Digest
from ....schemas.parts import Parts
from ....schemas.spec import SIZES, Assertion, Spec
from ...checks.assertions import check_spec
from ...checks.equivalence import digest
from ...checks.mesh import CheckedObject, MeshArrays
from ...checks.results import folded, gating
from ...checks.validity import check_meshes
from ...geometry.boxes import extent
from ..assembly.model import Asset
from ..mechanics.settle import settle_boxes
from ..parts.extents import rest_bounds
from ..parts.recipes import with_shapes
from ..shapes.meshing import joined
from .joints import check_joints

TRIANGLES = 200_000
TRIANGLES_A_MESH = 1_000_000
SIZE_GUESS_FACTOR = 2  # by which a fit or a critic may correct a size that was guessed from a photo


def asset_spec(
    parts: Parts, *, height: float | None = None, exact: Collection[str] = (), meshes: Collection[str] = ()
) -> Spec:
    """`exact` names the parts whose numbers the user typed, and `meshes` those with a mesh of their own."""
    settled = settle_boxes(with_shapes(parts))[0]
    found = [Assertion(name="part count", measure="count", equals=len(parts.parts))]
    found.append(
        Assertion(name="triangle budget", measure="triangles", max=TRIANGLES + TRIANGLES_A_MESH * len(meshes))
    )
    found += _overall(parts, settled, height)
    for part in parts.parts:
        title, stated = part.name[:200], part.locked or part.name in exact
        # The critic may yet turn a hinge that was only guessed into a slide.
        name, joint = (f"{title}: joint", part.joint_type) if stated else (f"{title}: present", None)
        found.append(Assertion(name=name, measure="count", of=part.name, joint_type=joint, equals=1))
        for axis, measure in enumerate(SIZES if stated else ()):
            # Unless it is locked, a part is still trimmed to clear its neighbours.
            low, high = sorted(one.named(part.name).world_size[axis] for one in (parts, settled))
            slack = 0.001 if part.locked else 0.01 + 0.05 * high
            found.append(_between(f"{title}: {measure}", measure, part.name, low - slack, high + slack))
    return Spec(assertions=found)


def size_assertions(parts: Parts) -> list[Assertion]:
    """Those on the whole's width, depth and height, where no height was given."""
    return _overall(parts, settle_boxes(with_shapes(parts))[0], None)


def _overall(parts: Parts, settled: Parts, height: float | None) -> list[Assertion]:
    found = []
    for axis, measure in enumerate(SIZES):
        given, seated = (extent(rest_bounds(one))[axis] for one in (parts, settled))
        if height and measure == "height" and not parts.root.locked:
            # Seating a lid on its body may change the height a little.
            low, high = sorted([height, height * float(np.clip(seated / given, 0.9, 1.1))])
            found.append(_between(measure, measure, None, 0.98 * low - 0.002, 1.02 * high + 0.002))
        else:
            low, high = sorted([given, seated])
            found.append(_between(measure, measure, None, low / SIZE_GUESS_FACTOR, high * SIZE_GUESS_FACTOR))
    return found


def _between(name: str, measure: str, of: str | None, low: float, high: float) -> Assertion:
    limits = {"min": round(max(low, 0), 4), "max": round(high, 4)}
    return Assertion.model_validate({"name": name, "measure": measure, "of": of} | limits)


def check_asset(asset: Asset, spec: Spec | None = None, *, ruled: Collection[str] = ()) -> list[Check]:
    """Faults in a bought mesh or the user's own are only listed: nothing in the loop could mend them."""
    items = _items(asset)
    drawn = [name for name, link in asset.links.items() if link.import_transform is None]
    checks = folded(
        gating(check_meshes({item.name: item.shown[0][0] for item in items if item.shown}), drawn)
    )
    if spec:
        # Sizes are those of the parts' boxes, which leave handles out.
        for item in items:
            item.bounds = rest_bounds(asset.parts)
        checks += check_spec(spec, items, ruled=ruled)
    return checks + check_joints(asset)


def asset_digest(asset: Asset) -> Digest:
    return digest(_items(asset))


def _items(asset: Asset) -> list[CheckedObject]:
    items = []
    for name, link in asset.links.items():
        items.append(CheckedObject(name, joint_type=link.part.joint_type, size=link.part.world_size))
        if link.visuals:
            whole = joined(link.visuals)
            mesh = MeshArrays.of_triangles(whole.points, whole.triangles, whole.uvs)
            mesh.split = True  # Between materials.
            items[-1].shown.append((mesh, np.eye(4)))
    return items
