"""The items of a batch: which there are, and what each one's result depends on."""

import hashlib
import json
import re
from collections.abc import Callable
from pathlib import Path

from ...schemas.base import file_hash
from ...schemas.batch import FILES, BatchItem, BatchSettings
from ...schemas.errors import InputError
from . import table

MAX_ITEMS = 10_000
# Formats that cannot be read are listed too, so that such a photo is named and not passed over.
PHOTOS = re.compile(
    r"(?i)[^.].*\.(png|jpe?g|jfif|webp|tiff?|bmp|gif|avif|tga|psd|jp2|j2k|jxl|hei[cf]|exr|hdr"
    r"|dng|cr[23]|nef|arw|raf|orf|rw2)"
)


def found_in(source: Path, note: Callable[[str], None]) -> list[BatchItem]:
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    items = _photos(source) if source.is_dir() else table.read(source, note)
    if not items:
        where = "photos (folders inside it are not searched)" if source.is_dir() else "rows below its header"
        raise InputError(f"{source} has no {where}.")
    if len(items) > MAX_ITEMS:
        raise InputError(f"{source.name} has {len(items)} items, and the limit is {MAX_ITEMS}.")
    return items


def _photos(folder: Path) -> list[BatchItem]:
    items = []
    for photo in sorted(folder.iterdir()):
        if not PHOTOS.fullmatch(photo.name) or photo.is_dir():
            continue
        if photo.name != (legible := photo.name.encode(errors="replace").decode()):
            items.append(
                BatchItem(title=legible, problem=f"The name of {legible} has an unknown encoding: rename it.")
            )
        else:
            beside = (photo.with_suffix(suffix) for suffix in (".parts.json", ".json"))
            items.append(
                BatchItem(photo=str(photo), parts=next((str(p) for p in beside if p.is_file()), None))
            )
    return items


def completed(
    items: list[BatchItem], settings: BatchSettings, note: Callable[[str], None]
) -> list[BatchItem]:
    """With the batch's defaults and their digests, and without rows that repeat an earlier one."""
    distinct: dict[str, BatchItem] = {}
    for item in items:
        if item.command == "asset" and (item.photo or item.template) and not item.parts:
            item.template = item.template or settings.template
            item.height = item.height or settings.height
        first = distinct.setdefault(item.model_dump_json(exclude={"row"}), item)
        if first is not item:
            note(f"Row {item.row} repeats row {first.row}, and is left out.")
    for item in distinct.values():
        try:
            item.digest = "" if item.problem else _digest(item, settings)
        except InputError as error:
            item.problem = str(error)
    return [*distinct.values()]


def _digest(item: BatchItem, settings: BatchSettings) -> str:
    """It goes by the files' contents, so a catalogue that has been moved is not redone."""
    about_an_asset = item.photo or item.parts or item.template or item.height
    if item.command == "match" and (about_an_asset or not item.target):
        raise InputError("A scene needs a target, and goes with no photo, parts, template or height.")
    if item.command == "asset" and not (item.photo or item.parts or item.template):
        raise InputError("It names no photo, parts, template or target.")
    if item.parts and item.template:
        raise InputError("Give a parts file or a template, not both.")
    hashes = []
    for name in FILES:
        path = getattr(item, name) and Path(getattr(item, name))
        try:
            if path and not path.is_file():
                raise InputError(f"The {name} file {path} does not exist.")
            hashes.append(path and file_hash(path))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    template = re.sub(r"[\W_]", "", (item.template or "").casefold())
    pro = item.command == "match" and settings.tier == "pro"
    inputs = [hashes, template, item.height, settings.meshes == "fal", pro]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:16]
