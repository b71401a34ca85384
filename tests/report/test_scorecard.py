"""The scorecard's figures, and their comparison across runs."""

from design_loop.pipeline.runtime.storage.folder import read_state
from design_loop.schemas.rating import Rating
from support.runs import check, stored_run
from support.service import GAP, verdict

SITTING = {"agent_images": 1, "studio_images": 1, "agent_quality": 1, "studio_quality": 5, "right_guesses": 2, "guess_accuracy": 1}  # fmt: skip


def gaps(*subjects):
    return {"gaps": [GAP | {"subject": subject} for subject in subjects]}


def rate(folder, quality, round_=-1):
    sha256 = read_state(folder).rounds[round_].receipt.sha256
    rating = Rating(sha256=sha256, quality=quality, guess="agent", sitting=SITTING)
    rating.write(folder / f"ratings/{quality}.json")


def test_only_gates_count_towards_correctness(tmp_path, cli):
    checks = [
        check("cup"), check("vase"), check("jar"), check("lid", False, detail="The lid is inside out."),
        check("sofa", False, effect="listed"), check("lamp", effect="warning"), check("look", False, layer=5),
    ]  # fmt: skip
    stored_run(tmp_path, [{"checks": checks}, {"checks": [check("later")]}], result=0)
    found = cli("report")["scorecard"]["correctness"]
    assert (found["passed"], found["total"], found["share"]) == (3, 4, 0.75)
    assert found["failures"] == ["The lid is inside out."]


def test_no_check_is_no_pass_and_a_self_score_is_no_quality(tmp_path, cli):
    stored_run(tmp_path, [{"verdict": verdict(9.5)}])
    card = cli("report")["scorecard"]
    assert (card["correctness"]["share"], card["quality"]) == (None, None)
    assert card["self_score"] == {"total": 9.5, "out_of": 10}


def test_approvals_are_counted_apart_from_interventions_and_costs_add_up(tmp_path, cli):
    answers = [("plan", "approve", True), ("checkpoint", "approve", False), ("result", "reject", False)]
    outcome = {"status": "accepted", "cost_usd": 0.25, "input_tokens": 100, "output_tokens": 7}
    call = {"step": "s", "inputs": "", "folder": "calls/1-judge", "provider": "openai", "outcome": outcome}
    stored_run(
        tmp_path, [{}, {}, {}], seconds=60, render_seconds=40, calls=[call, call, call | {"provider": "mailbox", "outcome": {}}],
        decisions=[{"question": q, "about": "1", "answer": a, "automatic": yes} for q, a, yes in answers],
        interventions=[{"kind": "note", "round": 0}, {"kind": "rejection", "round": 1, "delivered": True}],
    )  # fmt: skip
    card = cli("report")["scorecard"]
    assert card["autonomy"] == {"interventions": 2, "approvals": 1, "automatic_approvals": 1}
    assert card["self_correction"]["reported_after"] == 1
    assert card["cost"] == {"seconds": 60, "rounds": 2, "render_seconds": 40, "input_tokens": 200, "output_tokens": 14, "usd": 0.5, "unmetered_calls": 1}  # fmt: skip


def test_self_correction_counts_the_runs_own_faults_that_never_reached_the_user(tmp_path, cli):
    rounds = [
        gaps("the user's") | {"checks": [check("the user's", False)]},
        gaps("vase", "Mug", "pear", "wall") | {"checks": [check("lid", False), check("jar", False)]},
        gaps("a dead end") | {"checks": [check("a dead end", False)]},
        gaps("mug", "pear") | {"checks": [check("jar", False)], "parent": 1, "rejected": True},
        gaps("mug") | {"checks": [check("jar")]},
    ]

    def fixed(name, last):
        stored_run(tmp_path, [*rounds[:-1], last], name)
        found = cli("report", name)["scorecard"]["self_correction"]
        return found["by_checks"], found["by_looking"]

    assert fixed("seen", rounds[-1]) == (1, 2)  # The lid; the vase and the wall.
    assert fixed("renamed", rounds[-1] | gaps("mug", "the tall vase")) == (1, 1)
    assert fixed("unseen", {}) == (0, 0)


def test_an_assets_faults_are_its_parts_wrong_aspects(tmp_path, cli):
    def critique(size_ok, position_ok):
        part = {"name": "door", "size_ok": size_ok, "position_ok": position_ok, "orientation_ok": True}
        return {"critique": {"reasoning": "", "score": 80, "parts": [part]}}

    stored_run(tmp_path, [{}, critique(False, False), critique(True, False)], job="asset")
    card = cli("report")["scorecard"]
    assert (card["self_correction"]["by_looking"], card["self_score"]["out_of"]) == (1, 100)


def test_a_rating_counts_only_for_the_image_that_was_rated(tmp_path, cli):
    folder = stored_run(tmp_path, [{}, {}], colors=["black", "white"])
    rate(folder, 5, round_=0)
    (folder / "ratings/damaged.json").write_text("{")
    assert cli("report")["scorecard"]["quality"] is None
    rate(folder, 2)
    rate(folder, 3)
    assert cli("report")["scorecard"]["quality"] == 2.5


def test_predictions_are_compared_with_outcomes_across_runs(tmp_path, cli):
    def run(name, total, difficulty, readiness, **state):
        forecast = {"difficulty": difficulty, "readiness": readiness}
        return stored_run(tmp_path, [{}, {"verdict": verdict(total)}], name, forecast=forecast, **state)

    rate(run("proud", 7.5, 4, 5), 1)  # 7.5 of 10 is 4 of 5.
    rate(run("modest", 5, 2, 3), 4)
    rate(run("again", 7.5, 4, 5, provider="replay"), 1)
    run("broken", 5, 4, 2, status="checks_fail")
    run("unfinished", 5, 4, 2, status="waiting")
    (run("damaged", 5, 1, 1) / "state.json").write_text("[")
    result = cli("report", "--all")
    found = result["calibration"]
    assert found["self_score"] == {"runs": 2, "mean": 1, "mean_absolute": 2}
    assert found["readiness"] == {"runs": 2, "mean": 1.5, "mean_absolute": 2.5}
    assert [(g["difficulty"], g["runs"], g["share_done"], g["quality"]) for g in found["by_difficulty"]] == [(2, 1, 1, 4), (4, 2, 0.5, 1)]  # fmt: skip
    assert len(result["runs"]) == 5 and "damaged/001" in result["warnings"][0]


def test_reporting_on_nothing_is_bad_input(cli):
    assert [cli("report", *words)["code"] for words in ([], ["--all"], ["scene", "--all"])] == [2, 2, 2]
