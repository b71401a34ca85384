"""A match whose goal is the camera: solve it once, and set it in one transaction. Nothing is rendered."""

from ....schemas.camera import SOLVED_FILE, SolvedCamera
from ....schemas.checks import write_checks
from ....schemas.errors import LoopError
from ....schemas.jobs import ImportImageJob
from ....schemas.state import Round, Target
from ...runtime.context import Run, StopRun
from ...runtime.live_scene import LiveScene
from ...runtime.storage import history, input_image
from ...runtime.storage.folder import TARGET
from ...runtime.tasks import Task
from .. import rounds
from ..worker_messages import BACKGROUND_PHOTO, CameraJob, CameraPlan
from . import wording

ADVICE = "Mark the photo's lines or pair points, in the sidebar or with --marks."


def match_camera(run: Run, live: LiveScene) -> Task[StopRun]:
    state = run.state
    if image := input_image.pending(run):
        run.announce("Reading the photo")
        reading = ImportImageJob(source=str(image), destination=str(run.folder / TARGET))
        input_image.accept(run, (yield from run.renderer.run(reading, Target)))
    if not state.rounds:
        state.rounds.append(Round(number=0, mode="start", revision=live.revision))
    if len(state.rounds) == 1 and not state.finishing:
        try:
            yield from _solve_and_set(run, live)
        finally:
            if (run.folder / BACKGROUND_PHOTO).exists():  # The original, with its metadata, has served.
                input_image.verify(run)
    if state.result is None:
        state.result = 0 if state.rounds[-1].rejected else state.rounds[-1].number
    state.current = state.result
    yield from live.checkout(state.chain(state.result))
    live.end_undo_step("Camera")
    write_checks([], run.folder)
    if state.finishing:
        return StopRun("done", "accepted", "You chose to finish here.")
    if state.rounds[-1].rejected:
        return StopRun("done", "accepted", f"The camera is taken back. {ADVICE}")
    return _ending(run)


def _ending(run: Run) -> StopRun:
    camera = SolvedCamera.read(run.folder / SOLVED_FILE)
    if camera.certainty == "unknown":
        outcome = (
            "The scene got a level camera to start from." if run.state.result else "Nothing was changed."
        )
        return StopRun("unmatched", "too_few_lines", f"{camera.explanation} {outcome} {ADVICE}")
    if doubt := wording.doubt(camera):
        run.warn(f"{doubt} More marked lines or paired points would settle it.")
    return StopRun("done", "camera_solved", f"{wording.summary(camera)} {camera.explanation}")


def _solve_and_set(run: Run, live: LiveScene) -> Task[None]:
    state, original = run.state, input_image.original(run)
    assert state.target
    known = {"marks": state.match.marks, "exif_lens": state.target.exif_lens}
    for _ in range(rounds.MAX_ATTEMPTS):
        run.announce("Solving the camera")
        seen, earlier = live.revision, live.scene.camera and live.scene.camera.name
        plan = yield from live.run_on_worker_copy(
            [], lambda copy: CameraJob(scene=copy, original=original and str(original), **known), CameraPlan
        )
        plan.camera.write(run.folder / SOLVED_FILE)
        if not plan.commands:
            return
        transaction = history.named_transaction(1, "camera", plan.commands)
        reply = yield from live.commit([], transaction, seen)
        if reply and not reply.error:
            if earlier and reply.diff.created:
                run.warn(f'"{earlier}" is animated, constrained or held, so a new camera takes its place.')
            made = Round(number=1, mode="fit", parent=0, transactions=[str(transaction.request_id)])
            made.revision, made.receipt, made.summary = live.revision, plan.grid, wording.summary(plan.camera)
            state.rounds.append(made)
            state.current = 1
            run.save()
            return
        if reply and reply.error and not live.edited_since(seen):
            raise LoopError(f"The camera could not be set: {reply.error.message}")
    raise LoopError(rounds.KEPT_CHANGING)
