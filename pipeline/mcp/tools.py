"""What each tool does to the open scene, which is a file's or the user's window's."""

import base64
import contextlib
import traceback
from collections.abc import Callable
from pathlib import Path

import bpy

from ...schemas.base import file_hash, full_path, is_link
from ...schemas.errors import InputError, LoopError, from_system
from .. import api
from ..blender import files
from ..runtime.storage import outputs
from ..runtime.tasks import Task
from . import catalog, wording
from .catalog import ToolCall, ToolReply
from .changes import AgentChange, in_scene, require_on_top
from .place import Workplace
from .runs import AgentRuns, local_path


class Toolbox:
    """One call may be under way. The first line of a reply sums it up, for the sidebar to show."""

    def __init__(self, place: Workplace) -> None:
        self._place = place
        self._changes: list[AgentChange] = []
        self._runs = AgentRuns(place, self._changes)
        self._opened: api.SceneSession | None = None
        self._saved: dict[Path, str] = {}
        """The hash of each copy that the agent has saved."""

    @property
    def session(self) -> "api.SceneSession":
        if self._opened is None:
            self._opened = api.open_session(self._place.settings().dir or Path(), self._place.host())
        return self._opened

    def call(self, call: ToolCall, on_stage: Callable[[str], None]) -> Task[ToolReply]:
        """No exception escapes: an error is a reply that has failed."""
        try:
            return (yield from self._call(call.parsed(), on_stage))
        except LoopError as error:
            problem = str(error)
        except OSError as error:
            problem = str(from_system(error))
        except Exception as error:
            traceback.print_exc()
            problem = f"Design Loop has a fault ({type(error).__name__}: {error})."
        return ToolReply(text=problem, failed=True)

    def close(self) -> None:
        self._runs.close()
        if self._opened:
            self._opened.close()

    def _call(self, tool: catalog.ToolArguments, on_stage: Callable[[str], None]) -> Task[ToolReply]:
        if isinstance(tool, catalog.StopRunTool):
            self._runs.stop()
        elif not isinstance(tool, catalog.RunStatusTool):
            self._require_no_run()
            self.session.scope = self._place.settings()
            yield from self.session.wait_until_free()
            self._require_no_run()
        if not isinstance(tool, catalog.WaitingArguments):
            return (yield from self._on_scene(tool, on_stage))
        if isinstance(tool, catalog.TargetArguments | catalog.StartAssetTool):
            self._runs.start(tool)
        elif isinstance(tool, catalog.AnswerRunTool):
            self._runs.answer(tool)
        lines, failed = yield from self._runs.outcome(tool.wait_seconds, on_stage)
        return ToolReply(text="\n".join(lines), failed=failed)

    def _on_scene(self, tool: catalog.ToolArguments, on_stage: Callable[[str], None]) -> Task[ToolReply]:
        if isinstance(tool, catalog.ScreenshotTool):
            on_stage("Rendering")
            return (yield from self._screenshot(tool))
        if isinstance(tool, catalog.InspectTool):
            lines = yield from self._inspect()
        elif isinstance(tool, catalog.CheckTool):
            request = api.CheckRequest(spec=self._place.settings().spec)
            lines = wording.check_lines((yield from api.start_check(request, bpy.context.scene, on_stage)))
        elif isinstance(tool, catalog.ProgramTool):
            on_stage("Running a program")
            lines = yield from self._run_program(tool)
        elif isinstance(tool, catalog.RevertTool):
            lines = yield from self._revert()
        elif isinstance(tool, catalog.SaveTool):
            lines = self._save(tool)
        else:
            raise InputError(f"{tool.name} is answered by the server, and not by Blender.")
        return ToolReply(text="\n".join(filter(None, lines)))

    def _require_no_run(self) -> None:
        if self._runs.is_running:
            raise InputError("Your run is still in progress: wait for it with run_status, or use stop_run.")
        if self._place.is_running():
            raise InputError("The user has a run or a review in progress. Try again when it has ended.")

    def _inspect(self) -> Task[list[str]]:
        summary = yield from self.session.inspect()
        titles = [change.title for change in in_scene(self._changes, bpy.context.scene)]
        return [
            "Looked at the scene.",
            summary,
            f"Your changes, oldest first: {'; '.join(titles) or 'none'}.",
        ]

    def _screenshot(self, tool: catalog.ScreenshotTool) -> Task[ToolReply]:
        receipt = yield from self.session.screenshot(tool.size)
        (width, height), jpeg = self.session.frame, (self.session.folder / receipt.path).read_bytes()
        text = f"Rendered {receipt.width}x{receipt.height}.\nA program's pixels refer to {width}x{height}."
        return ToolReply(text=text, jpeg=base64.b64encode(jpeg).decode())

    def _run_program(self, tool: catalog.ProgramTool) -> Task[list[str]]:
        session = self.session
        tried = yield from session.try_program(tool.program)
        printed = tried.printed and f"It printed:\n{tried.printed.rstrip()}"
        if tried.transaction is None:
            return ["The program changed nothing.", printed]
        self._require_no_run()
        # Listed first, so that it can be reverted even if the call is dropped while the change settles.
        title = " ".join(tool.summary.split()).rstrip(".") or "Program"
        self._changes.append(AgentChange(title, session.id, str(tried.transaction.request_id)))
        diff = (yield from session.commit(tried, "Agent's Program")).diff
        return [f"{title}: {wording.diff_tally(diff)}.", *wording.diff_lines(diff), printed, self.keep()]

    def _revert(self) -> Task[list[str]]:
        if not (held := in_scene(self._changes, bpy.context.scene)):
            raise InputError("The scene holds no change of yours.")
        change, undo_step = held[-1], "Agent's Revert"
        require_on_top(change, bpy.context.scene)
        if change.run:
            notes = yield from self.session.take_back_run(change.run, undo_step)
        else:
            notes = yield from self.session.take_back(change.request_id, undo_step)
        return [f'Reverted "{change.title}".', *wording.listed(notes), self.keep()]

    def _save(self, tool: catalog.SaveTool) -> list[str]:
        named = local_path(tool.path)
        path = full_path(named)
        outputs.check_blend(path, Path(bpy.data.filepath) if bpy.data.filepath else None)
        if is_link(named) or (path.exists() and file_hash(path) != self._saved.get(path)):
            raise InputError(f"{path} exists, and is not a copy as you saved it: choose another name.")
        files.save_copy(bpy.context.scene, path)
        self._saved[path] = file_hash(path)
        return [f"Saved a copy as {path}."]

    def keep(self) -> str:
        """The change is made whatever happens here, so a failure must not read as the change's."""
        self.session.keeps_folder = True
        with contextlib.suppress(LoopError):
            return self._place.keep(self.session.folder)
        return f"The scene could not be saved in {self.session.folder}: use save_copy."
