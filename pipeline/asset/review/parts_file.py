"""Between `parts.json` and the scene in which the user edits it by hand."""

from pathlib import Path
from typing import Any

from ....schemas.assembly import View
from ....schemas.canonical import canonical_json
from ....schemas.parts import Parts
from ...blender import keys
from ...runtime.storage.folder import TARGET
from ..run_files import PARTS, PHOTO_VIEW
from . import editing, proxies, review_scene, tags

_written: dict[str, Parts] = {}
"""By run, what its last review wrote. If an undo brings that review back, this is no edit of the file."""


def open_review(home: Any, folder: Path, run_id: str) -> Any:
    """The run's review, which is made if there is none, and made afresh if the file has changed."""
    scene, on_disk = tags.review_of(run_id), Parts.read(folder / PARTS)
    if scene and scene[tags.OPENED] == canonical_json(on_disk):
        return scene
    parts = _edited(scene, on_disk) if scene else on_disk
    home = review_scene.home_of(home) if tags.reviewing(home) else home
    review_scene.close(run_id)
    view = View.read(folder / PHOTO_VIEW) if (folder / PHOTO_VIEW).exists() else None
    scene = review_scene.build(
        home, keys.run_mark(folder, run_id), parts, (view, folder / TARGET) if view else None
    )
    scene[tags.OPENED] = canonical_json(on_disk)
    return scene


def save_and_close(folder: Path, run_id: str) -> None:
    """Write what the user left to `parts.json`, if that differs, and take the proxies away."""
    if scene := tags.review_of(run_id):
        on_disk = Parts.read(folder / PARTS)
        if (parts := _edited(scene, on_disk)) != on_disk:
            parts.write(folder / PARTS)
            if scene[tags.OPENED] == canonical_json(on_disk) or _written.get(run_id) == on_disk:
                _written[run_id] = parts
    review_scene.close(run_id)


def _edited(scene: Any, on_disk: Parts) -> Parts:
    proxies.sync(scene)
    before = Parts.model_validate_json(scene[tags.OPENED])
    edited = editing.without_round_trips(before, proxies.current(scene)[0])
    return edited if _written.get(scene[tags.REVIEW]) == on_disk else editing.merged(before, edited, on_disk)
