"""What the match loop does after each round. Pure functions of the run's state."""

from dataclasses import dataclass

from ...schemas.scope import Scope
from ...schemas.state import Mode, Question, Round, State, Status
from ...schemas.verdicts import PASS_MARK

CHECKPOINT_EVERY = 3
MAX_REPAIRS = 2
# A later fit is kept although its pixel error is higher by this share: contrast that a photo has, but not
# in exactly the same places, raises that error.
ERROR_SLACK = 0.15


@dataclass(frozen=True)
class Next:
    mode: Mode


@dataclass(frozen=True)
class Ask:
    question: Question
    message: str


@dataclass(frozen=True)
class End:
    reason: str
    message: str
    status: Status = "done"


def after_round(state: State) -> Next | Ask | End:
    last = state.rounds[-1]
    step = _by_tier(state, last)
    if isinstance(step, Ask) and (decision := state.decision(step.question, last.number)):
        go_on = Next("optimize" if step.question == "slow" else "build")
        step = End("accepted", "You chose to finish here.") if decision.answer == "finish" else go_on
    if isinstance(step, End) and state.decision("result", last.number):
        step = Next("build" if state.has_model else "fit")
    at_limit = last.number >= state.limits.max_rounds
    if at_limit and (isinstance(step, Next) or (isinstance(step, Ask) and step.question != "slow")):
        return End("round_limit", f"The limit of {state.limits.max_rounds} rounds is reached.")
    return step


def _by_tier(state: State, last: Round) -> Next | Ask | End:
    if not state.has_model:
        return after_fitting(state, last) if last.converged and last.quality else Next("fit")
    if last.receipt is None:
        return Next("build")
    return _pro(state, last) if state.match.tier == "pro" else _plus(last)


def after_fitting(state: State, last: Round) -> End:
    """How a run with no model ends, once the fit has nothing more to gain on this round."""
    if last.quality and last.quality.level == "unrelated" and not state.chain(last.number):
        return End("target_differs", last.quality.explanation, "unmatched")
    kept = best(state)
    if kept.quality is None:
        why = "fail a check" if not last.passes else "bring the picture no nearer"
        return End("partial_match", f"The fit's last changes {why}, so round {kept.number} is kept.")
    if kept.quality.level == "good":
        return End("converged", "The fit has converged.")
    wider = " Some things were not allowed to change." if state.match.scope != Scope() else ""
    return End("partial_match", kept.quality.explanation + wider)


def _plus(last: Round) -> Next | Ask | End:
    if not last.gaps and last.passes and not last.rejected:
        return End("no_gaps", "The inspector finds no gaps.")
    if last.number and last.number % CHECKPOINT_EVERY == 0:
        return Ask("checkpoint", f"{last.number} rounds are done. Go on for {CHECKPOINT_EVERY} more?")
    return Next("build" if last.gaps or last.passes else "repair")


def _pro(state: State, last: Round) -> Next | Ask | End:
    recent = _since_the_user_spoke(state)
    if last.mode == "optimize":
        kept = last if holds_up(state, last) else state.rounds[last.parent or 0]
        if is_slow(state, kept):
            why = (
                "Optimising helped too little" if kept is last else "Optimising cost quality and was reverted"
            )
            return Ask("slow", f"{why}: {kept.fps:g} FPS against your {state.match.target_fps:g}. Try again?")
    if last.total >= PASS_MARK and not last.rejected:
        if not last.passes:
            if sum(round_.mode == "repair" for round_ in recent) < MAX_REPAIRS:
                return Next("repair")
            return End("checks_fail", f"Checks still fail after {MAX_REPAIRS} repair rounds.")
        if is_slow(state, last):
            return Next("optimize")
        return End("score", f"The judge gives {last.total:g}/10.")
    if last.mode == "dramatic" and last.total <= max(
        round_.total for round_ in state.rounds[:-1] if not round_.rejected
    ):
        return Ask("stalled", "Even a dramatic change brought no gain. Keep trying?")
    return Next("dramatic" if _is_stuck(recent) else "build")


def _since_the_user_spoke(state: State) -> list[Round]:
    answered = [int(d.about) for d in state.decisions if d.question in ("stalled", "slow", "result")]
    return [round_ for round_ in state.rounds[max(answered, default=-1) + 1 :] if round_.verdict]


def _is_stuck(recent: list[Round]) -> bool:
    fresh = max((index for index, round_ in enumerate(recent) if round_.mode == "dramatic"), default=0)
    rounds = recent[fresh:]
    if len(rounds) >= 2 and _major_gaps(rounds[-1]) & _major_gaps(rounds[-2]):
        return True
    return len(rounds) >= 3 and round(max(r.total for r in rounds) - max(r.total for r in rounds[:-2]), 2) < 1


def _major_gaps(round_: Round) -> set[tuple[str, str]]:
    return {(" ".join(gap.subject.casefold().split()), gap.aspect) for gap in round_.gaps or () if gap.major}


def is_slow(state: State, round_: Round) -> bool:
    return bool(state.match.target_fps and round_.fps and round_.fps < state.match.target_fps)


def holds_up(state: State, optimized: Round) -> bool:
    return optimized.passes and optimized.total >= state.rounds[optimized.parent or 0].total


def best(state: State) -> Round:
    """The round to stop on."""
    rounds = [round_ for round_ in state.rounds if not round_.rejected] or state.rounds
    if state.has_model and state.match.tier == "plus":
        return state.rounds[state.current] if not state.rounds[state.current].rejected else rounds[-1]

    if not state.has_model:
        sound = [round_ for round_ in rounds if round_.passes] or rounds
        lowest = min(round_.error or 0 for round_ in sound)
        return [round_ for round_ in sound if (round_.error or 0) <= (1 + ERROR_SLACK) * lowest][-1]

    def merit(round_: Round) -> tuple[bool, bool, float, float, float]:
        # Between equal scores a frame rate counts up to the user's target, so that an optimised round wins.
        fps = min(round_.fps or 0, state.match.target_fps or 0)
        return round_.receipt is not None, round_.passes, round_.total, fps, -(round_.error or 0)

    return max(rounds, key=merit)
