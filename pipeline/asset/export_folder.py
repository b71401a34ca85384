"""An export folder's manifest, which tells the files that Design Loop wrote from the user's work."""

import itertools
import shutil
from pathlib import Path

from ...schemas.assembly import Manifest
from ...schemas.base import remove_file, write_atomic
from ..report.integrity import MANIFEST, hashes, read_manifest
from .worker_messages import Published

BACKUP = "earlier_export"


def write_manifest(staged: Path) -> None:
    names = sorted(path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file())
    Manifest(files=hashes(staged, names)).write(staged / MANIFEST)


def publish(staged: Path, out: Path, *, approved: bool) -> Published:
    """Replace the export in the user's folder, and leave any other file there alone.

    If that would destroy the user's work, nothing is written until they approve, and then a copy is kept.
    """
    new, old = Manifest.read(staged / MANIFEST), read_manifest(out)
    known = [*old.files.items(), *old.replacing.items()] if old else []
    # A Blender without USD writes no robot.usda, and an earlier one would describe another asset.
    present = hashes(out, sorted({*new.files, *dict(known), "robot.usda"}))
    # Where the file system ignores case, a renamed part's file is found under both names.
    ours = {(name.casefold(), digest) for name, digest in [*known, *new.files.items()]}
    edited = {name: digest for name, digest in present.items() if (name.casefold(), digest) not in ours}
    # An export without a manifest gives no sign of edits, so it is copied rather than asked about.
    unlisted = old is None and (out / "robot_prim_map.json").is_file()
    if edited and not (approved or unlisted):
        return Published(edited=edited)
    backup = _back_up(out, list(present)) if edited else None

    # Until the last file is written, a crash may leave either version of each.
    Manifest(files=new.files, replacing=present).write(out / MANIFEST)
    for name in present.keys() - new.files.keys():
        remove_file(out / name)
    for name in new.files:
        write_atomic(out / name, (staged / name).read_bytes())
    new.write(out / MANIFEST)
    shutil.rmtree(staged)
    return Published(backup=backup)


def _back_up(out: Path, names: list[str]) -> str:
    """All the export's files are copied, so that an edited model still finds its meshes."""
    folders = (f"{BACKUP}_{number}" for number in itertools.count(1))
    folder = next(name for name in folders if not (out / name).exists())
    for name in names:
        write_atomic(out / folder / name, (out / name).read_bytes(), durable=True)
    return folder
