"""Replies that any agent or person leaves in the request's folder, or that an agent prints."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from ...schemas.base import short_folder, write_atomic
from ...schemas.calls import PROMPT, Connection, Outcome
from ...schemas.jobs import AskJob
from .. import command_line, reply_format
from ..processes import ProcessTree
from .agent_presets import PRESETS

TIMEOUT_SECONDS = 1_800
"""For an agent."""
LOG = "agent.log"
PRINTED_BYTES = 4 * 2**20
"""How much of the end of an agent's standard output is read."""
QUOTED_CHARACTERS = 200
_running: set[ProcessTree] = set()


class AgentExit(NamedTuple):
    code: int | None
    """None if it ran out of time."""
    printed: str


def answer(job: AskJob, connection: Connection) -> Outcome:
    folder = Path(job.folder)
    if preset := PRESETS.get(connection.agent):
        images = [picture.file for picture in job.request.pictures]
        # Agents obey settings in and above their folder, and a run's folder may be a stranger's.
        with tempfile.TemporaryDirectory(prefix="design-loop-", ignore_cleanup_errors=True) as name:
            for image in images:
                shutil.copyfile(folder / image, Path(name, image))
            for file, text in preset.files.items():
                Path(name, file).write_text(text, encoding="utf-8")
            return _ask_agent(job, preset.label, preset.words(images, connection.model), Path(name))
    if not connection.agent_command:
        return Outcome()
    words = [word.replace("{folder}", str(folder)) for word in command_line.split(connection.agent_command)]
    return _ask_agent(job, "The agent command", words, folder)


def stop_agents() -> None:
    for agent in list(_running):
        agent.kill_all()


def _ask_agent(job: AskJob, label: str, words: list[str], working_folder: Path) -> Outcome:
    folder = Path(job.folder)
    reply = folder / job.request.reply_name
    try:
        code, printed = _run(words, working_folder, folder)
    except OSError as error:
        return Outcome(problem=f'{label} "{words[0]}" did not start: {error.strerror}.')
    # A failed agent may print its error as JSON.
    if code == 0 and not reply.exists() and reply.suffix == ".json":
        text = reply_format.unwrapped(printed)
        if text.startswith("{"):
            write_atomic(reply, text.encode())
    if reply.exists():
        return Outcome(status="accepted")
    ending = (
        f"was stopped after {TIMEOUT_SECONDS // 60} minutes" if code is None else f"ended with code {code}"
    )
    said = _last_line(folder / LOG)
    saying = f', saying "{said}"' if said else ""
    return Outcome(problem=f"{label} {ending} and left no {reply.name}{saying}; see {folder / LOG}.")


def _run(words: list[str], working_folder: Path, folder: Path) -> AgentExit:
    program = command_line.find_program(words[0])  # It starts in another folder.
    command, environment = command_line.for_launching([str(program or words[0]), *words[1:]])
    if program:  # A script finds its interpreter, such as node, beside itself.
        environment["PATH"] = os.pathsep.join([*os.get_exec_path(), str(program.parent)])
    with (
        (folder / PROMPT).open("rb") as prompt,
        (folder / LOG).open("wb") as log,
        tempfile.TemporaryFile() as output,
    ):
        agent = ProcessTree(
            command,
            cwd=short_folder(working_folder),
            env=environment,
            stdin=prompt,
            stdout=output,
            stderr=log,
        )
        _running.add(agent)
        try:
            code: int | None = agent.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            agent.kill_all()
            code = None
        finally:
            _running.discard(agent)
        output.seek(max(output.seek(0, os.SEEK_END) - PRINTED_BYTES, 0))
        printed = output.read()
        log.seek(0, os.SEEK_END)
        log.write(printed)
    return AgentExit(code, printed.decode(errors="replace"))


def _last_line(log: Path) -> str:
    """It usually says what is wrong, such as that nobody is signed in."""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - PRINTED_BYTES, 0))
        lines = file.read().decode(errors="replace").strip().splitlines()
    return lines[-1].strip()[:QUOTED_CHARACTERS] if lines else ""
