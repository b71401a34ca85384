"""One call to an agent or service, through the states that keep it from being paid for twice."""

import contextlib
import hashlib
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Final

from ....agents.catalog import Catalog
from ....agents.providers import registry
from ....agents.roles import MESHES, REASONING_TOKENS, ROLES, Role
from ....agents.worker import OUTCOME
from ....schemas.base import file_hash, remove_file
from ....schemas.calls import CUT_OFF, Call, Outcome, Picture, Request
from ....schemas.errors import LoopError
from ....schemas.jobs import AskJob
from ..context import Run, StopRun
from ..tasks import Task, gather
from ..workers.process import WorkerLostError

SETTLE_SECONDS = 1
"""A mailbox reply that changed more recently than this may still be being written."""
MESH_REPLY: Final = "reply.glb"


@dataclass
class Brief:
    """What a request shows an agent: the prompt, and each picture with the file that it comes from."""

    prompt: str
    pictures: list[tuple[Path, Picture]] = field(default_factory=list)
    image_size: list[int] | None = None


BriefMaker = Callable[[], Task[Brief]]
"""Called only if a request must be sent, since making its brief can take renders."""


def bullets(lines: Iterable[str]) -> str:
    """A Markdown list, for a prompt."""
    return "\n".join(f"- {line}" for line in lines) or "None."


def digest(inputs: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:16]


def reply_path(run: Run, call: Call, role: Role[Any]) -> Path:
    return run.folder / call.folder / role.reply_name


def is_paid_for(run: Run, step: str) -> bool:
    """A call in doubt is counted as spent, and has its own question before it is paid for again."""
    return any(
        call.step == step and call.inputs and call.outcome.status not in ("not_sent", "rejected")
        for call in run.state.calls
    )


def call_once(run: Run, role: Role[Any], step: str, inputs: object, compose: BriefMaker) -> Task[Call]:
    """The call for this step and these inputs, once it has ended. `compose` runs only if it must be sent."""
    connection, key = run.options.connection, digest(inputs)
    call = next((call for call in run.state.calls if (call.step, call.inputs) == (step, key)), None)
    if call:
        _refresh_outcome(run, call, role)
        if call.outcome.status == "unknown" or _is_damaged(run, call, role):
            _ask_to_resend(run, call, role)
            call.inputs = ""  # It stays counted as spent, but no longer answers this step.
            call = None
    by_hand = Catalog(connection).provider(role).uses_mailbox and not connection.launches_agent
    posted = (
        call
        and by_hand
        and registry.lookup(call.provider).uses_mailbox
        and (run.folder / call.folder / "request.json").exists()
    )
    if call is None or (call.outcome.status != "accepted" and not posted):
        if not role.reviews:
            run.check_time()
        _resolve_lost_calls(run, role, step)
        call = yield from _send(run, role, step, key, (yield from compose()), call)
    if _is_uncollected(run, call):
        yield from _collect(run, call)
    while run.cancelling:
        yield  # A cancel that was waiting for this reply takes effect here.
    if call.outcome.status == "unknown":
        _ask_to_resend(run, call, role)
    if call.outcome.status != "accepted":
        if not by_hand:
            raise LoopError(f"{call.outcome.problem} Nothing was charged; resume the run to try again.")
        yield from _await_mail(run, call, role)
    return call


def collect_ordered_meshes(run: Run) -> Task[None]:
    """They expire, so a resumed run fetches them before a question, a limit or an edit can pass them by."""
    if not (run.options.connection.fal_key and run.options.online):
        return
    service = registry.MESH_SERVICE.name
    orders = [call for call in run.state.calls if call.provider == service and call.model in MESHES]
    for call in orders:
        _refresh_outcome(run, call, MESHES[call.model])
    if waiting := [_collect(run, call) for call in orders if _is_uncollected(run, call)]:
        run.announce("Collecting the meshes that are paid for")
        with contextlib.suppress(LoopError):  # The step that needs a mesh tries again, and reports it.
            yield from gather(waiting)


def _is_uncollected(run: Run, call: Call) -> bool:
    """Whether a mesh is ordered and not yet downloaded.

    One that seemed to have expired counts too, since asking for it again is free.
    """
    failed = call.outcome.status == "accepted" and call.outcome.problem
    if not (call.inputs and call.outcome.request_id) or failed:
        return False
    return not (run.folder / call.folder / MESH_REPLY).exists()


def _collect(run: Run, call: Call) -> Task[None]:
    request = Request(step=call.step, role=call.model, model=call.model, reply_name=MESH_REPLY)
    service = registry.MESH_SERVICE.name
    job = AskJob(folder=str(run.folder / call.folder), provider=service, request=request, bought=call.outcome)
    run.paid_calls_in_flight += 1
    try:
        call.outcome = yield from run.agents.run(job, Outcome)
    finally:
        run.paid_calls_in_flight -= 1
    run.save()


def _resolve_lost_calls(run: Run, role: Role[Any], step: str) -> None:
    """A note or an edit changes a request, but does not ask for a lost one to be paid for again."""
    for call in run.state.calls:
        if call.step == step and call.inputs:
            _refresh_outcome(run, call, role)
            if call.outcome.status == "unknown":
                _ask_to_resend(run, call, role)
                call.inputs = ""


def _with_room(run: Run, role: Role[Any], step: str, catalog: Catalog) -> Role[Any]:
    """The role with a higher limit for each cut-off reply. At the same one, a call is paid for in vain."""
    model, most = catalog.model(role), catalog.provider(role).dialect.max_output_tokens
    earlier = [call for call in run.state.calls if (call.step, call.model) == (step, model)]
    cut_offs = sum(call.outcome.problem == CUT_OFF for call in earlier)
    limit = role.max_tokens + cut_offs * REASONING_TOKENS
    if limit - REASONING_TOKENS >= most:
        raise LoopError(f"{model} was cut off at its highest limit: resume the run with another model.")
    return replace(role, max_tokens=min(limit, most)) if cut_offs else role


def _send(run: Run, role: Role[Any], step: str, key: str, brief: Brief, call: Call | None) -> Task[Call]:
    """Record the call as under way, at its highest price, then have the agent worker send it."""
    state, catalog, budget = run.state, Catalog(run.options.connection), run.options.budget
    role = _with_room(run, role, step, catalog)
    ceiling = catalog.ceiling(role, len(brief.prompt) + len(role.format_text()), len(brief.pictures))
    provider = catalog.provider(role)
    send_at = time.monotonic()
    if budget and provider.metered:
        send_at += budget.turn()
    while run.cancelling or time.monotonic() < send_at:
        yield  # On a cancel, only calls that are already under way are waited for.
    run.check_cost(ceiling)
    if call is None:
        folder = f"calls/{len(state.calls) + 1:03}-{role.name}"
        call = Call(step=step, inputs=key, folder=folder, provider=provider.name)
        state.calls.append(call)
    call.provider, call.model = provider.name, catalog.model(role)
    call.outcome = Outcome(status="submitting", cost_usd=ceiling)
    remove_file(run.folder / call.folder / OUTCOME)
    run.save()
    request = Request(step=step, role=role.name, model=call.model, reply_name=role.reply_name)
    request.pictures, request.image_size = [picture for _, picture in brief.pictures], brief.image_size
    if role.max_tokens != ROLES[role.name].max_tokens:
        request.max_tokens = role.max_tokens
    job = AskJob(
        folder=str(run.folder / call.folder),
        provider=call.provider,
        request=request,
        prompt=brief.prompt,
        sources=[str(path) for path, _ in brief.pictures],
        ceiling=ceiling,
        repeat=sum(other.step == step and other.outcome.status == "accepted" for other in state.calls),
    )
    paid_calls = 1 if ceiling else 0
    run.paid_calls_in_flight += paid_calls
    try:
        yield from run.agents.run(job, Outcome)
    except WorkerLostError:
        if not (run.folder / call.folder / OUTCOME).exists():
            raise LoopError("The agent worker stopped before it sent anything; resume the run.") from None
    finally:
        run.paid_calls_in_flight -= paid_calls
        _refresh_outcome(run, call, role)
    run.save()
    run.reserve()
    return call


def _refresh_outcome(run: Run, call: Call, role: Role[Any]) -> None:
    """Learn from the call's folder how far it got. The worker notes `submitting` there before it sends."""
    if call.outcome.status != "accepted":
        path = run.folder / call.folder / OUTCOME
        if path.exists():
            call.outcome = Outcome.read(path)
        elif call.outcome.status == "submitting":
            call.outcome = Outcome()
    if call.outcome.status == "submitting":
        call.outcome.status, call.outcome.problem = "unknown", "The run stopped while a call was under way."
    reply = reply_path(run, call, role)
    if call.outcome.status != "accepted" and reply.exists() and not _being_written(reply, run):
        call.outcome.status, call.outcome.problem = "accepted", ""


def _being_written(reply: Path, run: Run) -> bool:
    return run.options.window and 0 <= time.time() - reply.stat().st_mtime < SETTLE_SECONDS


def _is_damaged(run: Run, call: Call, role: Role[Any]) -> bool:
    path, paid_for = reply_path(run, call, role), call.outcome.reply_sha256
    return bool(paid_for) and not (path.is_file() and file_hash(path) == paid_for)


def _ask_to_resend(run: Run, call: Call, role: Role[Any]) -> None:
    """Pause the run over a call that was lost or whose reply is damaged, unless the user has answered."""
    problem, usd = call.outcome.problem, call.outcome.cost_usd
    if call.outcome.status == "accepted":
        problem = f"{reply_path(run, call, role)} is no longer the reply that was paid for."
    elif call.outcome.request_id:
        problem += f" The {usd:.2f} USD that it cost is counted as spent."
    elif usd:
        problem += f" It may have been charged, so {usd:.2f} USD is counted as spent."
    run.decide("unknown_call", call.folder, f"{problem} Send it again?")


def _await_mail(run: Run, call: Call, role: Role[Any]) -> Task[None]:
    """In a window, wait for the reply's file. With none, pause the run until it is resumed."""
    path = reply_path(run, call, role)
    if not run.options.window:
        raise StopRun.waiting(
            "reply", call.folder, f"Answer the request in {path.parent} with a {path.name}, then resume."
        )
    with run.clock_stopped():
        while call.outcome.status != "accepted":
            run.stage = f"Waiting for a reply in {call.folder}"
            yield
            _refresh_outcome(run, call, role)
    run.save()
