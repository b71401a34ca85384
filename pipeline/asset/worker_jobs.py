"""What the render worker does for the asset loop."""

import json
import shutil
import time
from functools import lru_cache
from pathlib import Path

from ...schemas import jobs
from ...schemas.assembly import Layout, View
from ...schemas.base import Model, file_hash, inside, write_atomic
from ...schemas.checks import Check, Checks, Digest, write_checks
from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.photo import PhotoFit
from ...schemas.receipts import Receipt
from ..blender import files
from ..blender.asset import reading, selection, views
from ..checks.equivalence import check_rebuild
from ..runtime.storage import images
from ..runtime.storage.folder import DIGEST, START, read_state
from ..runtime.workers.render_jobs import Reporter, WorkerScene
from . import export_folder
from .assembly.build import build_asset
from .assembly.model import Asset
from .checks.exported import check_export
from .checks.gates import asset_digest, asset_spec, check_asset
from .export.options import ExportOptions
from .export.package import THUMBNAIL, export_asset, has_usd, write_assembly
from .parts.corrections import differing
from .photo_fit.solve import fit_photo
from .photo_fit.texture_projection import project_photo
from .run_files import LAYOUT, PHOTO, PHOTO_VIEW, iteration
from .shapes.imported_meshes import ImportedMesh
from .worker_messages import (
    Assembled,
    AssembleJob,
    Exported,
    ExportJob,
    PhotoFitJob,
    PublishJob,
    RecheckJob,
    RunFolderJob,
    SelectionJob,
    SpecJob,
)

PHOTO_VIEW_SIDE = 640
"""Pixels along the longer side of the render through the photo's camera."""
OTHER_VIEWS_SCALE = 0.6
"""The views that are compared with no photo can be smaller."""


def handle(job: RunFolderJob | PublishJob, scene: WorkerScene, _report: Reporter) -> Model:
    if isinstance(job, PublishJob):
        return export_folder.publish(Path(job.source), Path(job.out), approved=job.approved)
    scene.invalidate()
    files.expose_bundled_modules()
    if isinstance(job, SelectionJob):
        return _selection(Path(job.folder), tuple(job.names))[0]
    if isinstance(job, PhotoFitJob):
        return fit_photo(job.parts, Path(job.folder, PHOTO), height=job.height)
    if isinstance(job, SpecJob):
        parts = job.layout.parts
        foreign = [part.name for part in parts.parts] if job.own_meshes else []
        return asset_spec(parts, height=job.height, exact=job.layout.kept, meshes=foreign)
    if isinstance(job, RecheckJob):
        return Checks(checks=_checked(_rebuilt(Path(job.folder), job.number), job.sealed))
    if isinstance(job, AssembleJob):
        return _assemble(job)
    assert isinstance(job, ExportJob)
    return _export(job)


@lru_cache(1)
def _selection(folder: Path, names: tuple[str, ...]) -> tuple[Parts, dict[str, ImportedMesh]]:
    scene = files.open_mirror(folder / START)
    return selection.parts_from_objects(scene.objects[name] for name in names)


@lru_cache(64)
def _glb(path: Path, _changed: int) -> ImportedMesh:
    """`_changed` only tells the cache that the file has changed."""
    return reading.read_glb(path)


def _selected_meshes(folder: Path, layout: Layout) -> dict[str, ImportedMesh]:
    """A part that was renamed in review is still known by its description."""
    originals, own = _selection(folder, tuple(layout.selection))
    names = {part.description: part.name for part in originals.parts}
    sources = {part.name: names.get(part.description, part.name) for part in layout.parts.parts}
    return {name: own[source] for name, source in sources.items() if source in own}


def _meshes(folder: Path, layout: Layout) -> tuple[dict[str, ImportedMesh], list[str]]:
    """The parts' meshes, and a sentence for each generated one that cannot be used."""
    meshes, warnings = _selected_meshes(folder, layout) if layout.selection else {}, []
    for name, relative in layout.meshes.items():
        try:
            path = inside(folder, relative)
            meshes[name] = _glb(path, path.stat().st_mtime_ns)
        except InputError as error:
            if read_state(folder).meshes != "fal":
                raise
            warnings.append(f'"{name}" has a procedural shape instead of its mesh. {error}')
    return meshes, warnings


def _assemble(job: AssembleJob) -> Assembled:
    folder, layout, started = Path(job.folder), job.layout, time.monotonic()
    meshes, warnings = _meshes(folder, layout)
    bounds = {
        name: dict(zip(("min", "max"), mesh.bounds.tolist(), strict=True)) for name, mesh in meshes.items()
    }
    write_atomic(folder / "component_dims.json", json.dumps(bounds, indent=1).encode())
    asset, checks, findings = _fitted(job, meshes)
    asset, made = _textured(asset, layout, folder), iteration(folder, job.number)
    write_assembly(asset, made)
    layout.write(made / LAYOUT)
    asset_digest(asset).write(made / DIGEST)
    camera, side = layout.camera, _view_side(folder)
    if camera:
        scale = side / max(camera.width, camera.height)
        size = {"width": max(round(camera.width * scale), 4), "height": max(round(camera.height * scale), 4)}
        camera = camera.model_copy(update={"name": "photo", **size})
    shown = views.review(asset, made, camera, size=int(side * OTHER_VIEWS_SCALE))[
        "photo" if camera else "isometric"
    ]
    with images.opened(shown) as image:
        size = {"width": image.width, "height": image.height}
    path, seconds = shown.relative_to(folder).as_posix(), round(time.monotonic() - started, 2)
    receipt = Receipt(path=path, sha256=file_hash(shown), source="render", seconds=seconds, **size)
    return Assembled(checks=checks, receipt=receipt, notes=findings + asset.notes, warnings=warnings)


def _view_side(folder: Path) -> int:
    """A view that is far sharper than the photo shows nothing more to compare."""
    if not (folder / PHOTO).exists():
        return PHOTO_VIEW_SIDE
    with images.opened(folder / PHOTO) as photo:
        return min(PHOTO_VIEW_SIDE, 2 * max(photo.size))


def _fitted(job: AssembleJob, meshes: dict[str, ImportedMesh]) -> tuple[Asset, list[Check], list[str]]:
    """Fit the job's layout to the photo, unless that breaks a mechanism which worked."""
    layout, photo = job.layout, Path(job.folder, PHOTO)
    if not photo.exists():
        asset = build_asset(layout.parts, meshes)
        return asset, _checked(asset, job.sealed), []
    given, reviewed = layout.parts, Path(job.folder, PHOTO_VIEW)
    everything = [part.name for part in given.parts]
    known = layout.camera or (View.read(reviewed) if reviewed.exists() else None)
    tries: list[tuple[int, Asset, list[Check], PhotoFit]] = []
    # The user's own models are exact already.
    for keep in [everything] if layout.selection else [job.unfitted, everything]:
        # A second try differs too little from the first to search again.
        fit = fit_photo(given, photo, height=job.height, keep=keep, known=known, sure=bool(tries))
        asset = build_asset(fit.parts, meshes)
        checks = _checked(asset, job.sealed)
        failures = sum(check.blocks for check in checks)
        tries.append((failures, asset, checks, fit))
        if not failures or not differing(given, fit.parts):
            break
        known = fit.view or known
    _, asset, checks, fit = min(tries, key=lambda attempt: attempt[0])
    layout.parts, layout.camera = fit.parts, fit.view or layout.camera
    return asset, checks, fit.findings


def _textured(asset: Asset, layout: Layout, folder: Path) -> Asset:
    return project_photo(asset, layout.camera, folder / PHOTO) if layout.camera else asset


def _checked(asset: Asset, sealed: jobs.SealedSpec) -> list[Check]:
    return check_asset(asset, sealed.spec, ruled=sealed.ruled)


def _rebuilt(folder: Path, number: int) -> Asset:
    """A round's asset, built again from its files."""
    layout = Layout.read(iteration(folder, number) / LAYOUT)
    return _textured(build_asset(layout.parts, _meshes(folder, layout)[0]), layout, folder)


def _export(job: ExportJob) -> Exported:
    folder, out = Path(job.folder), Path(job.out)
    asset, reviewed = _rebuilt(folder, job.number), Digest.read(iteration(folder, job.number) / DIGEST)
    checks = _checked(asset, job.sealed) + check_rebuild(reviewed, asset_digest(asset))

    def write(known: list[Check]) -> list[str]:
        shutil.rmtree(out, ignore_errors=True)
        failed = tuple(f"{check.check}: {check.subject}" for check in known if check.blocks)
        return export_asset(asset, out, ExportOptions(base=job.base, failed_checks=failed))

    notes = write(checks)
    checks += (reopened := check_export(asset, out))
    if any(check.blocks for check in reopened):
        write(checks)  # So that the files say this too.
    views.render_thumbnail(asset, out / THUMBNAIL)
    write_checks(checks, out)
    export_folder.write_manifest(out)
    sound = not any(check.blocks and (has_usd() or check.subject != "robot.usda") for check in checks)
    return Exported(sound=sound, checks=checks, notes=notes)
