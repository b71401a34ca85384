"""Layers 1, 2 and 4 on a scene. For a worker or the command line: it poses rigs, and can take seconds."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ....schemas.checks import Check, Digest
from ....schemas.spec import Spec
from ...checks.assertions import check_spec
from ...checks.equivalence import digest
from ...checks.mesh import CheckedObject, MeshArrays
from ...checks.results import VALIDITY, folded, gating, result
from ...checks.support import check_support
from ...checks.validity import check_meshes
from .. import meshes
from ..keys import FROM_ARRAYS, SECTION
from ..scatters import scatter_of
from ..sections import is_intangible, is_piece, section_of
from .airborne import airborne
from .poses import check_poses
from .reading import SceneMeshes, evaluated
from .textures import check_textures

MOST_LISTED = 1_500_000
"""Triangles. A run does not wait to list the faults of a larger mesh that it does not answer for."""
BLEMISHES = {"manifold_edges", "loose_vertices", "doubled_vertices", "face_area", "self_intersection"}
"""Only warnings in a mesh from an array file. A render hardly shows them, and a program cannot mend them."""
_listed: dict[tuple[str, tuple[int, ...]], list[Check]] = {}
"""The faults of meshes that are not gated, which a run would otherwise seek afresh in every round."""


def check_scene(
    scene: Any,
    spec: Spec | None = None,
    *,
    gated: Collection[str] | None = None,
    ruled: Collection[str] = (),
    split: bool = False,
) -> list[Check]:
    """With `gated`, the faults of other objects than those are only listed. `split` is as in `MeshArrays`."""
    with evaluated(scene) as depsgraph:
        reading = SceneMeshes(scene, depsgraph)
        for mesh in reading.sources:
            mesh.split |= split
        found = [*check_validity(scene, reading, gated), *check_textures(scene, reading)]
        camera = scene.camera and (reading.to_metres @ scene.camera.matrix_world)[:3, 3]
        tangible = [item for item in reading.items if not is_intangible(reading.objects[item.name])]
        found += check_support(tangible, airborne(reading), camera, gated)
        posed = [obj for name, obj in reading.objects.items() if gated is None or name in gated]
        found += [check for obj in posed for check in check_poses(scene, obj, depsgraph)]
    checks = folded(gating(_naming_sections(found, scene), gated))
    checks += check_spec(spec, reading.items, ruled=ruled, gated=gated) if spec else []
    return sorted(checks, key=lambda check: check.layer)


def _naming_sections(checks: list[Check], scene: Any) -> list[Check]:
    """A builder replaces whole sections, so a piece's fault says which."""
    objects, named = {obj.name: obj for obj in scene.objects}, []
    for check in checks:
        if not check.passed and (obj := objects.get(check.subject)) and is_piece(obj):
            root = section_of(obj)
            detail = f'{check.detail} It is in the {root[SECTION]} "{root.name}".'
            named.append(check.model_copy(update={"detail": detail}))
        else:
            named.append(check)
    return named


def items_of(scene: Any) -> list[CheckedObject]:
    with evaluated(scene) as depsgraph:
        return SceneMeshes(scene, depsgraph).items


def scene_digest(scene: Any) -> Digest:
    return digest(items_of(scene))


def check_validity(scene: Any, reading: SceneMeshes, gated: Collection[str] | None = None) -> list[Check]:
    """Meshes are tested as they are shown. A fault that only modifiers bring in is a warning.

    Bevels and Booleans leave slivers that no render shows and that nobody could select.
    """
    owners: dict[str, Any] = {}
    shown: dict[str, MeshArrays] = {}
    for mesh, sources in reading.sources.items():
        obj = next((one for one in sources if gated is None or one.name in gated), sources[0])
        wanted = gated is None or obj.name in gated or len(mesh.triangle_faces) <= MOST_LISTED
        if wanted and obj.type == "MESH" and obj.name not in shown:
            # Copies that are made real would repeat each fault of the one mesh, at great cost.
            realized = (scatter := scatter_of(obj)) and scatter.get("Realize")
            owners[obj.name], shown[obj.name] = obj, meshes.arrays(obj.data) if realized else mesh
    eyes = {
        name: np.array(obj.matrix_world.inverted_safe() @ scene.camera.matrix_world.translation)
        for name, obj in owners.items()
        if scene.camera
    }
    others = {
        name: (name, mesh.fingerprint)
        for name, mesh in shown.items()
        if gated is not None and name not in gated
    }
    for stale in _listed.keys() - set(others.values()):
        del _listed[stale]
    known = [check for faults in _listed.values() for check in faults]
    checks = _check_shown(
        {name: mesh for name, mesh in shown.items() if others.get(name) not in _listed}, owners, eyes
    )
    for check in checks:
        if check.subject in others:
            faults = _listed.setdefault(others[check.subject], [])
            if not check.passed:
                faults.append(check)
    return [*checks, *known, *_check_transforms(reading.items)]


def _check_shown(
    shown: dict[str, MeshArrays], owners: dict[str, Any], eyes: dict[str, np.ndarray]
) -> list[Check]:
    checks = check_meshes(shown, eyes)
    for check in checks:
        if not check.passed and check.check in BLEMISHES and FROM_ARRAYS in owners[check.subject].data:
            check.effect = "warning"
    modified = {check.subject for check in checks if check.blocks and owners[check.subject].modifiers}
    own = check_meshes({name: meshes.arrays(owners[name].data) for name in sorted(modified)}, eyes)
    faults = {(check.check, check.subject): check for check in own if not check.passed}
    for index, check in enumerate(checks):
        if check.blocks and check.subject in modified:
            effect = "gate" if check.check == "finite_vertices" else "warning"
            after = {"effect": effect, "elements": None, "detail": f"After its modifiers, {check.detail}"}
            checks[index] = faults.get((check.check, check.subject)) or check.model_copy(update=after)
    return checks


def _check_transforms(items: list[CheckedObject]) -> list[Check]:
    checks = []
    for item in items:
        if item.shown:
            wrong = not all(np.isfinite(transform).all() for _, transform in item.shown)
            fault = f'The location, rotation or scale of "{item.name}" is not a number. Set it again.'
            checks.append(result(VALIDITY, "finite_transform", item.name, wrong, fault if wrong else None))
    return checks
