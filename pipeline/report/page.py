"""`report.html`: a run on one page that needs no other file."""

from pathlib import Path

from ...schemas.base import file_hash, write_atomic
from ...schemas.errors import InputError
from ...schemas.spec import Spec
from ...schemas.state import Round, State
from . import html, wording
from .delivery import delivery
from .job_description import describe
from .likeness import shown_round, tone
from .next_steps import next_steps
from .opening import opening
from .plot import plot
from .scorecard import scorecard, self_score

REPORT = "report.html"
# The longer side in pixels, and the JPEG quality, of the user's image and the result.
LARGE_SIDE, LARGE_QUALITY = 1024, 85
ROUND_SIDE = 512
"""The longer side in pixels of the other rounds."""
ROUNDS_AT_FULL_SIZE = 16
"""With more rounds their pictures shrink, so that the page does not grow."""


def write_report(folder: Path, state: State) -> Path:
    card, shown = scorecard(folder, state), shown_round(state)
    last = len(state.rounds) - 1
    scores = {r.number: score for r in state.rounds if (score := self_score(r))}
    out_of = max((score.out_of for score in scores.values()), default=None)
    result = delivery(folder, state)
    job = describe(state)
    template = job.report_template(folder, state, shown, delivered=result is not None)
    page = html.render(
        template.path,
        scripts=(html.PAGES / "report.js", *template.scripts),
        job=job,
        name=f"{folder.parent.name}/{folder.name}",
        opening=opening(folder, state),
        state=state,
        shown=shown,
        card=card,
        tone=tone(state.status, card.likeness),
        result=result,
        result_link=html.link(state.output.path) if state.output else None,
        steps=next_steps(folder.absolute(), state, result),
        lines=wording.scorecard_lines(card),
        predictions=wording.prediction_lines(card),
        rulings=[wording.ruling_line(ruling) for ruling in card.correctness.rulings],
        sittings=[(rating, wording.sitting_lines(rating.sitting)) for rating in card.ratings],
        target=html.embedded(folder, "target.png", LARGE_SIDE, LARGE_QUALITY),
        images={r.number: _image(folder, r, r is shown, len(state.rounds)) for r in state.rounds},
        files=_files(folder, state),
        out_of=out_of,
        score_plot=plot({number: score.total for number, score in scores.items()}, last, out_of),
        error_plot=plot({r.number: r.error for r in state.rounds if r.error is not None}, last),
        **template.values,
    )
    write_atomic(folder / REPORT, page)
    return folder / REPORT


def _image(folder: Path, round_: Round, large: bool, rounds: int) -> str | None:
    if round_.receipt is None:
        return None
    if large:
        return html.embedded(folder, round_.receipt.path, LARGE_SIDE, LARGE_QUALITY)
    # A long run's pictures share a fixed number of pixels.
    side = ROUND_SIDE * min(1, ROUNDS_AT_FULL_SIZE / rounds) ** 0.5
    return html.embedded(folder, round_.receipt.path, round(side))


def _files(folder: Path, state: State) -> dict[str, str]:
    """Whether each file that was fixed by a hash still has it."""
    hashes = {r.receipt.path: r.receipt.sha256 for r in state.rounds if r.receipt}
    hashes |= {"target.png": state.target.sha256} if state.target else {}
    found = {relative: file_status(folder, relative, sha256) for relative, sha256 in hashes.items()}
    return found | ({"spec.json": _spec_status(folder, state.seal.spec)} if state.seal else {})


def _spec_status(folder: Path, sealed: Spec) -> str:
    """The seal is on its meaning, not on its bytes."""
    if not (path := html.stored_file(folder, "spec.json")):
        return "missing"
    try:
        return "intact" if Spec.read(path) == sealed else "changed"
    except InputError:
        return "changed"


def file_status(folder: Path, relative: str, sha256: str) -> str:
    """One of "intact", "changed" and "missing"."""
    if not (path := html.stored_file(folder, relative)):
        return "missing"
    return "intact" if file_hash(path) == sha256 else "changed"
