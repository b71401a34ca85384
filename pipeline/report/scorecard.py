"""A run's scorecard, from its state and its blind ratings."""

import contextlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from ...agents.providers import registry
from ...schemas.errors import InputError
from ...schemas.rating import Rating
from ...schemas.scorecard import Autonomy, Correctness, Cost, Scorecard, SelfCorrection, SelfScore
from ...schemas.state import Round, State
from .html import stored_file
from .likeness import likeness, shown_round

RATINGS = "ratings"
ASPECTS = ("size", "position", "orientation")

Faults = set[tuple[str, str]]
"""Each is its subject and its kind."""


def scorecard(folder: Path, state: State) -> Scorecard:
    shown = shown_round(state)
    ratings = _ratings(folder, shown)
    approvals = [d.automatic for d in state.decisions if d.answer in ("approve", "finish")]
    return Scorecard(
        status=state.status,
        replay=state.replayed,
        round=shown.number if shown else None,
        likeness=likeness(state),
        correctness=_correctness(state, shown),
        autonomy=Autonomy(
            interventions=len(state.interventions),
            approvals=approvals.count(False),
            automatic_approvals=approvals.count(True),
        ),
        self_correction=SelfCorrection(
            by_checks=_fixed(state, shown, _failed_gates),
            by_looking=_fixed(state, shown, _seen_faults),
            reported_after=sum(act.delivered for act in state.interventions),
        ),
        cost=Cost(
            seconds=state.seconds,
            rounds=max(len(state.rounds) - 1, 0),
            render_seconds=state.render_seconds,
            input_tokens=sum(call.outcome.input_tokens for call in state.calls),
            output_tokens=sum(call.outcome.output_tokens for call in state.calls),
            usd=state.cost,
            unmetered_calls=sum(registry.lookup(call.provider).billing == "external" for call in state.calls),
        ),
        quality=round(fmean(rating.quality for rating in ratings), 2) if ratings else None,
        ratings=ratings,
        self_score=self_score(shown) if shown else None,
        forecast=state.forecast,
    )


def self_score(round_: Round) -> SelfScore | None:
    return SelfScore(total=round_.total, out_of=10 if round_.verdict else 100) if round_.score else None


def _ratings(folder: Path, shown: Round | None) -> list[Rating]:
    if not (shown and shown.number and shown.receipt):  # Round 0 is the user's own scene.
        return []
    ratings = []
    for path in sorted((folder / RATINGS).glob("*.json")):
        with contextlib.suppress(InputError):  # A damaged file is no rating.
            if stored_file(folder, f"{RATINGS}/{path.name}"):
                ratings.append(Rating.read(path))
    return [rating for rating in ratings if rating.sha256 == shown.receipt.sha256]


def _correctness(state: State, shown: Round | None) -> Correctness:
    gates = [check for check in shown.checks if check.gates] if shown else []
    failures = [check.detail or f"{check.check}: {check.subject}" for check in gates if not check.passed]
    passed = len(gates) - len(failures)
    return Correctness(
        passed=passed,
        total=len(gates),
        share=passed / len(gates) if gates else None,
        failures=failures,
        rulings=state.seal.rulings if state.seal else [],
    )


def _failed_gates(round_: Round) -> Faults | None:
    failed = {(check.subject, check.check) for check in round_.checks if check.blocks}
    return failed if round_.checks else None


def _seen_faults(round_: Round) -> Faults | None:
    """None if no one has looked, which is not the same as finding nothing."""
    if round_.critique:
        return {(p.name, a) for p in round_.critique.parts for a in ASPECTS if not getattr(p, f"{a}_ok")}
    if round_.gaps is None:
        return None
    return {(" ".join(gap.subject.casefold().split()), gap.aspect) for gap in round_.gaps}


def _fixed(state: State, shown: Round | None, faults_of: Callable[[Round], Faults | None]) -> int:
    """The faults of the rounds that led to `shown`, less those that it still has or that reached the user."""
    if shown is None or (left := faults_of(shown)) is None:
        return 0
    found: Faults = set()
    number = shown.parent
    while number:  # Round 0 is the user's scene, whose faults are not the run's.
        found |= faults_of(state.rounds[number]) or set()
        number = state.rounds[number].parent
    # A new fault of the same kind may be an old one under another name.
    new = Counter(kind for _, kind in left - found)
    delivered = {act.round for act in state.interventions if act.delivered}
    for round_ in state.rounds:
        if round_.rejected or round_.number in delivered:
            found -= faults_of(round_) or set()
    return (Counter(kind for _, kind in found - left) - new).total()
