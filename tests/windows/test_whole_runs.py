"""The pip command, in processes of its own, in folders named as people name them."""

import json
import subprocess
import sys
import time

import psutil
import pytest
from design_loop.agents import command_line
from design_loop.pipeline.runtime.storage import folder
from support.project import Project
from support.service import lift, verdict

PROGRAM = [sys.executable, "-c", "from design_loop.pipeline.cli.main import console; console()"]
PATIENCE_SECONDS = 600
# Its arguments: the replies by role, a file to create before it hangs (or "-"), and the request's folder.
AGENT = """
import json, os, pathlib, sys, time
replies, mark, folder = json.loads(pathlib.Path(sys.argv[1]).read_bytes()), sys.argv[2], pathlib.Path(sys.argv[3])
assert sys.stdin.buffer.read() == (folder / "prompt.md").read_bytes()
if mark != "-":
    pathlib.Path(mark + ".new").write_text(str(os.getpid()))
    os.rename(mark + ".new", mark)
    time.sleep(3600)
role = json.loads((folder / "request.json").read_bytes())["role"]
(folder / "reply.json").write_text(json.dumps(replies[role]))
"""
# It owns a console, starts the command in it, and presses Ctrl+C there when it is told to.
CONSOLE = """
import os, signal, subprocess, sys
command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stdout)
signal.signal(signal.SIGINT, lambda *_: None)
sys.stdin.readline()
os.kill(0, signal.CTRL_C_EVENT)
sys.exit(command.wait())
"""


def run(*words):
    done = subprocess.run([*PROGRAM, *map(str, words)], capture_output=True, timeout=PATIENCE_SECONDS)
    return done.returncode, (done.stdout + done.stderr).decode()


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def has_failed(home):
    states = home.glob(f"{folder.ROOT}/*/*/{folder.STATE}")
    return any(folder.read_state(path.parent).status == "failed" for path in states)


def match(project):
    files = [project.scene, "--target", project.target, "--out", project.out]
    return ["match", *files, "--provider", "mailbox", "--tier", "pro", "--max-rounds", 1, "--note", "plain", "--yes"]  # fmt: skip


def agent(home, mark="-"):
    """A wrapper as npm installs them, named without its suffix."""
    (tools := home.with_name("npm tools")).mkdir(exist_ok=True)
    (tools / "agent.py").write_text(AGENT)
    (tools / "agent.cmd").write_text(f'@"{sys.executable}" "%~dp0agent.py" %*\n')
    (tools / "agent").write_text("#!/bin/sh\n")
    (home / "replies.json").write_text(json.dumps({"judge": verdict(4), "builder": lift(0.45)}))
    return ["--agent-command", f'"{tools / "agent"}" "{home / "replies.json"}" "{mark}" {{folder}}']


def test_the_demo(home):
    code, said = run("demo", "--out", home)
    assert code == 0 and str(home / "match.png") in said, said
    state = folder.read_state(folder.find(home, "still_life"))
    assert state.rounds[state.result].error < 0.01 * state.rounds[0].error
    assert run("check", home / "asset/robot.usda")[0] == 0


def test_a_mailbox_run_goes_on_as_printed_in_a_long_path(home):
    (deep := home / ("client " * 40)[: 235 - len(str(home))].strip() / ("shot " * 9).strip()).mkdir(
        parents=True
    )
    project = Project(deep)
    code, said = run(*match(project))
    assert code == 3 and len(str(project.run)) > 300, said
    (project.run / "calls/001-judge/reply.json").write_text(json.dumps(verdict(4)), encoding="utf-16")
    printed = next(line for line in said.splitlines() if line.startswith("Next: "))
    code, said = run(*command_line.split(printed)[2:], *agent(home))
    assert code == 0, said
    assert project.state.model_calls == 3 and project.out.exists()


def test_a_batch(home):
    (home / "list.csv").write_text("name,template\ncon,box\nÉtui,box\n", encoding="utf-8-sig")
    code, said = run("batch", home / "list.csv", "--out", home / "out", "--jobs", 2, "--yes")
    assert code == 0, said
    assert {path.parent.name for path in home.glob("out/*/robot.usda")} == {"con_", "Étui"}


@pytest.mark.parametrize("ending", ["kill", "Ctrl+C"])
def test_a_run_that_is_stopped_leaves_no_process_and_resumes(home, ending):
    project, mark = Project(home), home / "asked"
    words = [*PROGRAM, *map(str, match(project)), *agent(home, mark), "--json"]
    command = words if ending == "kill" else [sys.executable, "-c", CONSOLE, *words]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, creationflags=subprocess.CREATE_NO_WINDOW, **pipes) as process:
        until(lambda: mark.exists() or has_failed(home))
        family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
        assert int(mark.read_text()) in family
        if ending == "kill":
            process.kill()
        else:
            said = json.loads(process.communicate(b"\n", PATIENCE_SECONDS)[0])
            assert (process.returncode, said["status"]) == (1, "cancelled")
    until(lambda: not set(family) & set(psutil.pids()))
    code, said = run("resume", project.run, "--yes", *agent(home))
    assert code == 0, said
    assert len(project.state.rounds) == 2 and project.out.exists()


def test_a_program_from_notepad_is_applied_and_an_endless_one_is_stopped(home):
    project, program = Project(home), home / "Tür.py"
    program.write_bytes("with section('Tür'):\r\n\tbox((1, 0.05, 2))\r\n".encode("utf-8-sig"))
    code, output = run("apply", project.scene, program, "--out", project.out)
    assert code == 0 and "Created Tür Box" in output, output
    program.write_text("n = 1\nwhile n: n += 1\n")
    code, output = run("apply", project.scene, program, "--out", home / "never.blend")
    assert code == 2 and "Line 2" in output and not (home / "never.blend").exists(), output
