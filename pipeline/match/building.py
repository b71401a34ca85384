"""Getting a working build from the builder: its program is tried, and goes back until it is mended."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...agents import roles
from ...schemas import jobs
from ...schemas.canonical import canonical_json
from ...schemas.errors import LoopError
from ...schemas.programs import ProgramTrial
from ...schemas.replies import Build, BuilderCommand, Order
from ...schemas.transactions import Reply
from ..runtime import specs
from ..runtime.calls import asking, paid_calls
from ..runtime.context import Run, StopRun
from ..runtime.live_scene import HANGS, LiveScene
from ..runtime.storage import history
from ..runtime.tasks import Task, gather
from ..runtime.workers.process import WorkerLostError
from . import props, round_files
from .drafts import Draft
from .worker_messages import ProgramJob

COMMAND_SECONDS = 120
"""A trial that takes longer on the worker counts as a hang."""
MAX_MENDS = 5
"""How often one round's program goes back to the builder."""
NO_ORDERS = "Generated meshes cannot be ordered in this run: model the object."


@dataclass(frozen=True)
class WorkingBuild:
    """A build whose commands the worker has applied."""

    reply: Build
    """The first, which has the plan."""
    commands: list[BuilderCommand]
    replaced: frozenset[str] = frozenset()
    """The objects that go with the sections that it replaces."""
    program: str = ""
    compiled: Path | None = None
    """None for a reply of commands, which has no program."""
    uses_pixels: bool = False


MendBriefMaker = Callable[[Draft, ProgramTrial], Task[paid_calls.Brief]]


def ask_builder(
    run: Run,
    live: LiveScene,
    inputs: object,
    compose: paid_calls.BriefMaker,
    compose_mend: MendBriefMaker,
    modelers: list[Task[Build | None]],
) -> Task[WorkingBuild]:
    """Errors go back until the program works. Slips go back once, and never cost a program that works."""
    number = len(run.state.rounds)
    step, draft = f"round-{number}/builder", Draft((round_files.current_program(run.folder, run.state),))
    asked = asking.ask(run, roles.BUILDER, step, inputs, compose, partial(_check_first, run, live, draft))
    reply, *remodelled = yield from gather([asked, *modelers])
    assert reply
    first, check = reply.model_copy(), partial(_try_commands, run, live)
    working, scope = None, canonical_json(run.state.match.scope)
    for mend in range(1, MAX_MENDS + 2):
        if reply.commands:
            return WorkingBuild(reply, reply.commands)
        first = first.model_copy(
            update={"fit": first.fit and reply.fit, **dict(first.departures.joined(reply.departures))}
        )
        draft = draft.after(reply, *filter(None, remodelled if mend == 1 else ()))
        stem = (
            round_files.round_folder(run.folder, number)
            / round_files.DRAFTS
            / paid_calls.digest([inputs, scope, draft.text])
        )
        trial = yield from _try_program(run, live, draft, stem)
        if not trial.errors:
            was_told = working is not None
            working = WorkingBuild(
                first,
                trial.commands,
                frozenset(trial.replaced),
                draft.text,
                _compiled(stem),
                trial.uses_pixels,
            )
            if was_told or not (trial.slips or draft.unapplied):
                return working
        if mend > MAX_MENDS:
            break
        problems = [*trial.errors, *draft.unapplied, *trial.slips]
        run.options.log(f"The program goes back to the builder: {' '.join(problems)}")
        try:
            mending = partial(compose_mend, draft, trial)
            reply = yield from asking.ask(run, roles.BUILDER, step, [inputs, "mend", mend], mending, check)
        except (StopRun, asking.UnusableRepliesError) as error:
            if working is None or (
                isinstance(error, StopRun) and error.reason not in ("cost_cap", "time_limit")
            ):
                raise
            break
    if working:
        return working
    asking.give_up(run, step, [inputs, "mend", MAX_MENDS])  # Resuming keeps the program, and asks once more.
    raise LoopError(f"The builder's program still fails after {MAX_MENDS} corrections. {trial.errors[0]}")


def _compiled(stem: Path) -> Path:
    return stem.with_suffix(".compiled.json")


def _has_forbidden_order(run: Run, commands: list[BuilderCommand]) -> bool:
    return run.state.meshes != "fal" and any(isinstance(command, Order) for command in commands)


def _try_program(run: Run, live: LiveScene, draft: Draft, stem: Path) -> Task[ProgramTrial]:
    """The result is kept, so that a resumed run neither runs the program again nor finds otherwise."""
    if draft.syntax_error:
        return ProgramTrial(errors=[draft.syntax_error])
    if (kept := stem.with_suffix(".json")).exists():
        return ProgramTrial.read(kept)
    state, number = run.state, len(run.state.rounds)
    base, earlier = state.base(state.current), round_files.programmed(run.folder, state)
    folders = [round_files.round_folder(run.folder, round_.number) for round_ in earlier]
    snapshot = (
        folders[0] if earlier else round_files.round_folder(run.folder, number)
    ) / round_files.SNAPSHOT
    origin: list[str] | None = base
    if earlier:
        edited = any(act.kind in ("scene_edit", "revert") for act in state.interventions)
        origin = state.base(earlier[0].parent) if edited or not snapshot.exists() else None

    def job(copy: jobs.WorkerCopy) -> ProgramJob:
        return ProgramJob(
            scene=copy,
            number=number,
            program=draft.text,
            snapshot=str(snapshot),
            origin=origin,
            before=str(folders[-1] / round_files.COMPILED) if earlier else None,
            compiled=str(_compiled(stem)),
            spec=specs.sealed(state).spec,
        )

    trial = yield from live.try_program(base, job)
    if _has_forbidden_order(run, trial.commands):
        trial = ProgramTrial(errors=[NO_ORDERS])
    trial.write(kept)
    return trial


def _check_first(run: Run, live: LiveScene, draft: Draft, reply: Build) -> Task[None]:
    """With nothing done there is nothing to mend, so the whole request goes back."""
    if not reply.commands and (changed := draft.after(reply)).text.split() == draft.text.split():
        raise asking.InvalidReplyError(" ".join(["It leaves the program as it is.", *changed.unapplied]))
    yield from _try_commands(run, live, reply)


def _try_commands(run: Run, live: LiveScene, reply: Build) -> Task[None]:
    """A reply of commands is taken whole or refused whole."""
    if not reply.commands:
        return
    if _has_forbidden_order(run, reply.commands):
        raise asking.InvalidReplyError(NO_ORDERS)
    state = run.state
    transaction = history.named_transaction(
        len(state.rounds), "build", props.with_placeholders(reply.commands)
    )
    try:
        tried = yield from live.run_on_worker_copy(
            state.base(state.current),
            lambda copy: jobs.TrialJob(scene=copy, transaction=transaction),
            Reply,
            seconds=COMMAND_SECONDS,
        )
    except WorkerLostError:
        raise asking.InvalidReplyError(HANGS) from None
    if tried.error:
        raise asking.InvalidReplyError(tried.error.sentence())
