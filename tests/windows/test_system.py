"""Files, paths and command lines, where Windows differs."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from design_loop.agents import command_line
from design_loop.pipeline.runtime.storage import folder, outputs
from design_loop.schemas import base
from design_loop.schemas.errors import CommandError, InputError, from_system


def test_a_file_that_another_program_holds_is_waited_for_and_then_named(home, monkeypatch):
    base.write_atomic(path := home / "state.json", b"old")
    threading.Timer(0.3, path.open("rb").close).start()
    base.write_atomic(path, b"new")
    monkeypatch.setattr(base, "BUSY_FILE_SECONDS", 0)
    with path.open("rb"), pytest.raises(PermissionError) as refusal:
        base.write_atomic(path, b"newer")
    assert f"{path}: " in str(sentence := from_system(refusal.value)) and "close it" in str(sentence)
    assert (path.read_bytes(), list(home.iterdir())) == (b"new", [path])


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"C:\Users\O'Brien\agent.exe -p", [r"C:\Users\O'Brien\agent.exe", "-p"]),
        (r'"C:\Program Files\a.exe" --in="D:\my files" \\nas\x', [r"C:\Program Files\a.exe", r"--in=D:\my files", r"\\nas\x"]),
        (r'a "say \"hi\"" ""', ["a", 'say "hi"', ""]),
        ("  ", []),
    ],
)  # fmt: skip
def test_an_agent_command_keeps_its_backslashes(command, words):
    assert command_line.split(command) == words


def test_words_reach_a_batch_file_and_come_back_from_a_printed_command_as_they_were(tmp_path):
    words = ["R&D", "%OS%", "a ^b | c", "C:\\my files\\", 'say "x & y"', "椅子", ""]
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    (tmp_path / "echo.cmd").write_text(f'@"{sys.executable}" "%~dp0echo.py" %*\n')
    command, environment = command_line.for_launching([str(tmp_path / "echo.cmd"), *words])
    assert json.loads(subprocess.check_output(command, env=environment)) == words
    printed = command_line.join([sys.executable, str(tmp_path / "echo.py"), *words])
    assert json.loads(subprocess.check_output(printed)) == words


@pytest.mark.parametrize("name", ["nul", "..\\other", "C:\\Windows\\x.png", "\\x.png"])
def test_a_stored_path_cannot_leave_the_run_folder(home, name):
    with pytest.raises(CommandError):
        base.inside(home, name)


def test_a_result_on_another_drive_is_found_again_and_a_missing_drive_is_named(home):
    missing = next(f"{letter}:\\" for letter in "QRSTUVW" if not Path(f"{letter}:\\").exists())
    out = Path(missing, "assets", "box")
    assert home / outputs.relative(home, out) == out
    with pytest.raises(InputError, match="not a writable folder"):
        outputs.check_folder(out)


def test_without_long_paths_a_deep_project_is_refused_before_anything_is_made(home, monkeypatch):
    (deep := home / ("x" * (200 - len(str(home))))).mkdir()
    make = os.mkdir

    def make_if_short(path, *rest):
        if len(str(path)) > 247:
            raise FileNotFoundError(path)
        make(path, *rest)

    monkeypatch.setattr(os, "mkdir", make_if_short)
    with pytest.raises(InputError, match="enable long paths"):
        folder.create(deep, "chair")
    assert not list(deep.iterdir())
