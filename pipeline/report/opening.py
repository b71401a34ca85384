"""The top of a report: how it went, in the words of someone who makes pictures."""

from pathlib import Path
from typing import NamedTuple

from ...schemas.state import Round, State
from . import changes
from .job_description import describe
from .likeness import likeness, shown_round
from .wording import count, duration, money

MOST_REMARKS = 3
STOPPED = {
    "running": "The run has not finished",
    "waiting": "The run is waiting for an answer",
    "cancelled": "The run was stopped, and can go on",
    "failed": "The run failed",
    "checks_fail": "The result has faults to mend",
    "unmatched": "The target shows something else, so nothing was changed",
}
BY_REASON = {"too_few_lines": "The photo has too few lines to tell its camera"}


class Opening(NamedTuple):
    headline: str
    answers: dict[str, list[str]]
    """Sentences under their headings, none of which is empty."""


def opening(folder: Path, state: State) -> Opening:
    job, shown = describe(state), shown_round(state)
    answers = {
        "What changed": changes.sentences(folder, state.chain(shown.number)) if shown else [],
        "What still differs": _differences(state, shown) if shown else [],
        "What to mend": _first([check.detail for check in shown.failures]) if shown else [],
        "What it took": [_effort(state)],
    }
    headline = (
        BY_REASON.get(state.exit_reason or "")
        or STOPPED.get(state.status)
        or job.headline(state, likeness(state))
    )
    return Opening(headline, {heading: found for heading, found in answers.items() if found})


def _differences(state: State, shown: Round) -> list[str]:
    measured = shown.quality.explanation if shown.quality and not state.has_model else ""
    return _first(shown.remarks() or ([measured] if measured and measured not in state.message else []))


def _first(sentences: list[str]) -> list[str]:
    more = len(sentences) - MOST_REMARKS
    return sentences[:MOST_REMARKS] + ([f"And {more} more, listed below."] if more > 0 else [])


def _effort(state: State) -> str:
    work = f"{count(max(len(state.rounds) - 1, 0), 'round')} in {duration(state.seconds)}"
    if state.cost:
        return f"{work}, for {money(state.cost)}."
    return (
        f"{work}, with {count(state.model_calls, 'model call')}."
        if state.model_calls
        else f"{work}, for free."
    )
