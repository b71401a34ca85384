"""Replies that any agent or person leaves in the request's folder."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

from ...schemas.calls import Connection, Outcome
from ...schemas.jobs import AskJob

TIMEOUT_SECONDS = 1_800
_running: set[subprocess.Popen[bytes]] = set()


def arguments(command: str) -> list[str]:
    """The command's words. No shell runs it, so nothing in a folder's name is ever interpreted."""
    return (
        [word.strip('"') for word in shlex.split(command, posix=False)]
        if os.name == "nt"
        else shlex.split(command)
    )


def answer(job: AskJob, connection: Connection) -> Outcome:
    folder = Path(job.folder)
    if not connection.agent_command:
        return Outcome()
    words = [word.replace("{folder}", str(folder)) for word in arguments(connection.agent_command)]
    words[0] = str(Path(shutil.which(words[0]) or words[0]).absolute())  # It starts in another folder.
    with (folder / "prompt.md").open("rb") as prompt, (folder / "agent.log").open("wb") as log:
        try:
            agent = subprocess.Popen(
                words, cwd=folder, stdin=prompt, stdout=log, stderr=log, start_new_session=True
            )
        except OSError as error:
            return Outcome(problem=f'The agent command "{words[0]}" did not start: {error.strerror}.')
    _running.add(agent)
    try:
        ending = f"ended with code {agent.wait(TIMEOUT_SECONDS)}"
    except subprocess.TimeoutExpired:
        _kill(agent)
        ending = f"was stopped after {TIMEOUT_SECONDS // 60} minutes"
    finally:
        _running.discard(agent)
    if (folder / job.request.reply_name).exists():
        return Outcome(status="accepted")
    return Outcome(
        problem=f"The agent command {ending} and left no {job.request.reply_name}; see {log.name}."
    )


def stop_agents() -> None:
    for agent in list(_running):
        _kill(agent)


def _kill(agent: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if os.name == "nt":
            agent.kill()
        else:
            os.killpg(agent.pid, signal.SIGKILL)
