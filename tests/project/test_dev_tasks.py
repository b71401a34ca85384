"""The development tasks and CI leave no test out."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_listed_tests_exist():
    dev = runpy.run_path(str(ROOT / "tools" / "dev.py"))
    assert [name for name in (*dev["SLOW"], *dev["RUN_ONCE"]) if not (ROOT / "tests" / name).exists()] == []


def test_ci_runs_every_task_that_tests():
    lines = [line.strip() for line in (ROOT / ".ci" / "run").read_text(encoding="utf-8").splitlines()]
    tasks = [line.split()[2] for line in lines if line.startswith("python3 tools/dev.py")]
    assert tasks == ["lint", "test", "test-slow", "test-5.2", "windows"]
