"""Starting and resuming. With no window, an operator blocks until its run ends or waits."""

import itertools
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty

from ..agents.providers import registry
from ..pipeline import api
from ..pipeline.blender.units import metres_per_unit
from ..schemas.choices import FAMILIES, split_families
from ..schemas.errors import InputError, LoopError
from . import command_line, resuming, session
from .state import preferences
from .state.properties import GOALS, marks_of, path_of
from .state.ui_state import is_review_scene, ui_state

if TYPE_CHECKING:
    from ..pipeline.runtime.driver import Driver

# Whatever a caller leaves out comes from the sidebar and the preferences, never from the last call.
ONCE: Any = {"options": {"SKIP_SAVE", "HIDDEN"}}
CONVERSIONS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("out", "dir", "target", "image", "photo", "parts", "spec"), path_of),
    "provider": str.lower,
    **dict.fromkeys(("tier", "goal", "textures"), str.lower),
    "scope": split_families,
}
"""From a string property to the request's field."""
R = TypeVar("R", bound=api.RunRequest)


class WhenIdle:
    """For operators that must wait until no run is in progress and no parts are under review."""

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("A run is in progress" if ui_state.running else "Finish the parts review first")
        return not (ui_state.running or is_review_scene(context.scene))


class RunOperator(WhenIdle):
    """Makes a request from the sidebar and its own properties, which are the command line's options."""

    out: StringProperty(name="Result", description="A .blend for a match, or a folder for an asset", **ONCE)
    dir: StringProperty(name="Folder", description="Keep .blender-loop in this folder", **ONCE)
    provider: StringProperty(name="Provider", description=", ".join(registry.CHOICES), **ONCE)
    base_url: StringProperty(name="Base URL", **ONCE)
    model: StringProperty(name="Model", **ONCE)
    agent: StringProperty(name="Agent", description="claude, codex or gemini", **ONCE)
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
        with session.reporting(self):
            request = self.request(context)
            driver = self.start(request, context.scene)
            if bpy.app.background:
                state = command_line.finish_and_print(driver, context.scene, request, as_json=self.json).state
                if state.status not in ("done", "waiting"):
                    raise LoopError(state.message)
            else:
                session.follow(driver)
            return {"FINISHED"}
        return {"CANCELLED"}

    def with_arguments(self, request: R) -> R:
        """The request, with each property that the caller has set in place of the field of that name."""
        names = (field.name for field in fields(request) if field.name in self.properties.bl_rna.properties)
        given = {name: getattr(self, name) for name in names if self.properties.is_property_set(name)}
        given |= {name: convert(given[name]) for name, convert in CONVERSIONS.items() if name in given}
        return replace(request, **given)

    def request(self, context: Any) -> api.RunRequest:
        raise NotImplementedError

    def start(self, request: Any, scene: Any) -> "Driver":
        raise NotImplementedError


def selected_names(context: Any) -> list[str]:
    if not (names := [obj.name for obj in context.view_layer.objects.selected]):
        raise InputError("Nothing is selected.")
    return names


class DESIGN_LOOP_OT_run(RunOperator, bpy.types.Operator):
    """Change the scene until it matches the target"""

    bl_idname = "design_loop.run"
    bl_label = "Match"
    bl_options = {"UNDO"}

    target: StringProperty(name="Target", description="The image to match", **ONCE)
    prompt: StringProperty(name="Prompt", description="Dream the target from these words", **ONCE)
    goal: StringProperty(name="Goal", description="scene, look or camera", **ONCE)
    textures: StringProperty(name="Textures", description="none, built or all", **ONCE)
    strength: FloatProperty(name="Strength", description="Of a look, from 0 to 1", **ONCE)
    tier: StringProperty(name="Tier", description="plus or pro", **ONCE)
    scope: StringProperty(name="Scope", description="What may change, with commas between", **ONCE)
    spec: StringProperty(name="Spec", description="A spec.json that the result must meet", **ONCE)
    meshes: StringProperty(name="Meshes", description="procedural, or fal for generated props", **ONCE)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.provider == registry.NONE.name:
            return "Tune the scene to the target by measurement alone, with no model call"
        goal = properties.goal or context.scene.design_loop.goal
        return next((description for name, _, description in GOALS if name == goal), "")

    def request(self, context: Any) -> api.MatchRequest:
        """A setting that the sidebar hides for this goal or provider has no effect."""
        settings = context.scene.design_loop
        goal: Any = self.goal.lower() or settings.goal
        provider = registry.lookup(self.provider.lower()) if self.provider else preferences.provider()
        request = api.MatchRequest(goal=goal, spec=path_of(settings.spec))
        if not (path_of(self.target) or self.prompt):
            dreams = goal == "scene" and "image" in provider.abilities
            request.target, request.prompt = path_of(settings.target), settings.prompt if dreams else None
            if not (request.target or dreams):
                raise InputError("Choose the image to match first.")
        if goal == "look":
            request.strength = round(settings.strength, 4)
        elif goal == "camera" and not self.target:
            request.marks = marks_of(settings)
        elif goal == "scene":
            request.tier, request.textures = settings.tier, settings.textures
            request.scope = [name for name in FAMILIES if getattr(settings, name)]
            request.only = selected_names(context) if settings.only_selected else None
            if provider.has_model and not bpy.app.background:
                request.meshes = "fal" if settings.generate_props else None
                request.target_fps = settings.target_fps or None if settings.tier == "pro" else None
        request = self.with_arguments(request)
        request.dir = request.dir or session.base_folder()
        return request

    def start(self, request: api.MatchRequest, scene: Any) -> "Driver":
        return api.start_match(request, scene, session.host())


class DESIGN_LOOP_OT_asset(RunOperator, bpy.types.Operator):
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

    def request(self, context: Any) -> api.AssetRequest:
        settings, base = context.scene.design_loop, path_of(self.dir) or session.base_folder()
        exports = base if _is_in_sight(base) else _documents() / "Design Loop"
        numbered = (exports / f"asset_{number:03}" for number in itertools.count(1))
        unused = next(path for path in numbered if not path.exists())
        request, selected = api.AssetRequest(out=unused), self.selected
        if not (path_of(self.photo) or path_of(self.parts) or self.template or self.selected):
            request = _asset_from_sidebar(context.scene, unused)
            selected = settings.parts_from == "selection" and not self.properties.is_property_set("selected")
        request = self.with_arguments(request)
        request.dir, request.out = base, request.out or unused
        if selected:
            if context.mode != "OBJECT":
                raise InputError("Switch to Object Mode first.")
            request.selection = selected_names(context)
        if isinstance(request.meshes, str) and request.meshes not in ("procedural", "fal"):
            request.meshes = path_of(request.meshes)
        return request

    def start(self, request: api.AssetRequest, scene: Any) -> "Driver":
        return api.start_asset(request, scene, session.host())


def _is_in_sight(base: Path) -> bool:
    """Someone at a window would never find an export in the extension's own folder."""
    return bool(bpy.app.background or base != session.base_folder(saved=False))


def _documents() -> Path:
    return documents if (documents := Path.home() / "Documents").is_dir() else Path.home()


def _asset_from_sidebar(scene: Any, default_out: Path) -> api.AssetRequest:
    settings = scene.design_loop
    request = api.AssetRequest(
        photo=path_of(settings.photo),
        base=settings.base,
        spec=path_of(settings.spec),
        out=path_of(settings.export_folder) or default_out,
    )
    if settings.parts_from == "selection":
        return request
    if settings.parts_from == "file":
        if not settings.parts_file:
            raise InputError("Choose the parts file.")
        request.parts = path_of(settings.parts_file)
    elif settings.parts_from == "template":
        request.template = settings.template
    if settings.meshes == "own" and not settings.mesh_folder:
        raise InputError("Choose the folder of GLB files.")
    request.height = round(settings.height * metres_per_unit(scene), 6) or None
    request.meshes = settings.mesh_folder if settings.meshes == "own" else settings.meshes
    return request


class DESIGN_LOOP_OT_resume(RunOperator, bpy.types.Operator):
    """Go on with this scene's run from where it stopped"""

    bl_idname = "design_loop.resume"
    bl_label = "Resume"

    run: StringProperty(name="Run", description="A run's folder or name, if not the scene's own", **ONCE)

    def request(self, context: Any) -> api.ResumeRequest:
        from ..pipeline.runtime.storage import folder

        session.refresh()
        request, path = self.with_arguments(api.ResumeRequest()), ui_state.folder
        if self.run or self.dir:
            name = self.run or folder.safe_name(Path(bpy.data.filepath).stem)
            path = folder.find(request.dir or session.base_folder(), name)
        if path is None:
            raise InputError("This scene has no run to resume.")
        return replace(request, run=path, note=self.note or context.window_manager.design_loop.note)

    def start(self, request: api.ResumeRequest, scene: Any) -> "Driver":
        assert request.run
        api.record_answer(request)
        manager: Any = bpy.context.window_manager
        manager.design_loop.note = ""
        return resuming.resumed(scene, request.run, request)


CLASSES = (DESIGN_LOOP_OT_run, DESIGN_LOOP_OT_asset, DESIGN_LOOP_OT_resume)
