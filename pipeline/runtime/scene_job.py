"""The part of `Job` that is the same for every job whose rounds are transactions on the user's scene."""

from pathlib import Path
from typing import Any

from ...schemas.base import replace_file
from ...schemas.state import State
from ..blender import files, keys
from ..blender.transactions import execution
from ..blender.transactions.edit import Workspace
from .control.steering import editing_state
from .job import Job
from .live_scene import render_size
from .storage import history, outputs
from .storage.folder import START, STATE


class SceneJob(Job):
    """A subclass adds `workflow`, `scope`, `amend` and `answer`. Its description sets `edits_scene`."""

    default_output = "result.blend"

    def round_in_scene(self, scene: Any, state: State) -> int:
        """The latest round whose transactions are all in the scene."""
        applied = execution.applied_ids(scene, state.id)
        for round_ in reversed(state.rounds):
            chain = state.chain(round_.number)
            if applied[: len(chain)] == chain:
                return round_.number
        return 0

    def restore(self, scene: Any, folder: Path, state: State, number: int) -> list[str]:
        workspace = Workspace(state.id, folder, self.scope(state), render_size(scene, state))
        skipped = history.checkout(scene, state.chain(number), workspace)
        scene[keys.RUN] = keys.run_mark(folder, state.id)
        state.current = number
        if state.status == "checks_fail" and state.rounds[number].passes:
            state.status = "done"  # The scene is the result, so there is nothing left to write.
        return skipped

    def check_output(self, folder: Path, state: State, out: Path) -> None:
        for source in (state.scene_file, START):
            outputs.check_blend(out, folder / source if source else None)

    def save_result(self, scene: Any, folder: Path, state: State, out: Path) -> State:
        with editing_state(folder) as saved:
            staged = out.with_name(f".{saved.id}.blend")
            files.save_copy(scene, staged, final=out)
            outputs.expect(saved, staged)
            saved.write(folder / STATE)
            replace_file(staged, out)
            saved.output = outputs.record(folder, out)
        return saved
