"""Fixing `spec.json` before anything is built. From then on it changes only by the user's ruling."""

import hashlib
import math
from collections.abc import Callable

from ...schemas.base import remove_file
from ...schemas.canonical import canonical_json
from ...schemas.checks import Check
from ...schemas.jobs import SealedSpec
from ...schemas.spec import Assertion, Spec
from ...schemas.state import Round, Ruling, Seal, State
from .context import Run
from .storage.folder import SPEC
from .tasks import Task

RoundChecker = Callable[[Round], Task[list[Check]]]
DOUBT = "doubt"
"""Ends the `Pause.about` of a question on a threshold that looks wrong."""
PARTS_EDITED = "The parts that it is derived from were edited."


def _hash(spec: Spec) -> str:
    """Of its meaning, so that an editor may reformat the file."""
    return hashlib.sha256(canonical_json(spec, exclude_none=True).encode()).hexdigest()


def _merged(spec: Spec, others: list[Assertion]) -> Spec:
    """An assertion of `others` replaces the spec's own of the same name."""
    return Spec(assertions=list({one.name: one for one in [*spec.assertions, *others]}.values()))


def _with_own(state: State, derived: Spec) -> Spec:
    return _merged(derived, state.own_spec.assertions if state.own_spec else [])


def was_derived_from(state: State, derived: Spec) -> bool:
    return state.seal is not None and state.seal.derived_from == _hash(_with_own(state, derived))


def enforce(
    run: Run, derived: Spec, rounds: list[Round], check: RoundChecker, *, largest: float = math.inf
) -> Task[None]:
    """Seal the spec, or see that it is still as sealed and that these rounds were checked against it.

    `largest` is the greatest size that makes sense for the job.
    """
    state = run.state
    derived = _with_own(state, derived)
    if state.seal is None:
        state.seal = Seal(spec=derived, sha256=_hash(derived), derived_from=_hash(derived))
        run.save()
    seal = state.seal
    if not (run.folder / SPEC).exists():
        seal.spec.write(run.folder / SPEC)
    _rule_on_edits(run, seal)
    if seal.derived_from != _hash(derived):
        by_hand = {ruling.assertion for ruling in seal.rulings if ruling.reason != PARTS_EDITED}
        wanted = _merged(derived, [one for one in seal.spec.assertions if one.name in by_hand])
        seal.derived_from = _hash(derived)
        _reseal(run, seal, wanted, _changes(seal.spec, wanted, PARTS_EDITED))
    yield from _recheck(run, seal, rounds, check)
    _rule_on_doubts(run, seal, rounds, largest)
    yield from _recheck(run, seal, rounds, check)


def override(run: Run, assertions: list[Assertion], reason: str) -> None:
    """Put these in place of the sealed assertions of the same names, as the user has decided."""
    seal = run.state.seal
    assert seal
    wanted = _merged(seal.spec, assertions)
    run.state.intervene("threshold", reason)
    _reseal(run, seal, wanted, _changes(seal.spec, wanted, reason))


def sealed(state: State) -> SealedSpec:
    """The spec as the render worker needs it to check a round."""
    assert state.seal
    return SealedSpec(spec=state.seal.spec, ruled=state.seal.ruled, version=state.seal.version)


def _recheck(run: Run, seal: Seal, rounds: list[Round], check: RoundChecker) -> Task[None]:
    """Check again the rounds that were checked against an earlier version of the spec."""
    for round_ in rounds:
        if round_.receipt and round_.spec != seal.version:
            run.announce(f"Round {round_.number}: checking against the new spec")
            round_.checks, round_.spec = (yield from check(round_)), seal.version
            run.save()


def _changes(old: Spec, new: Spec, reason: str = "") -> list[Ruling]:
    before, after = ({one.name: one for one in spec.assertions} for spec in (old, new))

    def words(one: Assertion | None) -> str:
        return f"{one.measure} of {one.of or 'the whole'} {one.wanted}" if one else "nothing"

    return [
        Ruling(assertion=name, before=words(before.get(name)), after=words(after.get(name)), reason=reason)
        for name in before | after
        if before.get(name) != after.get(name)
    ]


def _ask_for_ruling(run: Run, seal: Seal, about: str, message: str) -> str | None:
    """The user's reason, or None if they refuse. `--yes` never answers this."""
    decision = run.decide("spec", f"{seal.version}-{about}", message)
    return decision.reason if decision.answer == "approve" else None


def _rule_on_edits(run: Run, seal: Seal) -> None:
    """If `spec.json` differs from the sealed spec, ask the user whether to take it or put it back."""
    edited = Spec.read(run.folder / SPEC)
    if _hash(edited) == seal.sha256:
        return
    listed = "; ".join(f'"{c.assertion}" from {c.before} to {c.after}' for c in _changes(seal.spec, edited))
    message = (
        f"{SPEC} was changed after it was fixed: {listed or 'its order'}. If you did that, approve it and "
        "give your reason as the note. Rejecting puts it back."
    )
    if reason := _ask_for_ruling(run, seal, _hash(edited)[:12], message):
        run.state.intervene("threshold", reason)
        _reseal(run, seal, edited, _changes(seal.spec, edited, reason))
    else:
        _reseal(run, seal, seal.spec, [])


def _rule_on_doubts(run: Run, seal: Seal, rounds: list[Round], largest: float) -> None:
    """Ask the user about each threshold that looks like a mistake, once."""
    found = rounds[-1].failures if rounds else []
    doubts = {check.check: check.detail for check in found if check.effect == "question"}
    doubts |= {name: f'"{name}": {why}' for name, why in seal.spec.doubts(largest=largest).items()}
    doubted = [one for one in seal.spec.assertions if one.name in doubts and one.name not in seal.ruled]
    if not doubted:
        return
    message = (
        f"A threshold looks wrong. {' '.join(doubts[one.name] for one in doubted)} Correct {SPEC} and "
        "resume, or approve it as it is and give your reason as the note."
    )
    if reason := _ask_for_ruling(run, seal, DOUBT, message):
        run.state.intervene("threshold", reason)
        kept = [
            Ruling(assertion=one.name, before=one.wanted, after=one.wanted, reason=reason) for one in doubted
        ]
        _reseal(run, seal, seal.spec, kept)


def _reseal(run: Run, seal: Seal, spec: Spec, rulings: list[Ruling]) -> None:
    seal.spec, seal.sha256, seal.version = spec, _hash(spec), seal.version + 1
    seal.rulings += rulings
    remove_file(run.folder / SPEC)  # First, so that a crash cannot leave a file that differs from the seal.
    run.save()
    spec.write(run.folder / SPEC)
