"""The match loop: fix a target, then build, fit, look and criticise until a rule ends it."""

import itertools

from ...agents import roles
from ...schemas.checks import write_checks
from ...schemas.state import Target
from ..runtime.calls import asking, paid_calls, plan
from ..runtime.context import Run, StopRun
from ..runtime.live_scene import LiveScene
from ..runtime.storage import input_image
from ..runtime.storage.folder import TARGET
from ..runtime.tasks import Task
from . import briefs, exit_rules, modelers, props, rounds
from .look.workflow import transfer_look
from .textures.last_round import texture_best_round
from .worker_messages import ImportTargetJob


def match(run: Run, live: LiveScene) -> Task[StopRun]:
    try:
        if run.state.match.goal == "look":
            stop = yield from transfer_look(run, live)
        else:
            stop = yield from _loop(run, live)
            yield from texture_best_round(run, live, stop)
    except StopRun as early:
        if early.reason not in ("cost_cap", "time_limit"):
            raise
        stop = early
    return (yield from _stop_on_best(run, live, stop))


def _loop(run: Run, live: LiveScene) -> Task[StopRun]:
    state = run.state
    if image := input_image.pending(run):
        run.announce("Reading the target")
        reading = live.run_on_worker_copy(
            [], lambda copy: ImportTargetJob(scene=copy, source=str(image)), Target
        )
        input_image.accept(run, (yield from reading))
    if state.finishing:
        return StopRun("done", "accepted", "You chose to finish here.")
    critic = roles.JUDGE if state.match.tier == "pro" else roles.INSPECTOR
    sent = "the target, screenshots, your notes, a summary of the scene and the names of your assets"
    once = [] if state.target else [roles.DREAM]
    plan.agree(
        run,
        sent,
        once=once,
        each_round=[roles.BUILDER, critic],
        mesh_services=props.MESH_SERVICES,
        at_most=modelers.most_calls(state),
    )
    if state.target is None:
        state.target = yield from _dream(run, live)
        run.save()
    input_image.verify(run)
    yield from rounds.enforce_spec(run, live)
    if not state.rounds:
        yield from rounds.record(run, live, "start", [])
    while True:
        yield from rounds.criticise(run, live)
        yield from rounds.enforce_spec(run, live)
        step = exit_rules.after_round(state)
        if isinstance(step, exit_rules.End):
            return StopRun(step.status, step.reason, step.message)
        if isinstance(step, exit_rules.Ask):
            return StopRun.waiting(step.question, state.rounds[-1].number, step.message)
        run.check_time()
        if not (yield from rounds.make_round(run, live, step.mode)):
            run.check_time()
            end = exit_rules.after_fitting(state, state.rounds[state.current])
            return StopRun(end.status, end.reason, end.message)


def _dream(run: Run, live: LiveScene) -> Task[Target]:
    """Generate targets from the prompt until the user approves one."""

    def compose() -> Task[paid_calls.Brief]:
        screenshot = None
        if live.scene.camera:
            screenshot = run.folder / (yield from live.screenshot([], "before-dream.png")).path
        return briefs.dream(run.state, live.frame, screenshot)

    for roll in itertools.count(1):
        earlier = run.state.decision("target", roll)
        if earlier and earlier.answer == "reject":
            continue
        run.announce("Dreaming a target")
        target = yield from asking.ask_for_image(
            run, roles.DREAM, f"dream-{roll}", compose, run.folder / TARGET
        )
        decision = run.decide("target", roll, f"Match the scene to the dreamed {TARGET}?", target.sha256)
        if decision.answer == "approve":
            break
    return target


def _stop_on_best(run: Run, live: LiveScene, stop: StopRun) -> Task[StopRun]:
    """Bring the scene to the best round, check that it rebuilds, and make it the run's result."""
    state = run.state
    if not state.rounds:
        return stop
    best = exit_rules.best(state) if state.result is None else state.rounds[state.result]
    if best.number != state.current and live.edited_since(best.revision):
        stop.message += (
            f" Round {best.number} is best, but the scene stays as it is because you have edited it."
        )
        best = state.rounds[state.current]
    else:
        yield from live.checkout(state.chain(best.number))
        live.end_undo_step(f"Round {best.number}")
    state.result = best.number
    if state.rounds[-1].gaps is not None or not state.has_model:
        state.current = best.number  # A round that still awaits its critique stays the one to go on from.
    if state.match.goal != "look":  # It makes no meshes.
        yield from rounds.check_rebuild(run, live, best)
    write_checks(best.all_checks(), run.folder)
    if stop.status == "done" and (stop.reason == "checks_fail" or not best.passes):
        stop.status = "checks_fail"
    return stop
