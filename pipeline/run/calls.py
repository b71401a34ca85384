"""Asking an agent: never paying twice for one question, and sending invalid replies back."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...agents.catalog import Catalog
from ...agents.roles import R, Role, prompt
from ...agents.worker import OUTCOME
from ...schemas.calls import Call, Outcome, Request
from ...schemas.errors import InputError, LoopError
from ...schemas.fit import Picture
from ...schemas.jobs import AskJob
from .context import Run, Stop
from .workers import Task, WorkerLostError

TRIES = 3
SETTLE_SECONDS = 1


class InvalidReplyError(Exception):
    """Its message goes back to the agent."""


@dataclass
class Brief:
    prompt: str
    pictures: list[tuple[Path, Picture]] = field(default_factory=list)
    image_size: list[int] | None = None


def ready(value: Any) -> Task[Any]:
    """A task that has nothing to wait for."""
    yield from ()
    return value


def ask(
    run: Run,
    role: Role[R],
    step: str,
    inputs: object,
    compose: Callable[[], Task[Brief]],
    check: Callable[[R], Task[None]] = ready,
) -> Task[R]:
    """A valid reply. `compose` runs only if this step has not been asked with these inputs before."""

    def read(path: Path) -> Task[R]:
        assert role.reply
        try:
            reply = role.reply.read(path)
        except InputError as error:
            raise InvalidReplyError(str(error)) from None
        yield from check(reply)
        return reply

    reply: R = yield from exchange(run, role, step, inputs, compose, read)
    return reply


def exchange(
    run: Run,
    role: Role[Any],
    step: str,
    inputs: object,
    compose: Callable[[], Task[Brief]],
    read: Callable[[Path], Task[Any]],
) -> Task[Any]:
    retry, refused = "", []
    for attempt in range(1, TRIES + 1):
        digest = hashlib.sha256(json.dumps([inputs, attempt]).encode()).hexdigest()[:16]
        call = yield from _answered(run, role, step, digest, compose, retry)
        path = _reply_path(run, call, role)
        try:
            if call.outcome.problem:
                raise InvalidReplyError(call.outcome.problem)
            return (yield from read(path))
        except InvalidReplyError as error:
            problem = str(error)
        refused.append(call)
        run.attendance.log(f"The {role.name}'s reply {attempt} was refused: {problem}")
        if role.reply:
            earlier = path.read_bytes()[:60_000].decode(errors="replace") if path.exists() else "(nothing)"
            retry = "\n\n" + prompt("retry", problem=problem, reply=earlier)
    for call in refused:
        call.inputs = ""  # Resuming asks afresh.
    raise LoopError(f"The {role.name} gave {TRIES} unusable replies. The last: {problem}")


def _reply_path(run: Run, call: Call, role: Role[Any]) -> Path:
    return run.folder / call.folder / ("reply.json" if role.reply else "reply.png")


def _answered(
    run: Run, role: Role[Any], step: str, digest: str, compose: Callable[[], Task[Brief]], retry: str
) -> Task[Call]:
    connection = run.attendance.connection
    call = next((call for call in run.state.calls if (call.step, call.inputs) == (step, digest)), None)
    if call:
        _catch_up(run, call, role)
        if call.outcome.status == "unknown":
            _doubt(run, call)
            call.inputs, call = "", None  # It stays counted as spent.
    by_hand = connection.provider == "mailbox" and not connection.agent_command
    posted = (
        call
        and by_hand
        and call.provider == "mailbox"
        and (run.folder / call.folder / "request.json").exists()
    )
    if call is None or (call.outcome.status != "accepted" and not posted):
        run.check_time()
        brief = yield from compose()
        call = yield from _send(
            run, role, step, digest, Brief(brief.prompt + retry, brief.pictures, brief.image_size), call
        )
    if call.outcome.status == "unknown":
        _doubt(run, call)
    if call.outcome.status != "accepted":
        if not by_hand:
            raise LoopError(f"{call.outcome.problem} Nothing was charged; resume the run to try again.")
        yield from _await_mail(run, call, role)
    return call


def _send(run: Run, role: Role[Any], step: str, digest: str, brief: Brief, call: Call | None) -> Task[Call]:
    state, connection = run.state, run.attendance.connection
    catalog = Catalog(connection)
    ceiling = catalog.ceiling(role, len(brief.prompt) + len(role.format_text()), len(brief.pictures))
    run.check_cost(ceiling)
    if call is None:
        folder = f"calls/{len(state.calls) + 1:03}-{role.name}"
        state.calls.append(
            call := Call(step=step, inputs=digest, folder=folder, provider=connection.provider)
        )
    call.provider, call.model = connection.provider, catalog.model(role)
    call.outcome = Outcome(status="submitting", cost_usd=ceiling)
    (run.folder / call.folder / OUTCOME).unlink(missing_ok=True)
    run.save()
    pictures = [picture for _, picture in brief.pictures]
    job = AskJob(
        folder=str(run.folder / call.folder),
        request=Request(
            step=step, role=role.name, model=call.model, pictures=pictures, image_size=brief.image_size
        ),
        prompt=brief.prompt,
        sources=[str(path) for path, _ in brief.pictures],
        ceiling=ceiling,
        repeat=sum(other.step == step and other.outcome.status == "accepted" for other in state.calls),
    )
    run.paying += bool(ceiling)
    try:
        yield from run.agents.run(job, Outcome)
    except WorkerLostError:
        if not (run.folder / call.folder / OUTCOME).exists():
            raise
    finally:
        run.paying -= bool(ceiling)
        _catch_up(run, call, role)
    run.save()
    yield  # A cancel that was waiting for this reply takes effect here.
    return call


def _catch_up(run: Run, call: Call, role: Role[Any]) -> None:
    """Learn from the call's folder how far it got. The worker notes `submitting` there before it sends."""
    if call.outcome.status == "submitting":
        path = run.folder / call.folder / OUTCOME
        # With no note the worker had not sent it. One that is being stopped may yet, so look again later.
        call.outcome = Outcome.read(path) if path.exists() else Outcome()
    elif call.outcome.status == "not_sent" and (run.folder / call.folder / OUTCOME).exists():
        call.outcome = Outcome.read(run.folder / call.folder / OUTCOME)
    if call.outcome.status == "submitting":
        call.outcome.status, call.outcome.problem = "unknown", "The run stopped while a call was under way."
    reply = _reply_path(run, call, role)
    if call.outcome.status != "accepted" and reply.exists() and not _being_written(reply, run):
        call.outcome.status, call.outcome.problem = "accepted", ""


def _being_written(reply: Path, run: Run) -> bool:
    return run.attendance.window and 0 <= time.time() - reply.stat().st_mtime < SETTLE_SECONDS


def _doubt(run: Run, call: Call) -> None:
    message = (
        f"{call.outcome.problem} It may have been charged, so {call.outcome.cost_usd:.2f} USD is counted "
        "as spent. Send it again?"
    )
    run.decide("unknown_call", call.folder, message)


def _await_mail(run: Run, call: Call, role: Role[Any]) -> Task[None]:
    path = _reply_path(run, call, role)
    if not run.attendance.window:
        raise Stop.waiting(
            "reply", call.folder, f"Answer the request in {path.parent} with a {path.name}, then resume."
        )
    run.announce(f"Waiting for a reply in {call.folder}")
    with run.clock_stopped():
        while call.outcome.status != "accepted":
            yield
            _catch_up(run, call, role)
    run.save()
