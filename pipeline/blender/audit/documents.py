"""Checking a file. It replaces the open scene, so it is for a worker or the command line."""

import json
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....schemas.base import full_path
from ....schemas.checks import Check
from ....schemas.errors import InputError
from ....schemas.parts import Part
from ....schemas.spec import Spec
from ...asset.export.package import has_usd
from ...checks.assertions import check_spec
from ...checks.equivalence import check_reference
from ...checks.results import VALIDITY, result
from .. import files
from ..glb import check_glb
from .renders import check_view
from .scenes import check_scene, items_of

USD = (".usd", ".usda", ".usdc", ".usdz")
CHECKED = (".blend", ".glb", *USD)
_IMPORTERS = {".obj": "obj_import", ".stl": "stl_import", ".ply": "ply_import"} | dict.fromkeys(
    USD, "usd_import"
)


def check_file(
    path: Path,
    spec: Spec | None = None,
    reference: Path | None = None,
    *,
    mirror: bool = False,
    stage: Callable[[str], None] = lambda _: None,
) -> list[Check]:
    """With `mirror`, the file is a copy from `files.save_mirror`."""
    suffix, wanted = _kind(path, CHECKED), None
    if reference:
        _kind(reference, (".blend", ".glb", *_IMPORTERS))
        if not (wanted := [item for item in items_of(_opened(reference)) if item.solid]):
            raise InputError(f"{reference.name} holds no mesh to compare with.")
    checks, parts, shapes = _glb_numbers(path) if suffix == ".glb" else [], {}, set()
    if suffix in USD:
        from ...asset.checks.usd_file import UsdFile

        stage("Sweeping joints")
        usd = UsdFile(path)
        checks, parts, shapes = usd.check(), usd.parts, usd.shapes
    stage("Checking meshes")
    scene = files.open_mirror(path) if mirror else _opened(path)
    for obj in scene.objects:
        if (
            obj.type == "MESH" and obj.name.partition(".")[0] in shapes
        ):  # The importer leaves their seams open.
            obj.modifiers.new("Weld", "WELD").merge_threshold = 1e-6
    _name_parts(scene, parts)
    found = {check.check for check in checks if not check.passed}
    checks += [c for c in check_scene(scene, split=suffix == ".glb") if not (c.passed and c.check in found)]
    if spec or wanted:
        items, sizes = items_of(scene), {part.name: part.world_size for part in parts.values()}
        for item in items:
            item.size = sizes.get(item.name)
        checks += check_spec(spec, items) if spec else []
        checks += [check_reference(items, wanted, reference.name)] if reference and wanted else []
    if not any(check.layer == VALIDITY or check.blocks for check in checks):
        raise InputError(
            f"{'The scene' if mirror else path.name} shows no mesh, so there is nothing to check."
        )
    if suffix == ".blend":
        stage("Rendering")
        checks += check_view(scene)
    return sorted(checks, key=lambda check: check.layer)


def _name_parts(scene: Any, parts: dict[str, Part]) -> None:
    """As in a rig. Every body may have a "visual_0", so its meshes are named after it."""
    for obj, part in [(scene.objects[name], part) for name, part in parts.items() if name in scene.objects]:
        obj.name, obj["joint_type"] = part.name, part.joint_type
        for child in obj.children:
            if child.name not in parts:
                child.name = f"{part.name}/{child.name.partition('.')[0]}"


def _kind(path: Path, known: tuple[str, ...]) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    suffix = ".blend" if path.suffix.lower().rstrip("0123456789") == ".blend" else path.suffix.lower()
    if suffix not in known:
        raise InputError(f"{path.name} is not one of these kinds of file: {', '.join(known)}.")
    if suffix in USD:
        files.expose_bundled_modules()
        if not has_usd():
            raise InputError(f"Cannot read {path.name}: this Blender was built without USD.")
    return suffix


def _opened(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix.startswith(".blend"):
        return files.open_blend(path)
    scene = files.empty_scene()
    try:
        if suffix == ".glb":
            check_glb(path)
            bpy.ops.import_scene.gltf(filepath=str(path), loglevel=50, disable_bone_shape=True)
        else:
            getattr(bpy.ops.wm, _IMPORTERS[suffix])(filepath=str(full_path(path)))
    except RuntimeError as error:
        raise InputError(
            f"Cannot read {path.name}: {str(error).strip().splitlines()[-1].rstrip('.')}."
        ) from None
    return scene


def _glb_numbers(path: Path) -> list[Check]:
    """Blender's importer would quietly put such vertices at the origin."""
    check_glb(path)
    content = path.read_bytes()
    (length,) = struct.unpack_from("<I", content, 12)
    document, checks = json.loads(content[20 : 20 + length]), []
    try:
        for mesh in document.get("meshes", ()):
            wrong, name = 0, str(mesh.get("name", "mesh"))
            for accessor in (
                document["accessors"][one["attributes"]["POSITION"]] for one in mesh["primitives"]
            ):
                view = document["bufferViews"][accessor["bufferView"]] if "bufferView" in accessor else None
                if (
                    view
                    and accessor["componentType"] == 5126
                    and "uri" not in document["buffers"][view["buffer"]]
                ):
                    start = 28 + length + view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
                    strides = view.get("byteStride", 12), 4
                    points = np.ndarray((accessor["count"], 3), "<f4", content, start, strides)
                    wrong += int((~np.isfinite(points)).any(1).sum())
            fault = f'The mesh "{name}" has {wrong:,} vertices whose coordinates are not numbers.'
            checks += [result(VALIDITY, "finite_vertices", name, wrong, fault)] if wrong else []
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path.name} is damaged: its meshes do not match its data.") from None
    return checks
