"""The asset loop: parts, their review, components, then place, render and criticise, and export."""

from pathlib import Path

from ...agents import roles
from ...schemas import jobs
from ...schemas.assembly import Layout
from ...schemas.base import file_hash
from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.photo import PhotoFit
from ...schemas.state import Round, Target
from ..parts.corrections import differing
from ..parts.edits import scaled_to_height
from ..run import asking, calls, incoming, outputs
from ..run.context import Run, Stop
from ..run.folder import PARTS, PHOTO, PHOTO_VIEW, PROPOSAL, STAGED, START, TARGET
from ..run.live import Live
from ..run.tasks import Task, ready
from . import asset_briefs, asset_rules, components, iterations, plan


def asset(run: Run, live: Live) -> Task[Stop]:
    state, options = run.state, run.state.asset
    if photo := incoming.waiting(run):
        run.announce("Reading the photo")
        job = jobs.ImportImageJob(
            source=str(photo), destination=str(run.folder / TARGET), whole=str(run.folder / PHOTO)
        )
        incoming.done(run, (yield from run.renderer.run(job, Target)))
    incoming.verify(run)
    proposed = (run.folder / PROPOSAL).exists() or options.selection
    if state.target:
        plan.agree(
            run,
            "the photo, renders, the parts and your notes",
            [roles.ANALYZE] * (not proposed),
            [roles.CRITIC],
        )
    parts, typed = yield from _reviewed_parts(run)
    meshes = yield from components.gather(run, parts)
    start = Layout(parts=parts, meshes=meshes, selection=options.selection, kept=typed)
    series = calls.digest(
        [start.model_dump_json(), [file_hash(run.folder / path) for path in meshes.values()]]
    )
    decision = state.decision("layout", len(state.rounds) - 1)
    if not (decision and decision.answer == "approve" and state.rounds[-1].inputs == series):
        reason, message = yield from _improve(run, start, series)
        yield from _review_layout(run, live, reason, message)
    return (yield from _export(run, live))


def _reviewed_parts(run: Run) -> Task[tuple[Parts, list[str]]]:
    """The parts as the user left them, and the names of those whose numbers they typed."""
    if not (run.folder / PROPOSAL).exists():
        propose(run.folder, (yield from _found_parts(run)), run.state.asset.height)
    if not (run.folder / PARTS).exists():
        Parts.read(run.folder / PROPOSAL).write(run.folder / PARTS)
    if run.attendance.window:
        yield from _fit_for_review(run)
    parts = Parts.read(run.folder / PARTS)
    count, joints = len(parts.parts), sum(part.joint_type != "fixed" for part in parts.parts)
    message = (
        f"{parts.object}: {count} parts, {joints} of them moving. {components.price_of_going_on(run, parts)}"
    )
    run.decide("parts", "parts", message)
    proposal = Parts.read(run.folder / PROPOSAL)
    edit = f"{', '.join(differing(proposal, parts)) or PARTS} ({calls.digest(parts.model_dump_json())[:6]})"
    if parts != proposal and all(act.text != edit for act in run.state.interventions):
        run.state.intervene("parts_edit", edit)
    return parts, differing(proposal, parts)


def _fit_for_review(run: Run) -> Task[None]:
    """In a window the parts are reviewed in front of the photo, so they are fitted to it first."""
    folder, state = run.folder, run.state
    if not state.target or state.asset.selection or state.decision("parts", "parts"):
        return
    proposal = Parts.read(folder / PROPOSAL)
    if (folder / PHOTO_VIEW).exists() or proposal != Parts.read(folder / PARTS):
        return
    run.announce("Fitting the parts to the photo")
    job = jobs.PhotoFitJob(folder=str(folder), parts=proposal, height=state.asset.height)
    fit = yield from run.renderer.run(job, PhotoFit)
    if fit.view:
        (folder / PARTS).unlink()  # First, so that a crash cannot make the fit look like the user's edit.
        fit.parts.write(folder / PROPOSAL)
        fit.view.write(folder / PHOTO_VIEW)
        fit.parts.write(folder / PARTS)


def propose(folder: Path, parts: Parts, height: float | None) -> None:
    parts = scaled_to_height(parts, height) if height else parts
    parts.write(folder / PARTS)
    parts.write(folder / PROPOSAL)


def _found_parts(run: Run) -> Task[Parts]:
    state = run.state
    if state.asset.selection:
        run.announce("Reading the selection")
        return (
            yield from run.renderer.run(
                jobs.SelectionJob(folder=str(run.folder), names=state.asset.selection), Parts
            )
        )
    if state.target is None:
        raise InputError(f"The run has neither a photo nor a {START}.")
    run.announce("Analyzing the photo")
    analysis = yield from asking.ask(
        run, roles.ANALYZE, "analyze", [], lambda: ready(asset_briefs.analyze(run.folder, state))
    )
    state.forecast, parts = analysis.forecast, Parts(object=analysis.object, parts=analysis.parts)
    run.save()
    for part in parts.parts:
        part.locked = False  # Only the user's own numbers are beyond question.
        for landmark in part.landmarks:  # The model saw a reduced copy.
            landmark.pixel = [round(value * state.target.reduction, 1) for value in landmark.pixel]
    return parts


def _improve(run: Run, start: Layout, series: str) -> Task[tuple[str, str]]:
    """Iterate until a rule or a limit ends it. Returns the reason, and a sentence."""
    state = run.state
    state.rounds = state.rounds or [Round(number=0, mode="start")]
    if state.rounds[-1].inputs != series:
        yield from iterations.assemble(run, start, series, parent=0)
    while not state.finishing:
        try:
            yield from iterations.criticise(run)
            if ending := asset_rules.ending(state):
                return ending
            run.check_time()
        except Stop as stop:
            if stop.reason == "time_limit":
                return stop.reason, stop.message
            raise
        if not (yield from iterations.correct(run)):
            return "no_change", "The critic has no new correction."
    return "accepted", "You chose to finish here."


def _review_layout(run: Run, live: Live, reason: str, message: str) -> Task[None]:
    state = run.state
    best = asset_rules.best(state)
    state.current = state.result = best.number
    state.asset.ended_by = reason
    yield from live.show_rig(best.number)
    about = len(state.rounds) - 1
    if not best.passes and not run.attendance.export_anyway:
        failed = sum(not check.passed for check in best.checks)
        stop = Stop.waiting(
            "layout", about, f"{message} {failed} of its checks fail, so nothing is exported."
        )
        stop.status, stop.reason = "checks_fail", "checks_fail"
        raise stop
    run.decide("layout", about, f"{message} Export round {best.number}?", asked_again=True)


def _export(run: Run, live: Live) -> Task[Stop]:
    state = run.state
    chosen, out = state.rounds[state.current], run.attendance.out
    assert out
    state.result = chosen.number
    yield from live.show_rig(chosen.number)
    run.announce("Exporting")
    staged = run.folder / STAGED
    job = jobs.ExportJob(folder=str(run.folder), number=chosen.number, out=str(staged), base=state.asset.base)
    exported = yield from run.renderer.run(job, jobs.Exported)
    outputs.expect(state, staged)
    run.save()
    yield from run.renderer.run(jobs.PublishJob(source=str(staged), out=str(out)), jobs.Text)
    run.note_output()
    for note in exported.notes:
        run.warn(note)
    if failed := [check for check in exported.checks if not check.passed]:
        return Stop(
            "checks_fail",
            "checks_fail",
            f"Exported to {out.name} with {len(failed)} failing checks. {failed[0].detail}",
        )
    return Stop(
        "done", state.asset.ended_by, f"Exported to {out.name}, and all {len(exported.checks)} checks pass."
    )
