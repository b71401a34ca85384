"""Handing a round to the user: its rig in the open scene, and its export in their folder."""

from pathlib import Path

from ...schemas.checks import tally, write_checks
from ..blender.asset import delivery
from ..runtime import specs
from ..runtime.calls import paid_calls
from ..runtime.context import Run, StopRun
from ..runtime.live_scene import LiveScene
from ..runtime.storage import outputs
from ..runtime.tasks import Task
from .run_files import RIG, STAGED, iteration
from .worker_messages import Exported, ExportJob, Published, PublishJob


def show_rig(live: LiveScene, number: int) -> Task[None]:
    """In a window, put a round's rig into the user's scene, as one undo step."""
    run = live.run
    if run.options.window and delivery.shown(live.scene, run.state.id) != number:
        yield from live.wait_until_free()
        for sentence in delivery.show(live.scene, iteration(run.folder, number) / RIG, run.state.id, number):
            run.warn(sentence)
        live.push_undo(f"Round {number}")


def withheld(run: Run, message: str) -> StopRun:
    """Ends a run whose checks fail, with the question open whether to export anyway."""
    stop = StopRun.waiting("layout", len(run.state.rounds) - 1, message)
    stop.status, stop.reason = "checks_fail", "checks_fail"
    return stop


def exports_anyway(run: Run) -> bool:
    """Whether the user has asked for an export even if checks fail."""
    decision = run.state.decision("layout", len(run.state.rounds) - 1)
    return run.options.export_anyway or bool(decision and decision.anyway)


def export(run: Run, live: LiveScene) -> Task[StopRun]:
    """Export the current round to a staging folder, check the files, and only then publish them."""
    state = run.state
    chosen, out = state.rounds[state.current], run.options.out
    assert out
    state.result = chosen.number
    yield from show_rig(live, chosen.number)
    run.announce("Exporting")
    staged, sealed = run.folder / STAGED, specs.sealed(state)
    job = ExportJob(
        folder=str(run.folder), number=chosen.number, sealed=sealed, out=str(staged), base=state.asset.base
    )
    run.renderer.stop()  # So that the export is also a rebuild from the files, in a fresh process.
    exported = yield from run.renderer.run(job, Exported)
    chosen.checks = exported.checks
    write_checks(chosen.all_checks(), run.folder)
    if not (exported.sound or exports_anyway(run)):
        return withheld(run, f"Nothing is exported. {chosen.failures[0].detail}")
    yield from _publish(run, staged, out)
    for note in exported.notes:
        run.warn(note)
    if failed := chosen.failures:
        return StopRun(
            "checks_fail",
            "checks_fail",
            f"Exported to {out.name} with {len(failed)} failing checks. {failed[0].detail}",
        )
    message = f"Exported to {out.name}: {tally(chosen.checks)}."
    if state.target:
        message += " The checks do not judge likeness to the photo."
    return StopRun("done", state.asset.ended_by, message)


def _publish(run: Run, staged: Path, out: Path) -> Task[None]:
    """Move the staged export to `out`, asking first if that would replace the user's work."""
    outputs.expect(run.state, staged)
    run.save()
    job = PublishJob(source=str(staged), out=str(out))
    published = yield from run.renderer.run(job, Published)
    if published.edited:
        names = ", ".join(published.edited)
        message = (
            f"Exporting would replace your work in {out}: {names}. Go on, and keep what is there now "
            "in a subfolder? You can also export to another folder."
        )
        run.decide("edited_export", paid_calls.digest([str(out), published.edited]), message)
        published = yield from run.renderer.run(job.model_copy(update={"approved": True}), Published)
    if published.backup:
        run.warn(f"The earlier export, with any edits, is kept in {out / published.backup}.")
    run.record_output()
