"""A match whose goal is the look: read the reference, solve once, and apply that at the run's strength."""

from ....schemas.errors import LoopError
from ....schemas.jobs import ImportImageJob
from ....schemas.look import LookPlan
from ....schemas.state import Target
from ...runtime.context import Run, StopRun
from ...runtime.live_scene import LiveScene
from ...runtime.storage import history, input_image
from ...runtime.storage.folder import TARGET
from ...runtime.tasks import Task
from .. import rounds
from ..worker_messages import LookJob
from .blending import PLAN, commands_at


def transfer_look(run: Run, live: LiveScene) -> Task[StopRun]:
    state = run.state
    if image := input_image.pending(run):
        run.announce("Reading the reference")
        reading = ImportImageJob(source=str(image), destination=str(run.folder / TARGET))
        input_image.accept(run, (yield from run.renderer.run(reading, Target)))
    if state.finishing:
        return StopRun("done", "accepted", "You chose to finish here.")
    input_image.verify(run)
    yield from rounds.enforce_spec(run, live)
    if not state.rounds:
        yield from rounds.record(run, live, "start", [])
    if state.rounds[-1].rejected:
        state.result = 0
        return StopRun(
            "done", "accepted", "The look is taken back. Try a lower strength or another reference."
        )
    plan = yield from _applied_plan(run, live)
    for warning in plan.warnings:
        run.warn(warning)
    state.result = len(state.rounds) - 1
    return StopRun("done", "look_applied", " ".join(plan.seen))


def _applied_plan(run: Run, live: LiveScene) -> Task[LookPlan]:
    """Make a round at the run's strength, unless the last one has it."""
    state, file = run.state, run.folder / PLAN
    for _ in range(rounds.MAX_ATTEMPTS):
        seen, last = live.revision, state.rounds[-1]
        if not last.number:
            run.check_time()
            run.announce("Solving the lights")
            (yield from live.run_on_worker_copy([], lambda copy: LookJob(scene=copy), LookPlan)).write(file)
        plan = LookPlan.read(file)
        commands = commands_at(plan, state.match.strength)
        if history.named_transaction(last.number, "look", commands).request_id in last.transactions:
            return plan
        transaction = history.named_transaction(last.number + 1, "look", commands)
        reply = yield from live.commit([], transaction, seen)
        if reply and not reply.error:
            live.end_undo_step("Look")
            state.current = 0
            share = (
                "" if state.match.strength == 1 else f"At a strength of {state.match.strength:g}, of these: "
            )
            summary = share + " ".join(plan.changed)
            yield from rounds.record(run, live, "fit", [str(transaction.request_id)], summary=summary)
            return plan
        if reply and reply.error and not live.edited_since(seen):
            raise LoopError(f"The look was refused: {reply.error.message}")
    raise LoopError(rounds.KEPT_CHANGING)
