"""Each row is a history of rounds and what must follow it."""

import pytest
from design_loop.pipeline.match.exit_rules import Ask, End, Next, after_round, best
from design_loop.pipeline.runtime.control import steering
from design_loop.schemas.state import Pause, State
from support.service import GAP, verdict

FAILED = [{"layer": 1, "check": "face_area", "subject": "A", "value": 1, "pass": False}]
RECEIPT = {"path": "a.png", "sha256": "0", "width": 4, "height": 4, "source": "render", "seconds": 0}


def judged(total, mode="build", gap=None, **fields):
    return {"mode": mode, "total": total, "gap": gap, **fields}


def state_of(rounds, tier="pro", provider="mailbox", fps=None, **limits):
    made = []
    for number, given in enumerate(rounds):
        given = {
            "number": number,
            "parent": number - 1 if number else None,
            "mode": "build",
            "receipt": RECEIPT,
            **given,
        }
        if "total" in given:
            given["verdict"] = verdict(given.pop("total"), given.pop("gap") or f"thing {number}")
            given.setdefault("gaps", given["verdict"]["gaps"])
        made.append(given)
    match = {"tier": tier, "target_fps": fps}
    return State(
        id="0" * 12, provider=provider, match=match, limits=limits, rounds=made, current=len(made) - 1
    )


def brief(step):
    return {Next: lambda: step.mode, Ask: lambda: f"ask {step.question}", End: lambda: f"end {step.reason}"}[
        type(step)
    ]()


PRO = {
    "a passing score ends the run": ([judged(5), judged(8)], "end score"),
    "the starting scene can pass": ([judged(9)], "end score"),
    "a low score builds on": ([judged(5), judged(7.9)], "build"),
    "an empty scene is built": ([{"receipt": None}], "build"),
    "failing checks are repaired": ([judged(5), judged(9, checks=FAILED)], "repair"),
    "twice": ([judged(9, checks=FAILED), judged(9, "repair", checks=FAILED)], "repair"),
    "but not three times": ([judged(9, checks=FAILED), *[judged(9, "repair", checks=FAILED)] * 2], "end checks_fail"),
    "a repair that works ends it": ([judged(9, checks=FAILED), judged(8, "repair")], "end score"),
    "the same gap twice calls for drama": ([judged(3, gap="Vase"), judged(6, gap=" vase")], "dramatic"),
    "unless it is minor": ([judged(3, gap="ball"), judged(6, gaps=[GAP | {"major": False}])], "build"),
    "or of another aspect": ([judged(3, gap="ball"), judged(6, gaps=[GAP | {"aspect": "color"}])], "build"),
    "under a point in two rounds calls for drama": ([judged(5), judged(5.5), judged(5.9)], "dramatic"),
    "a whole point does not": ([judged(5), judged(5.5), judged(6)], "build"),
    "drama without gain is a stall": ([judged(6), judged(5), judged(6, "dramatic")], "ask stalled"),
    "drama that gains starts afresh": ([judged(5, gap="a"), judged(5, gap="a"), judged(5.2, "dramatic", "a")], "build"),
    "and then counts again": ([judged(5), judged(5.2, "dramatic"), judged(5.3), judged(5.4)], "dramatic"),
    "a rejected round is not accepted": ([judged(5), judged(9, rejected=True)], "build"),
}  # fmt: skip
FPS = {
    "a fast scene is done": ([judged(8, fps=61)], "end score", 0),
    "a slow scene is optimised": ([judged(8, fps=20)], "optimize", 0),
    "checks come before speed": ([judged(8, fps=20, checks=FAILED)], "repair", 0),
    "fast enough now": ([judged(8, fps=20, error=1), judged(8, "optimize", fps=70, error=2)], "end score", 1),
    "still slow": ([judged(8, fps=20), judged(8, "optimize", fps=30)], "ask slow", 1),
    "the score fell": ([judged(9, fps=20), judged(8.5, "optimize", fps=90)], "ask slow", 0),
}
PLUS = {
    "no gaps": ([{"gaps": [GAP]}, {"gaps": []}], "end no_gaps"),
    "gaps": ([{"gaps": [GAP]}] * 3, "build"),
    "no gaps but failing checks": ([{"gaps": [GAP]}, {"gaps": [], "checks": FAILED}], "repair"),
    "three rounds": ([{"gaps": [GAP]}] * 4, "ask checkpoint"),
    "six rounds": ([{"gaps": [GAP]}] * 7, "ask checkpoint"),
    "twelve rounds": ([{"gaps": [GAP]}] * 13, "end round_limit"),
}


@pytest.mark.parametrize("case", PRO)
def test_pro(case):
    assert brief(after_round(state_of(PRO[case][0]))) == PRO[case][1]


@pytest.mark.parametrize("case", FPS)
def test_pro_with_a_target_frame_rate(case):
    rounds, expected, winner = FPS[case]
    state = state_of(rounds, fps=60)
    assert (brief(after_round(state)), best(state).number) == (expected, winner)


@pytest.mark.parametrize("case", PLUS)
def test_plus(case):
    assert brief(after_round(state_of(PLUS[case][0], "plus"))) == PLUS[case][1]


def test_without_a_model_the_fit_runs_until_it_converges():
    assert brief(after_round(state_of([{}, {}], provider="none"))) == "fit"
    assert brief(after_round(state_of([{}, fitted("good")], provider="none"))) == "end converged"


def fitted(level, **more):
    return {"converged": True, "quality": {"level": level, "explanation": "Some is left."}} | more


@pytest.mark.parametrize(
    ("rounds", "reason", "kept"),
    [
        ([{"error": 1}, fitted("partial", error=0.9)], "partial_match", 1),
        ([{"error": 1}, fitted("partial", error=1.05)], "partial_match", 1),
        ([{"error": 1}, fitted("good", error=2)], "partial_match", 0),
        ([{"error": 1}, fitted("good", error=0.1, checks=FAILED)], "partial_match", 0),
        ([fitted("unrelated", error=1)], "target_differs", 0),
    ],
)
def test_only_a_good_match_that_is_kept_has_converged(rounds, reason, kept):
    state = state_of(rounds, provider="none")
    assert (after_round(state).reason, best(state).number) == (reason, kept)


def test_the_round_limit_ends_a_run_but_a_pass_outranks_it():
    stalled = [judged(6), judged(5), judged(6, "dramatic")]
    assert brief(after_round(state_of(stalled, max_rounds=2))) == "end round_limit"
    assert brief(after_round(state_of([judged(3), judged(5)], max_rounds=1))) == "end round_limit"
    assert brief(after_round(state_of([judged(3), judged(8)], max_rounds=1))) == "end score"


@pytest.mark.parametrize(
    ("answer", "expected"), [("approve", "build"), ("reject", "build"), ("finish", "end accepted")]
)
def test_the_user_settles_a_stall(answer, expected):
    state = state_of(PRO["drama without gain is a stall"][0])
    state.status, state.result, state.pause = "waiting", 0, Pause(question="stalled", about="2", message="")
    steering.answer(state, answer)
    assert brief(after_round(state)) == expected


def test_the_best_round_is_chosen_by_gates_then_total_then_error():
    assert best(state_of([judged(5), judged(9, checks=FAILED)])).number == 0
    assert best(state_of([judged(6, error=9), judged(5, error=1)])).number == 0
    assert best(state_of([judged(6, error=2), judged(6, error=1), judged(6, error=3)])).number == 1
    assert best(state_of([judged(5), judged(9, rejected=True)])).number == 0
    assert best(state_of([{"error": 1}, {"error": 5}], "plus")).number == 1
