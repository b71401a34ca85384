"""Run Loop, Resume and Cancel. With no window, the first two block until the run ends or waits."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty

from ..panels import preferences
from ..panels.board import board
from ..schemas.errors import InputError, LoopError
from . import session

if TYPE_CHECKING:
    from ..pipeline.run.driver import Driver

# Whatever a caller leaves out comes from the sidebar and the preferences, never from the last call.
ONCE: Any = {"options": {"SKIP_SAVE", "HIDDEN"}}


class Idle:
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        if board.running:
            cls.poll_message_set("A run is in progress")
        return not board.running


class _Running(Idle):
    """The options that the command line has too."""

    out: StringProperty(name="Result", description="With no window, save the result to this .blend", **ONCE)
    dir: StringProperty(name="Folder", description="Keep .blender-loop in this folder", **ONCE)
    provider: StringProperty(name="Provider", description="none, openai, mailbox or replay", **ONCE)
    base_url: StringProperty(name="Base URL", **ONCE)
    model: StringProperty(name="Model", **ONCE)
    agent_command: StringProperty(name="Agent Command", **ONCE)
    replay_from: StringProperty(name="Replay", **ONCE)
    catalog: StringProperty(name="Catalog", **ONCE)
    max_rounds: IntProperty(name="Max Rounds", **ONCE)
    max_cost: FloatProperty(name="Max Cost", **ONCE)
    max_minutes: FloatProperty(name="Max Minutes", **ONCE)
    note: StringProperty(name="Note", **ONCE)
    yes: BoolProperty(name="Yes", description="Approve the plan and the target", **ONCE)
    json: BoolProperty(
        name="JSON", description="With no window, print the outcome as one JSON object", **ONCE
    )

    properties: Any

    def execute(self, context: Any) -> set[Any]:
        names = (about.identifier for about in self.properties.bl_rna.properties[1:])
        given = {name: getattr(self, name) for name in names if self.properties.is_property_set(name)}
        for name in ("provider", "tier"):
            given[name] = given.get(name, "").lower()
        with session.reporting(self):
            out = _path(self.out)
            if out:
                _check_output(out)
            driver = self.launch(context, given)
            if bpy.app.background:
                _complete(driver, context.scene, out, as_json=self.json)
            else:
                session.follow(driver)
            return {"FINISHED"}
        return {"CANCELLED"}

    def launch(self, context: Any, given: dict[str, Any]) -> "Driver":
        raise NotImplementedError


def _path(text: str) -> Path | None:
    # Windows's Copy as Path adds the quotes.
    return Path(bpy.path.abspath(text.strip().strip('"'))).expanduser() if text.strip() else None


def _check_output(out: Path) -> None:
    from ..pipeline.workflows import batch

    if not bpy.app.background:
        raise InputError(
            "In a window the result is the open scene, so leave `out` unset and save it yourself."
        )
    batch.check_output(out, _path(bpy.data.filepath))


def _complete(driver: "Driver", scene: Any, out: Path | None, *, as_json: bool) -> None:
    from ..pipeline.cli import main, reading
    from ..pipeline.workflows import batch

    stdout = main.private_stdout() if as_json else None
    state = batch.complete(driver, scene, out)
    result = reading.report(driver.run.folder, state, main.Host("blender --command design_loop"))
    main.log(result.text)
    if stdout:
        print(json.dumps(result.data), file=stdout)
    if state.status not in ("done", "waiting"):
        raise LoopError(state.message)


class DESIGN_LOOP_OT_run(_Running, bpy.types.Operator):
    """Change the scene until it matches the target"""

    bl_idname = "design_loop.run"
    bl_label = "Run Loop"
    bl_options = {"UNDO"}

    target: StringProperty(name="Target", description="The image to match", **ONCE)
    prompt: StringProperty(name="Prompt", description="Dream the target from these words", **ONCE)
    tier: StringProperty(name="Tier", description="plus or pro", **ONCE)
    scope: StringProperty(name="Scope", description="What may change, with commas between", **ONCE)

    def launch(self, context: Any, given: dict[str, Any]) -> "Driver":
        from ..pipeline.cli import arguments, options
        from ..pipeline.workflows import launch
        from ..schemas.state import MatchOptions

        settings, present = context.scene.design_loop, session.attendance(given)
        goal = self if self.target or self.prompt else settings
        tier = given["tier"] or settings.tier
        families = self.scope or ",".join(name for name in arguments.FAMILIES if getattr(settings, name))
        only = [obj.name for obj in context.view_layer.objects.selected] if settings.only_selected else None
        if only == []:
            raise InputError("Selected Only is on, but nothing is selected.")
        timed = (
            present.window and tier == "pro" and present.connection.provider != "none" and settings.target_fps
        )
        fields = {"tier": tier, "prompt": goal.prompt, "target_fps": timed or None}
        job = MatchOptions.parse(
            fields | {"scope": options.scope({"scope": families, "only": only})}, source="Options"
        )
        base, name = _path(self.dir) or session.base_folder(), Path(bpy.data.filepath).stem
        limits = options.limits(given, preferences.values())
        return launch.start(context.scene, base, name, _path(goal.target), job, limits, present, self.note)


class DESIGN_LOOP_OT_resume(_Running, bpy.types.Operator):
    """Go on with this scene's run from where it stopped"""

    bl_idname = "design_loop.resume"
    bl_label = "Resume"

    run: StringProperty(name="Run", description="A run's folder or name, if not the scene's own", **ONCE)

    def launch(self, context: Any, given: dict[str, Any]) -> "Driver":
        from ..pipeline.cli import options
        from ..pipeline.run import folder
        from ..pipeline.workflows import steering

        session.refresh()
        path = board.folder
        if self.run or self.dir or bpy.app.background:
            path = folder.find(_path(self.dir) or session.base_folder(), self.run or None)
        if path is None:
            raise InputError("This scene has no run to resume.")
        with steering.amended(path) as state:
            state.limits = options.limits(given, state.limits.model_dump())
            steering.answer(state, None, self.note)
        return session.resumed(context.scene, path, given)


class DESIGN_LOOP_OT_cancel(bpy.types.Operator):
    """Stop the run and keep what it has done. It can be resumed"""

    bl_idname = "design_loop.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return board.running

    def execute(self, context: Any) -> set[Any]:
        session.cancel()
        return {"FINISHED"}


CLASSES = (DESIGN_LOOP_OT_run, DESIGN_LOOP_OT_resume, DESIGN_LOOP_OT_cancel)
