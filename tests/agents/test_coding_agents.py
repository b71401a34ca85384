"""The presets, against stand-in programs that take only the flags which the real ones list in `--help`."""

import json
import shlex
import sys

import pytest
from design_loop.agents import reply_format, roles
from design_loop.agents.providers import readiness
from design_loop.agents.providers.agent_presets import PRESETS
from design_loop.pipeline.runtime.calls import plan
from design_loop.pipeline.runtime.context import StopRun
from design_loop.schemas.errors import InputError, LoopError
from support.calls import CallingRun
from support.service import verdict

STAND_IN = """#!{python} -S
import argparse, json, os, sys
name, parser = os.path.basename(sys.argv[0]), argparse.ArgumentParser(allow_abbrev=False)
switches, options = {{
    "claude": ("print restricted strict-mcp-config no-session-persistence", "tools permission-mode model"),
    "codex": ("ignore-user-config skip-git-repo-check ephemeral", "sandbox disable config model image"),
    "gemini": ("skip-trust", "approval-mode policy extensions allowed-mcp-server-names output-format model"),
}}[name]
if name == "codex":
    parser.add_argument("command", choices=["exec"])
for switch in switches.split():
    parser.add_argument("--" + switch, action="store_true")
for option in options.split():
    parser.add_argument("--" + option, action="append")
seen = vars(parser.parse_args()) | {{"prompt": sys.stdin.read(), "files": os.listdir(), "folder": os.getcwd()}}
json.dump(seen, open({record!r}, "w"))
print('Thinking about {{"this": 1}}', file=sys.stderr)
if os.environ.get("SIGNED_OUT"):
    print('{{"error": "Please log in"}}')
    sys.exit(1)
print({printed!r})
"""
LEAST_RIGHTS = {
    "claude": {"tools": ["Read"], "restricted": True, "permission_mode": ["dontAsk"]},
    "codex": {"sandbox": ["read-only"], "disable": ["shell_tool"], "image": ["target.png", "render.png"]},
    "gemini": {"approval_mode": ["default"], "policy": ["read-only.toml"]},
}


@pytest.fixture(params=PRESETS)
def agent(request, tmp_path_factory, monkeypatch):
    """The stand-in's path. It records what it was given beside itself."""
    if sys.platform == "win32":
        pytest.skip("the stand-ins are scripts that start with #!")
    program = tmp_path_factory.mktemp("bin") / request.param
    printed, record = f"Here it is:\n```json\n{json.dumps(verdict(5))}\n```", f"{program}.json"
    program.write_text(STAND_IN.format(python=sys.executable, record=record, printed=printed))
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    return program


def test_an_agent_sees_only_the_request_and_answers_on_standard_output(agent, tmp_path):
    run = CallingRun(tmp_path, agent=agent.name, model="large")
    assert (run.judge().total, run.state.provider) == (5, "mailbox")
    seen = json.loads(agent.with_suffix(".json").read_text())
    assert seen.items() >= (LEAST_RIGHTS[agent.name] | {"model": ["large"]}).items()
    assert set(seen["files"]) == {"target.png", "render.png", *PRESETS[agent.name].files}
    assert str(tmp_path) not in seen["folder"] and "reply.json" not in seen["prompt"]
    agent.unlink()
    assert run.judge().total == 5  # It is not asked twice.


def test_a_failed_agent_is_quoted_and_asked_again_on_resume(agent, tmp_path, monkeypatch):
    run = CallingRun(tmp_path, agent=agent.name)
    monkeypatch.setenv("SIGNED_OUT", "1")
    with pytest.raises(LoopError, match=r"ended with code 1.*Please log in"):
        run.judge()
    monkeypatch.delenv("SIGNED_OUT")
    assert run.judge().total == 5


def test_an_agent_needs_online_access_and_consent_and_cannot_dream(agent, tmp_path):
    run = CallingRun(tmp_path, agent=agent.name)
    readiness.check(run.options.connection, online=True)
    with pytest.raises(InputError, match="Online access is off"):
        readiness.check(run.options.connection, online=False)
    with pytest.raises(InputError, match=f"{PRESETS[agent.name].label} cannot"):
        readiness.require_images(run.options.connection, "Dreaming")
    with pytest.raises(StopRun) as stop:
        plan.agree(run, "images", once=[], each_round=[roles.JUDGE], mesh_services=[])
    assert PRESETS[agent.name].label in stop.value.pause.message


@pytest.mark.parametrize("other", [{"provider": "openai"}, {"agent_command": "mine"}])
def test_an_agent_and_someone_else_cannot_both_answer(tmp_path, other):
    with pytest.raises(InputError, match="leave out"):
        CallingRun(tmp_path, agent="codex", **other)


@pytest.mark.parametrize(
    ("code", "total"), [("", 5), (f"open('reply.json', 'w').write({json.dumps(verdict(7))!r})", 7)]
)
def test_an_agent_command_may_print_its_reply_but_a_file_comes_first(tmp_path, code, total):
    command = shlex.join([sys.executable, "-S", "-c", f"print({json.dumps(verdict(5))!r}); {code}"])
    assert CallingRun(tmp_path, provider="mailbox", agent_command=command).judge().total == total


@pytest.mark.parametrize("form", ["%s", 'I read {a} and {"b": 1}. %s Done {ok}.', "<think>{hm}</think>%s"])
def test_the_reply_is_found_among_other_braces(form):
    reply = json.dumps(verdict(5))
    assert reply_format.unwrapped(form % reply) == reply


def test_a_broken_reply_is_not_taken_for_an_object_inside_it():
    broken = json.dumps(verdict(5)).replace(",", "", 1)
    assert reply_format.unwrapped(broken) == broken
