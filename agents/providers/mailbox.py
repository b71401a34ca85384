"""Replies that any agent or person leaves in the request's folder."""

import subprocess
from pathlib import Path

from ...schemas.base import short_folder
from ...schemas.calls import PROMPT, Connection, Outcome
from ...schemas.jobs import AskJob
from .. import command_line
from ..processes import ProcessTree

TIMEOUT_SECONDS = 1_800
"""For an agent command."""
_running: set[ProcessTree] = set()


def answer(job: AskJob, connection: Connection) -> Outcome:
    folder = Path(job.folder)
    if not connection.agent_command:
        return Outcome()
    words = [word.replace("{folder}", str(folder)) for word in command_line.split(connection.agent_command)]
    words[0] = str(command_line.find_program(words[0]) or words[0])  # It starts in another folder.
    command, environment = command_line.for_launching(words)
    with (folder / PROMPT).open("rb") as prompt, (folder / "agent.log").open("wb") as log:
        try:
            agent = ProcessTree(
                command, cwd=short_folder(folder), env=environment, stdin=prompt, stdout=log, stderr=log
            )
        except OSError as error:
            return Outcome(problem=f'The agent command "{words[0]}" did not start: {error.strerror}.')
    _running.add(agent)
    try:
        ending = f"ended with code {agent.wait(TIMEOUT_SECONDS)}"
    except subprocess.TimeoutExpired:
        agent.kill_all()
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
        agent.kill_all()
