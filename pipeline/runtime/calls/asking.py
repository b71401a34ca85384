"""Getting a valid reply from an agent: an invalid one goes back with its errors, at most twice."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ....agents.roles import R, Role, prompt
from ....schemas.calls import OUT_OF_CONTEXT
from ....schemas.errors import InputError, LoopError
from ....schemas.jobs import ImportImageJob
from ....schemas.state import Target
from ..context import Run
from ..tasks import Task, completed
from .paid_calls import Brief, BriefMaker, call_once, digest, reply_path

TRIES = 3
QUOTED_REPLY_BYTES = 60_000
"""How much of a refused reply goes back with its errors; a runaway one must not fill the prompt."""


class InvalidReplyError(Exception):
    """Its message goes back to the agent."""


class UnusableRepliesError(LoopError):
    """Every try was refused."""


def ask(
    run: Run,
    role: Role[R],
    step: str,
    inputs: object,
    compose: BriefMaker,
    check: Callable[[R], Task[None]] = completed,
) -> Task[R]:
    """A reply that fits the role's schema and passes `check`, which raises `InvalidReplyError` if not.

    `step` and `inputs` identify the request, so that a resumed run reuses the reply that it has.
    """

    def read(path: Path) -> Task[R]:
        assert role.reply
        try:
            reply = role.reply.read(path)
        except InputError as error:
            raise InvalidReplyError(str(error)) from None
        yield from check(reply)
        return reply

    reply: R = yield from _ask_until_valid(run, role, step, inputs, compose, read)
    return reply


def ask_for_image(
    run: Run, role: Role[Any], step: str, compose: BriefMaker, destination: Path
) -> Task[Target]:
    """A generated image, converted and written to `destination`."""

    def read(path: Path) -> Task[Target]:
        try:
            return (
                yield from run.renderer.run(
                    ImportImageJob(source=str(path), destination=str(destination)), Target
                )
            )
        except InputError as error:
            raise InvalidReplyError(str(error)) from None

    image: Target = yield from _ask_until_valid(run, role, step, [], compose, read)
    return image


def _ask_until_valid(
    run: Run,
    role: Role[Any],
    step: str,
    inputs: object,
    compose: BriefMaker,
    read: Callable[[Path], Task[Any]],
) -> Task[Any]:
    retry = ""
    for attempt in range(1, TRIES + 1):
        call = yield from call_once(run, role, step, [inputs, attempt], partial(_with_retry, compose, retry))
        path = reply_path(run, call, role)
        if call.outcome.problem.startswith(OUT_OF_CONTEXT):
            call.inputs = ""  # So that resuming asks again, once the user has made room.
            raise LoopError(f"{call.outcome.problem} Then resume the run.")
        try:
            if call.outcome.problem:
                raise InvalidReplyError(call.outcome.problem)
            return (yield from read(path))
        except InvalidReplyError as error:
            problem = str(error).replace(str(path), path.name)  # The user's folders are no one's business.
        run.options.log(f"The reply in {call.folder} was refused: {problem}")
        if role.reply:
            earlier = (
                path.read_bytes()[:QUOTED_REPLY_BYTES].decode(errors="replace")
                if path.exists()
                else "(nothing)"
            )
            retry = "\n\n" + prompt("retry", problem=problem, reply=earlier)
    give_up(run, step, inputs)
    raise UnusableRepliesError(f"The {role.name} agent gave {TRIES} unusable replies. The last: {problem}")


def give_up(run: Run, step: str, inputs: object) -> None:
    """Set a request's replies aside, so that resuming asks afresh."""
    keys = {digest([inputs, attempt]) for attempt in range(1, TRIES + 1)}
    for call in run.state.calls:
        if call.step == step and call.inputs in keys:
            call.inputs = ""


def _with_retry(compose: BriefMaker, retry: str) -> Task[Brief]:
    brief = yield from compose()
    return replace(brief, prompt=brief.prompt + retry)
