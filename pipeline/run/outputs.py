"""Where a result is written, without destroying anything that the user did not agree to."""

import contextlib
import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from ...schemas.base import file_hash
from ...schemas.errors import InputError
from ...schemas.state import Output, State
from . import exports
from .folder import START, is_a_copy, project_of

EXPORTED = ("robot.*", "meshes/*", "textures/*")
"""What a fingerprint covers of a folder that has no manifest."""


def check_blend(out: Path, source: Path | None) -> None:
    if out.suffix.lower() != ".blend" or out.is_dir():
        raise InputError(f"The result needs the name of a .blend file, which {out} is not.")
    if source and source.exists() and out.exists() and out.samefile(source):
        raise InputError(f"Design Loop never saves over your scene: choose another name than {out.name}.")
    check_folder(out.parent)


def check_folder(out: Path) -> None:
    nearest = next(path for path in (out.resolve(), *out.resolve().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {out}: {nearest} is not a writable folder.")


def _fingerprint(out: Path) -> str | None:
    """With a manifest, this says which export it is; edits to its files are found when it is replaced."""
    if manifest := exports.read_manifest(out):
        return hashlib.sha256(repr(manifest.files).encode()).hexdigest()[:10]
    files = [out] if out.is_file() else sorted(path for pattern in EXPORTED for path in out.glob(pattern))
    return "-".join(file_hash(path)[:10] for path in files if path.is_file()) or None


def relative(folder: Path, file: Path) -> str:
    path = str(file.resolve())
    with contextlib.suppress(ValueError):  # There is no relative path to another drive.
        path = os.path.relpath(path, folder)
    return Path(path).as_posix()


def record(folder: Path, out: Path) -> Output:
    return Output(path=relative(folder, out), fingerprint=_fingerprint(out))


def expect(state: State, staged: Path) -> None:
    """Note what is about to be written, so that after a crash it is not taken for the user's work."""
    assert state.output
    state.output.pending = _fingerprint(staged)


@dataclass(frozen=True)
class Condition:
    """How a result differs from what its run wrote. Files are named from the result's own folder."""

    missing: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    replaced: bool = False
    """Whether another run has exported to the same folder since."""


def condition(folder: Path, output: Output) -> Condition:
    """Of the result that a run has written. Without a manifest, the result is named as a whole."""
    out = (folder / output.path).resolve()
    found = _fingerprint(out)
    if manifest := exports.read_manifest(out):
        present = exports.hashes(out, list(manifest.files))
        return Condition(
            missing=[name for name in manifest.files if name not in present],
            edited=[name for name, digest in present.items() if digest != manifest.files[name]],
            replaced=found not in (output.fingerprint, output.pending),
        )
    if found and not _is_known(found, output):
        return Condition(edited=[out.name])
    # Such a fingerprint lists one hash for each file.
    all_there = found and found.count("-") >= (output.fingerprint or "").count("-")
    return Condition() if all_there else Condition(missing=[out.name])


def _is_known(fingerprint: str, output: Output) -> bool:
    return set(fingerprint.split("-")) <= set(f"{output.fingerprint}-{output.pending}".split("-"))


def for_resuming(folder: Path, state: State, given: Path | None, *, standing: Path | None = None) -> Path:
    """The place that the user names now; else a standing setting's or the earlier one, if that is safe."""
    earlier = state.output or Output(path="result.blend" if state.job == "match" else "export")
    out = given or (standing or folder / earlier.path).resolve()
    if state.job == "match":
        for source in (state.scene_file, START):
            check_blend(out, folder / source if source else None)
    else:
        check_folder(out)
    if given:
        return out
    if not standing and is_a_copy(folder, state) and not out.is_relative_to(project_of(folder)):
        raise InputError(f"This run was copied here, and would write to {out}: choose where with --out.")
    if (found := _fingerprint(out)) and not _is_known(found, earlier):
        raise InputError(
            f"{out} has changed since the run wrote it: move it away, or name another output (--out)."
        )
    return out
