"""The asset loop: parts, their review, components, then place, render and criticise, and export."""

from pathlib import Path

from ...agents import roles
from ...schemas import jobs
from ...schemas.assembly import Layout
from ...schemas.base import file_hash, read_json
from ...schemas.canonical import canonical_json
from ...schemas.checks import write_checks
from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.spec import Spec
from ...schemas.state import Round, Target
from ..runtime.calls import asking, paid_calls, plan
from ..runtime.context import Run, StopRun
from ..runtime.live_scene import LiveScene
from ..runtime.storage import input_image
from ..runtime.storage.folder import START, TARGET
from ..runtime.tasks import Task, completed
from . import briefs, components, exit_rules, handover, migrations, rounds, size_questions
from .parts.corrections import differing
from .review import refit, wording
from .run_files import PARTS, PHOTO, PROPOSAL
from .worker_messages import SelectionJob, SpecJob


def asset(run: Run, live: LiveScene) -> Task[StopRun]:
    state, options = run.state, run.state.asset
    if photo := input_image.pending(run):
        run.announce("Reading the photo")
        job = jobs.ImportImageJob(
            source=str(photo), destination=str(run.folder / TARGET), whole=str(run.folder / PHOTO)
        )
        input_image.accept(run, (yield from run.renderer.run(job, Target)))
    input_image.verify(run)
    migrations.migrate(run)
    proposed = (run.folder / PROPOSAL).exists() or options.selection
    if state.target:
        plan.agree(
            run,
            "the photo, renders, the parts and your notes",
            once=[] if proposed else [roles.ANALYZE],
            each_round=[roles.CRITIC],
            mesh_services=[components.MESH_SERVICE],
        )
    parts, typed = yield from _reviewed_parts(run)
    start = Layout(parts=parts, selection=options.selection, kept=typed)
    own_meshes = state.meshes != "procedural" or bool(options.selection)
    deriving = SpecJob(folder=str(run.folder), layout=start, height=options.height, own_meshes=own_meshes)
    spec = yield from run.renderer.run(deriving, Spec)
    yield from rounds.enforce_spec(run, spec, "")
    start.meshes = yield from components.mesh_files(run, parts)
    inputs_hash = _hash_inputs(run.folder, start)
    yield from rounds.enforce_spec(run, spec, inputs_hash)
    if not _is_approved(run, inputs_hash):
        reason, message = yield from _critic_loop(run, start, spec, inputs_hash)
        yield from _review_layout(run, live, reason, message)
    return (yield from handover.export(run, live))


def _hash_inputs(folder: Path, start: Layout) -> str:
    """A hash of the approved parts and their meshes."""
    parts = migrations.hashed_text(folder, start.parts)
    layout = canonical_json(start).replace(canonical_json(start.parts), parts)
    return paid_calls.digest([layout, [file_hash(folder / path) for path in start.meshes.values()]])


def _is_approved(run: Run, inputs_hash: str) -> bool:
    """Whether the user has approved an export of a round made from these very inputs."""
    state = run.state
    decision = state.decision("layout", len(state.rounds) - 1)
    if not (decision and decision.answer == "approve" and state.rounds[-1].inputs == inputs_hash):
        return False
    return state.rounds[state.current].passes or handover.exports_anyway(run)


def _reviewed_parts(run: Run) -> Task[tuple[Parts, list[str]]]:
    """The parts as the user left them, and the names of those whose numbers they typed."""
    if not (run.folder / PROPOSAL).exists():
        propose(run.folder, (yield from _found_parts(run)), run.state.asset.height)
    if not (run.folder / PARTS).exists():
        Parts.read(run.folder / PROPOSAL).write(run.folder / PARTS)
    size_questions.apply_height(run)
    findings = yield from refit.fit(run)
    parts = _with_roles_saved(run.folder / PARTS)
    message = [wording.described(parts), components.price_of_going_on(run, parts), *findings]
    run.decide("parts", "parts", " ".join(message))
    proposal = Parts.read(run.folder / PROPOSAL)
    version = paid_calls.digest(migrations.hashed_text(run.folder, parts))[:6]
    edit = f"{', '.join(differing(proposal, parts)) or PARTS} ({version})"
    if parts != proposal and all(act.text != edit for act in run.state.interventions):
        run.state.intervene("parts_edit", edit)
    return parts, differing(proposal, parts)


def _with_roles_saved(path: Path) -> Parts:
    """What is inferred for a part that the user added is written down, so that it is inferred only once."""
    parts, written = Parts.read(path), read_json(path)
    if not (written.get("category") and all(part.get("role") for part in written["parts"])):
        parts.write(path)
    return parts


def propose(folder: Path, parts: Parts, height: float | None) -> None:
    """Store the first parts, for the user to review."""
    for part in parts.parts:  # So that renaming it does not buy its mesh again.
        part.description = components.description_of(parts, part)
    if height:
        size_questions.expect_height(folder)
    parts.write(folder / PARTS)
    parts.write(folder / PROPOSAL)


def _found_parts(run: Run) -> Task[Parts]:
    """The parts of the selected objects, or else those that a model finds in the photo."""
    state = run.state
    if state.asset.selection:
        run.announce("Reading the selection")
        return (
            yield from run.renderer.run(
                SelectionJob(folder=str(run.folder), names=state.asset.selection), Parts
            )
        )
    if state.target is None:
        raise InputError(f"The run has neither a photo nor a {START}.")
    run.announce("Analyzing the photo")
    analysis = yield from asking.ask(
        run, roles.ANALYZE, "analyze", [], lambda: completed(briefs.analyze(run.folder, state))
    )
    state.forecast = analysis.forecast
    parts = Parts(object=analysis.object, category=analysis.category, parts=analysis.parts)
    run.save()
    for part in parts.parts:
        part.locked = False  # Only the user's own numbers are beyond question.
        for landmark in part.landmarks:  # The model saw a reduced copy.
            landmark.pixel = [round(value * state.target.reduction, 1) for value in landmark.pixel]
    return parts


def _critic_loop(run: Run, start: Layout, spec: Spec, inputs_hash: str) -> Task[tuple[str, str]]:
    """Iterate until a rule or a limit ends it. Returns the reason, and a sentence."""
    state = run.state
    state.rounds = state.rounds or [Round(number=0, mode="start")]
    if state.rounds[-1].inputs != inputs_hash:
        yield from rounds.assemble(run, start, inputs_hash, parent=0)
    while not state.finishing:
        try:
            yield from rounds.criticise(run)
            yield from rounds.enforce_spec(run, spec, inputs_hash)
            if ending := exit_rules.ending(state):
                return ending
            run.check_time()
        except StopRun as stop:
            if stop.reason == "time_limit":
                return stop.reason, stop.message
            raise
        if not (yield from rounds.correct(run)):
            return "no_change", "The critic has no new correction."
    return "accepted", "You chose to finish here."


def _review_layout(run: Run, live: LiveScene, reason: str, message: str) -> Task[None]:
    """Show the best round, and ask whether to export it."""
    state = run.state
    best = exit_rules.best(state)
    state.current = state.result = best.number
    state.asset.ended_by = reason
    write_checks(best.all_checks(), run.folder)
    yield from handover.show_rig(live, best.number)
    if not best.passes and not run.options.export_anyway:
        raise handover.withheld(
            run, f"{message} {len(best.failures)} of its checks fail, so nothing is exported."
        )
    run.decide("layout", len(state.rounds) - 1, f"{message} Export round {best.number}?", asked_again=True)
