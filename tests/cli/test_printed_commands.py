"""The command that a stopped run prints carries it on as it was asked for."""

import io
import json
from pathlib import Path

from design_loop.agents import command_line
from design_loop.pipeline.api import Host
from design_loop.pipeline.cli import arguments
from design_loop.pipeline.cli.main import main
from design_loop.pipeline.runtime.context import Run, RunOptions
from design_loop.schemas.calls import Connection
from design_loop.schemas.state import State
from support.jobs import CUPBOARD


def printed(words):
    """The exit code, and the words of the first command that is offered."""
    out = io.StringIO()
    code = main([*map(str, words)], out, Host())
    offered = [line for line in out.getvalue().splitlines() if line.startswith("Next: ")]
    return code, command_line.split(offered[0])[2:] if offered else []


def test_a_run_that_was_started_with_yes_asks_nothing_after_resuming(project):
    start = ["asset", project.target, "--out", project.root / "it's out", "--provider", "mailbox", "--yes"]
    code, resume = printed([*start, "--dir", project.root])
    assert code == 3
    (project.run / "calls/001-analyze/reply.json").write_text(json.dumps(CUPBOARD))
    code, resume = printed(resume)
    assert (code, project.state.exit_reason) == (3, "reply")
    assert [decision.question for decision in project.state.decisions if decision.automatic] == ["parts"]
    assert "--yes" in resume and "--yes" not in printed(["status", project.run])[1]


def test_every_option_of_resume_is_either_stored_or_printed_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["--base-url", "http://localhost:1/v1", "--model", "m", "--agent", "codex", "--agent-command", 'a "b c"', "--replay", "old", "--catalog", "c.json", "--yes", "--export-anyway", "--json"]  # fmt: skip
    given = vars(arguments.parser("").parse_args(["resume", *words]))
    again = vars(arguments.parser("").parse_args(["resume", *arguments.unstored(given)]))
    assert again == given | {name: str(tmp_path / given[name]) for name in ("replay_from", "catalog")}
    stored = {"provider", "max_rounds", "max_cost", "max_minutes", "tier", "note", "out", "new_height"}
    for_this_once = {"run", "dir", "resend"}
    assert {name for name, value in again.items() if not value} == stored | for_this_once


def test_a_run_without_generated_meshes_cannot_reach_fal():
    def key(meshes):
        state = State(id="0" * 12, provider="mailbox", meshes=meshes)
        run = Run(Path(), state, RunOptions(Connection(fal_key="secret")))
        return Connection(**run.agents.settings()).fal_key

    assert (key("procedural"), key("fal")) == ("", "secret")
