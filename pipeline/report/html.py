"""Self-contained pages: templates with our style, and a run's files made fit to embed."""

import base64
import hashlib
import io
import os
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from PIL import Image

from ...schemas.base import MAX_FILE_BYTES, inside
from ...schemas.errors import InputError
from . import wording

PAGES = Path(__file__).with_name("pages")
MAX_PIXELS = 8192**2


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, PAGES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": wording.count, "duration": wording.duration, "money": wording.money}
    environment.filters["some"] = wording.some
    return environment


def render(
    template: Path, *, scripts: tuple[str | Path, ...] = (), served: bool = False, **values: Any
) -> bytes:
    """A template that extends `base.html`.

    The page may run only `scripts`, whose paths start from the template's folder, and reach nothing but, if
    it is `served`, its own server.
    """
    script = "\n".join((template.parent / name).read_text(encoding="utf-8") for name in scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    own = "'self'" if served else ""
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; "
        f"script-src 'sha256-{digest}'; img-src data: {own}; connect-src {own}"
    )
    page = _environment(template.parent).get_template(template.name)
    return page.render(values, script=script, policy=policy).encode(errors="replace")


def link(path: str) -> str:
    """To a file, from a page beside which the path is relative. Only one on another drive is absolute."""
    return Path(path).as_uri() if Path(path).is_absolute() else f"./{quote(path, errors='replace')}"


def stored_file(folder: Path, relative: str) -> Path | None:
    """A file that a run names, if it is an ordinary one within the folder. The run may be a stranger's."""
    try:
        path = inside(folder, relative)
        readable = path.is_file() and os.access(path, os.R_OK)
        return path if readable and path.stat().st_size <= MAX_FILE_BYTES else None
    except (InputError, OSError, RuntimeError):  # Python 3.11 raises the last for a loop of links.
        return None


def picture(folder: Path, relative: str) -> Image.Image | None:
    """None if the file is missing, damaged or outside the folder."""
    if not (path := stored_file(folder, relative)):
        return None
    try:
        with Image.open(path, formats=("PNG", "JPEG")) as image:
            return image.convert("RGB") if image.width * image.height <= MAX_PIXELS else None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None


def jpeg(image: Image.Image, quality: int) -> bytes:
    """The pixels alone: Pillow would carry a comment over."""
    encoded = io.BytesIO()
    image.info = {}
    image.save(encoded, "JPEG", quality=quality, subsampling=0 if quality >= 85 else 2)
    return encoded.getvalue()


def embedded(folder: Path, relative: str, side: int, quality: int = 75) -> str | None:
    """A run's image as a data URI, at most `side` pixels long."""
    if not (image := picture(folder, relative)):
        return None
    image.thumbnail((side, side), Image.Resampling.HAMMING, reducing_gap=1)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(image, quality)).decode()}"
