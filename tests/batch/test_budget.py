from concurrent.futures import ThreadPoolExecutor

from design_loop.pipeline.runtime.calls import budget
from design_loop.pipeline.runtime.calls.budget import BatchBudget


def test_rivals_never_pass_the_cap_together(tmp_path):
    BatchBudget(tmp_path).limit(1, None)
    with ThreadPoolExecutor(8) as pool:
        granted = list(pool.map(lambda number: BatchBudget(tmp_path).reserve(str(number), 0.1), range(24)))
    assert (sum(granted), BatchBudget(tmp_path).spent()) == (10, 1)


def test_money_that_is_given_back_can_be_spent_by_a_run_that_was_refused(tmp_path):
    shared = BatchBudget(tmp_path)
    shared.limit(1, None)
    assert shared.reserve("a", 0.7) and not shared.reserve("b", 0.7)
    assert (shared.affordable(1), shared.affordable(1.4)) == (set(), {"b"})
    assert shared.reserve("a", 0.3) and shared.affordable(1) == {"b"} and shared.reserve("b", 0.7)
    shared.limit(0.5, None)
    assert shared.reserve("b", 0.6) and not shared.reserve("b", 0.61)


def test_calls_take_evenly_spaced_turns(tmp_path, monkeypatch):
    monkeypatch.setattr(budget.time, "time", lambda: 1000)
    BatchBudget(tmp_path).limit(1, 30)
    assert [BatchBudget(tmp_path).turn() for _ in range(3)] == [0, 2, 4]
    BatchBudget(tmp_path).limit(1, 60)
    assert [BatchBudget(tmp_path).turn() for _ in range(2)] == [0, 1]
