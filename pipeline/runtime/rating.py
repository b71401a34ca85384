"""A blind rating from start to end: gathering results and references, serving them, storing the outcome."""

import contextlib
import random
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from ...schemas.base import inside
from ...schemas.errors import InputError, LoopError
from ...schemas.rating import Rating, Sitting
from ...schemas.state import State
from ..report import html, page
from ..report.blind import RatedImage, RatingSession, common_aspect, cropped
from ..report.blind_server import RatingServer
from ..report.scorecard import RATINGS, self_score
from .storage import folder, images

MAX_PER_SOURCE = 100
SMALLEST_REFERENCE = 400
"""Pixels along the longer side. Every image shrinks to the smallest, so a thumbnail would spoil them all."""

Printer = Callable[[str], None]
Results = dict[str, tuple[RatedImage, list[Path]]]
"""By the image's hash, since a replay repeats its run's: the entry, and the runs whose result it is."""


def rate(runs: list[Path], references: Path, port: int, say: Printer, show: Printer) -> Sitting:
    """Blocks until the rater is done. `show` is given the page's address."""
    notes: list[str] = []
    results = _results(runs, notes)
    ours = [entry for entry, _ in results.values()]
    aspect = common_aspect([entry.image.size for entry in ours])
    least = min(SMALLEST_REFERENCE, *(max(cropped(entry.image.size, aspect)) for entry in ours))

    def store(sitting: Sitting) -> list[str]:
        problems = _store(results, sitting)
        for line in [*problems, "The ratings are locked. Close the page to finish."]:
            say(line)
        return problems + notes

    with tempfile.TemporaryDirectory(prefix="design-loop-", ignore_cleanup_errors=True) as scratch:
        session = RatingSession(
            ours + _references(references, Path(scratch), aspect, least, notes), aspect, store
        )
    server = RatingServer(session, port)
    for note in notes:
        say(note)
    with contextlib.suppress(KeyboardInterrupt):
        show(server.address)
        server.serve()
    if session.sitting is None:
        raise LoopError("The rating was stopped before it was locked, so nothing is stored.")
    return session.sitting


def _results(runs: list[Path], notes: list[str]) -> Results:
    results: Results = {}
    for run in dict.fromkeys(runs):
        try:
            sha256, entry = _result(run, folder.read_state(run))
        except InputError as error:
            notes.append(f"{folder.label(run)} is left out: {error}")
            continue
        if len(results) == MAX_PER_SOURCE and sha256 not in results:
            notes.append(f"Only the first {MAX_PER_SOURCE} results are shown.")
            break
        results.setdefault(sha256, (entry, []))[1].append(run)
    if not results:
        raise InputError(" ".join(["There is no result to rate.", *notes[:3]]))
    return results


def _result(run: Path, state: State) -> tuple[str, RatedImage]:
    round_ = state.rounds[state.result] if state.rounds and state.result is not None else None
    if not (round_ and (receipt := round_.receipt)):
        raise InputError("it has no result.")
    if not round_.number:
        raise InputError("it stands at your own starting scene.")
    intact = page.file_status(run, receipt.path, receipt.sha256) == "intact"
    if not (intact and (image := html.picture(run, receipt.path))):
        raise InputError(f"{receipt.path} is missing or has changed.")
    image.thumbnail((images.LONGER_SIDE, images.LONGER_SIDE), Image.Resampling.LANCZOS)
    own = self_score(round_)
    return receipt.sha256, RatedImage("agent", folder.label(run), image, own.on_rating_scale if own else None)


def _references(source: Path, scratch: Path, aspect: float, least: int, notes: list[str]) -> list[RatedImage]:
    if not source.is_dir():
        raise InputError(f"The references must be a folder of images, which {source} is not.")
    files = [path for path in source.iterdir() if path.is_file() and not path.name.startswith(".")]
    entries: list[RatedImage] = []
    reasons = []
    for path in random.sample(files, len(files)):
        if len(entries) == MAX_PER_SOURCE:
            reasons.append(f"Only {MAX_PER_SOURCE} references are shown, picked at random.")
            break
        try:
            images.import_image(path, scratch / "reference.png")
        except InputError as error:
            reasons.append(f"A file is left out: {error}")
            continue
        image = html.picture(scratch, "reference.png")
        if image and max(cropped(image.size, aspect)) >= least:
            entries.append(RatedImage("studio", path.name, image))
        else:
            reasons.append(
                f"{path.name} is left out: cropped like the renders, it is under {least} pixels long."
            )
    if not entries:
        raise InputError(" ".join([f"{source} holds no usable image.", *reasons[:3]]))
    notes += reasons
    return entries


def _store(results: Results, sitting: Sitting) -> list[str]:
    """Each sitting gets a file of its own, so none is ever rewritten. Returns what could not be stored."""
    name, problems = f"{secrets.token_hex(6)}.json", []
    for sha256, (entry, runs) in results.items():
        rating = Rating(sha256=sha256, sitting=sitting, **entry.mark.model_dump())
        for run in runs:
            try:
                rating.write(inside(run, f"{RATINGS}/{name}"))
                page.write_report(run, folder.read_state(run))
            except (OSError, InputError) as error:
                problems.append(f"{folder.label(run)} could not be updated: {error}")
    return problems
