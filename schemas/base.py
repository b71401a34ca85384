"""The base of all models, and how they are read from and written to files."""

import ctypes
import errno
import hashlib
import json
import os
import stat
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from .errors import CommandError, InputError

T = TypeVar("T")

MAX_FILE_BYTES = 64 * 2**20
JUNCTION_TAG = 0xA0000003
"""IO_REPARSE_TAG_MOUNT_POINT, which `stat` names on Windows only."""
ROOMY_FOLDER_LENGTH, LONGEST_FOLDER_LENGTH = 180, 235
"""Characters that leave room within Windows's 259 for any file of an export, and for its USD layers."""
BUSY_FILE_SECONDS = 5
"""How long a file that another program has open is waited for."""
BUSY_FILE_POLL_SECONDS = 0.01
MAX_LISTED_PROBLEMS = 8
"""In the message about one invalid file or reply."""

# Lists, not tuples or open dicts: services that enforce a reply schema reject those.
Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Vec2 = Annotated[list[Number], Field(min_length=2, max_length=2)]
Vec3 = Annotated[list[Number], Field(min_length=3, max_length=3)]
Color = Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(min_length=3, max_length=3)]
Pixels = Annotated[int, Field(ge=4, le=8192)]
Name = Annotated[str, Field(min_length=1, max_length=255)]


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        populate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _null_means_default(cls, data: Any) -> Any:
        # Under a strict reply schema a model must write every field, and writes null for "not given".
        if isinstance(data, dict) and None in data.values():
            fields = cls.model_fields
            return {
                k: v for k, v in data.items() if v is not None or k not in fields or fields[k].is_required()
            }
        return data

    @classmethod
    def parse(cls, data: Any, *, source: str) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(f"{source}: {explain(error)}.") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(read_json(path), source=str(path))

    def write(self, path: Path, *, durable: bool = False) -> None:
        write_atomic(path, self.model_dump_json(indent=1, exclude_none=True).encode(), durable=durable)


def explain(error: ValidationError) -> str:
    """Name each wrong field and what is wrong with it."""
    problems = []
    for problem in error.errors(include_url=False, include_input=False)[:MAX_LISTED_PROBLEMS]:
        field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        problems.append(f"{field.lstrip('.')}: {message}" if field else message)
    return "; ".join(problems)


def read_json(path: Path) -> Any:
    try:
        if _when_free(path.stat).st_size > MAX_FILE_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB.")
        return json.loads(_when_free(path.read_bytes))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def write_atomic(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Readers see the old file or the new one, never half of either. A durable one outlasts a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        replace_file(partial, path)
    finally:
        remove_file(partial)


def replace_file(source: Path, target: Path) -> None:
    _when_free(lambda: source.replace(target))


def remove_file(path: Path) -> None:
    """If it is there."""
    _when_free(lambda: path.unlink(missing_ok=True))


def _when_free(action: Callable[[], T]) -> T:
    """Windows will not replace or delete a file while a reader, a virus scanner or a backup has it open."""
    deadline = time.monotonic() + BUSY_FILE_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if os.name != "nt" or time.monotonic() > deadline:
                raise
            time.sleep(BUSY_FILE_POLL_SECONDS)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def full_path(path: Path) -> Path:
    """Absolute, and without `..`.

    On Windows, resolving would trade the user's drive letter for a network address, in which no batch file
    can start, or for the long path that the letter was meant to shorten.
    """
    return Path(os.path.abspath(path)) if os.name == "nt" else path.resolve()  # noqa: PTH100


def short_folder(folder: Path) -> Path:
    """By its 8.3 names if it is long, for what keeps Windows's limit even where long paths are enabled."""
    if sys.platform == "win32" and len(str(folder := full_path(folder))) > ROOMY_FOLDER_LENGTH:
        short = ctypes.create_unicode_buffer(LONGEST_FOLDER_LENGTH + 1)
        if not 0 < ctypes.windll.kernel32.GetShortPathNameW(str(folder), short, len(short)) < len(short):
            raise OSError(errno.ENAMETOOLONG, "its path is too long; move it to a shorter one", str(folder))
        return Path(short.value)
    return folder


def is_link(path: Path) -> bool:
    """A symbolic link, or one of Windows's junctions."""
    try:
        status = path.lstat()
    except OSError:
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == JUNCTION_TAG


def inside(folder: Path, relative: str) -> Path:
    """A path that a model or a stored file names, if it stays within the folder."""
    root, path = full_path(folder), full_path(folder / relative.replace("\0", ""))
    if root not in path.parents or any(map(is_link, [path, *path.parents[: path.parents.index(root)]])):
        raise CommandError("bad_path", f'"{relative}" is outside the run folder.')
    return path
