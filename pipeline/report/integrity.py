"""Whether a result on disk, an export or a .blend, is still what its run wrote."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from ...schemas.assembly import Manifest
from ...schemas.base import file_hash, full_path
from ...schemas.errors import InputError
from ...schemas.state import Output

MANIFEST = "export_manifest.json"
EXPORTED = ("robot.*", "meshes/*", "textures/*")
"""What a fingerprint covers of a folder that has no manifest."""


def read_manifest(out: Path) -> Manifest | None:
    """None if there is no readable one: nothing in the folder is then known to be ours."""
    try:
        return Manifest.read(out / MANIFEST)
    except InputError:
        return None


def hashes(out: Path, names: list[str]) -> dict[str, str]:
    """Of those of the files that exist."""
    return {name: file_hash(out / name) for name in names if (out / name).is_file()}


def fingerprint(out: Path) -> str | None:
    """Short hashes of what is at an output, joined by dashes. None if nothing is there.

    With a manifest, this says which export it is; edits to its files are found when it is replaced.
    """
    if manifest := read_manifest(out):
        return hashlib.sha256(repr(manifest.files).encode()).hexdigest()[:10]
    files = [out] if out.is_file() else sorted(path for pattern in EXPORTED for path in out.glob(pattern))
    return "-".join(file_hash(path)[:10] for path in files if path.is_file()) or None


@dataclass(frozen=True)
class OutputChanges:
    """How a result differs from what its run wrote. Files are named from the result's own folder."""

    missing: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    replaced: bool = False
    """Whether another run has exported to the same folder since."""


def output_changes(folder: Path, output: Output) -> OutputChanges:
    """Of the result that a run has written. Without a manifest, the result is named as a whole."""
    out = full_path(folder / output.path)
    found = fingerprint(out)
    if manifest := read_manifest(out):
        present = hashes(out, list(manifest.files))
        return OutputChanges(
            missing=[name for name in manifest.files if name not in present],
            edited=[name for name, digest in present.items() if digest != manifest.files[name]],
            replaced=found not in (output.fingerprint, output.pending),
        )
    if found and not is_known(found, output):
        return OutputChanges(edited=[out.name])
    # Such a fingerprint lists one hash for each file.
    all_there = found and found.count("-") >= (output.fingerprint or "").count("-")
    return OutputChanges() if all_there else OutputChanges(missing=[out.name])


def is_known(found: str, output: Output) -> bool:
    """Whether every hash in a fingerprint is of something that the run has recorded at its output."""
    return set(found.split("-")) <= set(f"{output.fingerprint}-{output.pending}".split("-"))
