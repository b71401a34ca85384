"""Starting and resuming. With no window, an operator blocks until its run ends or waits."""

import itertools
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty

from ..agents.providers import registry
from ..pipeline.blender.units import metres_per_unit
from ..schemas.choices import FAMILIES
from ..schemas.errors import InputError, LoopError
from . import resuming, session
from .state.properties import path_of
from .state.ui_state import is_review_scene, ui_state

if TYPE_CHECKING:
    from ..pipeline.runtime.driver import Driver

# Whatever a caller leaves out comes from the sidebar and the preferences, never from the last call.
ONCE: Any = {"options": {"SKIP_SAVE", "HIDDEN"}}
PATHS = ("out", "dir", "target", "photo", "parts", "spec")


class WhenIdle:
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("A run is in progress" if ui_state.running else "Finish the parts review first")
        return not (ui_state.running or is_review_scene(context.scene))


class _Running(WhenIdle):
    """The options that the command line has too."""

    out: StringProperty(name="Result", description="A .blend for a match, or a folder for an asset", **ONCE)
    dir: StringProperty(name="Folder", description="Keep .blender-loop in this folder", **ONCE)
    provider: StringProperty(name="Provider", description=", ".join(registry.CHOICES), **ONCE)
    base_url: StringProperty(name="Base URL", **ONCE)
    model: StringProperty(name="Model", **ONCE)
    agent_command: StringProperty(name="Agent Command", **ONCE)
    replay_from: StringProperty(name="Replay", **ONCE)
    catalog: StringProperty(name="Catalog", **ONCE)
    max_rounds: IntProperty(name="Max Rounds", **ONCE)
    max_cost: FloatProperty(name="Max Cost", **ONCE)
    max_minutes: FloatProperty(name="Max Minutes", **ONCE)
    note: StringProperty(name="Note", **ONCE)
    export_anyway: BoolProperty(name="Export Anyway", description="Export an asset whose checks fail", **ONCE)
    yes: BoolProperty(name="Yes", description="Approve the plan, target, parts and layout", **ONCE)
    json: BoolProperty(
        name="JSON", description="With no window, print the outcome as one JSON object", **ONCE
    )

    properties: Any

    def execute(self, context: Any) -> set[Any]:
        names = (about.identifier for about in self.properties.bl_rna.properties[1:])
        given = {name: getattr(self, name) for name in names if self.properties.is_property_set(name)}
        given |= {name: given[name].lower() for name in ("provider", "tier") if name in given}
        given |= {name: path_of(given[name]) for name in PATHS if name in given}
        with session.reporting(self):
            driver = self.launch(context, given)
            if bpy.app.background:
                _complete(driver, context.scene, given)
            else:
                session.follow(driver)
            return {"FINISHED"}
        return {"CANCELLED"}

    def launch(self, context: Any, given: dict[str, Any]) -> "Driver":
        raise NotImplementedError


def _complete(driver: "Driver", scene: Any, given: dict[str, Any]) -> None:
    from ..pipeline.cli import arguments, main, reading
    from ..pipeline.runtime import headless

    stdout = main.private_stdout() if given.get("json") else None
    host = session.host()
    host.repeated = arguments.unstored(given)
    state = headless.complete(driver, scene)
    result = reading.report(driver.run.folder, state, host)
    main.log(result.text)
    if stdout:
        print(json.dumps(result.data), file=stdout)
    if state.status not in ("done", "waiting"):
        raise LoopError(state.message)


def _selected(context: Any) -> list[str]:
    if not (names := [obj.name for obj in context.view_layer.objects.selected]):
        raise InputError("Nothing is selected.")
    return names


class DESIGN_LOOP_OT_run(_Running, bpy.types.Operator):
    """Change the scene until it matches the target"""

    bl_idname = "design_loop.run"
    bl_label = "Run Loop"
    bl_options = {"UNDO"}

    target: StringProperty(name="Target", description="The image to match", **ONCE)
    prompt: StringProperty(name="Prompt", description="Dream the target from these words", **ONCE)
    tier: StringProperty(name="Tier", description="plus or pro", **ONCE)
    scope: StringProperty(name="Scope", description="What may change, with commas between", **ONCE)
    spec: StringProperty(name="Spec", description="A spec.json that the result must meet", **ONCE)
    meshes: StringProperty(name="Meshes", description="procedural, or fal for generated props", **ONCE)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        free = properties.provider == registry.NONE.name
        return "Tune the scene to the target by measurement alone, with no model call" if free else ""

    def launch(self, context: Any, given: dict[str, Any]) -> "Driver":
        from ..pipeline.cli import starting

        settings, host = context.scene.design_loop, session.host()
        shown: dict[str, Any] = {"tier": settings.tier, "spec": path_of(settings.spec)}
        shown["scope"] = ",".join(name for name in FAMILIES if getattr(settings, name))
        if not (given.get("target") or given.get("prompt")):
            shown |= {"target": path_of(settings.target), "prompt": settings.prompt}
        if settings.only_selected:
            shown["only"] = _selected(context)
        if host.window and registry.lookup(given.get("provider", host.preferences["provider"])).has_model:
            shown["meshes"] = "fal" if settings.generate_props else None
            shown["target_fps"] = settings.target_fps or None if settings.tier == "pro" else None
        if given.get("out"):
            resuming.check_blend_output(given["out"])
        base, name = given.get("dir") or session.base_folder(), Path(bpy.data.filepath).stem
        return starting.match(context.scene, base, name, shown | given, host)


class DESIGN_LOOP_OT_asset(_Running, bpy.types.Operator):
    """Make an articulated asset for simulators"""

    bl_idname = "design_loop.asset"
    bl_label = "Make Asset"
    bl_options = {"UNDO"}

    photo: StringProperty(name="Photo", **ONCE)
    parts: StringProperty(name="Parts", description="A parts.json", **ONCE)
    template: StringProperty(name="Template", **ONCE)
    selected: BoolProperty(name="Selected", description="Take the parts from the selected objects", **ONCE)
    height: FloatProperty(name="Height", description="In meters", **ONCE)
    meshes: StringProperty(name="Meshes", description="procedural, fal, or a folder of GLB files", **ONCE)
    spec: StringProperty(name="Spec", description="A spec.json that the asset must meet", **ONCE)
    base: StringProperty(name="Base", description="fixed or free", **ONCE)

    def launch(self, context: Any, given: dict[str, Any]) -> "Driver":
        from ..pipeline.cli import starting

        if not any(given.get(name) for name in ("photo", "parts", "template", "selected")):
            given = _asset_settings(context.scene) | given
        if given.get("selected"):
            if context.mode != "OBJECT":
                raise InputError("Switch to Object Mode first.")
            given["selection"] = _selected(context)
        if given.get("meshes", "fal") not in ("procedural", "fal"):
            given["meshes"] = str(path_of(given["meshes"]))
        base = given.get("dir") or session.base_folder()
        numbered = (base / f"asset_{number:03}" for number in itertools.count(1))
        given["out"] = given.get("out") or next(path for path in numbered if not path.exists())
        return starting.asset(context.scene, base, given, session.host())


def _asset_settings(scene: Any) -> dict[str, Any]:
    settings = scene.design_loop
    source = {"file": {"parts": path_of(settings.parts_file)}, "template": {"template": settings.template}}
    shown: dict[str, Any] = {
        "photo": path_of(settings.photo),
        "base": settings.base,
        "spec": path_of(settings.spec),
        "out": path_of(settings.export_folder),
    }
    if settings.parts_from == "selection":
        return shown | {"selected": True}
    if settings.parts_from == "file" and not settings.parts_file:
        raise InputError("Choose the parts file.")
    if settings.meshes == "own" and not settings.mesh_folder:
        raise InputError("Choose the folder of GLB files.")
    shown["height"] = round(settings.height * metres_per_unit(scene), 6) or None
    shown["meshes"] = settings.mesh_folder if settings.meshes == "own" else settings.meshes
    return shown | source.get(settings.parts_from, {})


class DESIGN_LOOP_OT_resume(_Running, bpy.types.Operator):
    """Go on with this scene's run from where it stopped"""

    bl_idname = "design_loop.resume"
    bl_label = "Resume"

    run: StringProperty(name="Run", description="A run's folder or name, if not the scene's own", **ONCE)

    def launch(self, context: Any, given: dict[str, Any]) -> "Driver":
        from ..pipeline.cli import options
        from ..pipeline.runtime import folder, steering

        session.refresh()
        path, name = ui_state.folder, folder.safe_name(Path(bpy.data.filepath).stem)
        if self.run or self.dir:
            path = folder.find(given.get("dir") or session.base_folder(), self.run or name)
        if path is None:
            raise InputError("This scene has no run to resume.")
        display = context.window_manager.design_loop
        with steering.editing_state(path) as state:
            state.limits = options.limits(given, state.limits.model_dump())
            steering.answer(state, None, self.note or display.note)
        display.note = ""
        return resuming.resumed(context.scene, path, given)


CLASSES = (DESIGN_LOOP_OT_run, DESIGN_LOOP_OT_asset, DESIGN_LOOP_OT_resume)
