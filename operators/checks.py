"""The Check buttons, and selecting what a check complains of. A render worker does the checking."""

import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import bmesh
import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ..pipeline import api
from ..schemas.errors import LoopError
from .state.check_results import checks_of, latest_check, object_of
from .state.properties import path_of
from .state.redraw import redraw

TICK_SECONDS = 0.05
_MODES = {"vertices": ("VERT", "verts"), "edges": ("EDGE", "edges"), "faces": ("FACE", "faces")}

_tasks: list[Generator[None, None, None]] = []


def _check(request: api.CheckRequest) -> Generator[None, None, None]:
    def show(stage: str) -> None:
        latest_check.stage = stage
        redraw("UI")

    latest_check.checks = yield from api.start_check(request, bpy.context.scene, show)


def _tick() -> float | None:
    going = False
    try:
        going = next(_tasks[0], "ended") is None
    except (LoopError, OSError) as error:
        latest_check.problem = str(error)
    finally:
        if not going:
            _tasks.clear()
            latest_check.stage = ""
            redraw("UI")
    return TICK_SECONDS if going else None


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    while _tasks:
        _tasks.pop().close()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    latest_check.clear()


def _start(operator: Any, context: Any, file: Path | None) -> set[Any]:
    """Without a file, it checks the open scene."""
    _forget()
    latest_check.stage, latest_check.file, latest_check.scene = (
        "Starting",
        file.name if file else "",
        context.scene.session_uid,
    )
    _tasks.append(_check(api.CheckRequest(file=file, spec=path_of(context.scene.design_loop.spec))))
    while _tick() and bpy.app.background:  # No timer runs there.
        time.sleep(TICK_SECONDS)
    if latest_check.problem:
        operator.report({"ERROR"}, latest_check.problem)
        return {"CANCELLED"}
    if _tasks:
        bpy.app.timers.register(_tick)
    redraw("UI")
    return {"FINISHED"}


class DESIGN_LOOP_OT_check_scene(bpy.types.Operator):
    """Look for broken meshes, missing textures, floating objects, stretch and a bad render"""

    bl_idname = "design_loop.check_scene"
    bl_label = "Check Scene"

    def execute(self, context: Any) -> set[Any]:
        return _start(self, context, None)


class DESIGN_LOOP_OT_check_file(bpy.types.Operator):
    """Check a .blend, GLB or USD file without opening it here"""

    bl_idname = "design_loop.check_file"
    bl_label = "Check File"

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"HIDDEN"})
    filter_glob: StringProperty(default="*.blend;*.glb;*.usd;*.usda;*.usdc;*.usdz", options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[Any]:
        return _start(self, context, Path(bpy.path.abspath(self.filepath)).absolute())


class DESIGN_LOOP_OT_cancel_check(bpy.types.Operator):
    """Stop checking"""

    bl_idname = "design_loop.cancel_check"
    bl_label = "Cancel Check"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[Any]:
        _forget()
        redraw("UI")
        return {"FINISHED"}


class DESIGN_LOOP_OT_select_fault(bpy.types.Operator):
    """Select the object, and in Edit Mode the vertices, edges or faces at fault"""

    bl_idname = "design_loop.select_fault"
    bl_label = "Select Fault"
    bl_options = {"UNDO", "INTERNAL"}

    source: EnumProperty(items=[("audit", "Check", ""), ("round", "Round", "")])
    index: IntProperty(min=0)

    def execute(self, context: Any) -> set[Any]:
        checks = checks_of(context, self.source)
        check = checks[self.index] if self.index < len(checks) else None
        obj = check and object_of(context, check)
        if not (check and obj and obj.visible_get() and not obj.hide_select):
            self.report({"WARNING"}, "That object is gone, hidden or not selectable")
            return {"CANCELLED"}
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        for other in context.selected_objects:
            other.select_set(False)
        obj.select_set(True)
        context.view_layer.objects.active = obj
        if (elements := check.elements) and obj.type == "MESH" and not (obj.library or obj.data.library):
            mesh = obj.data
            count = len(mesh.polygons if elements.domain == "faces" else getattr(mesh, elements.domain))
            if count == elements.among and max(elements.indices, default=count) < count:
                _select(mesh, elements)
            else:
                self.report({"INFO"}, "The mesh has changed since, so only the object is selected")
        return {"FINISHED"}


def _select(mesh: Any, elements: Any) -> None:
    mode, name = _MODES[elements.domain]
    ops: Any = bpy.ops
    ops.object.mode_set(mode="EDIT")
    ops.mesh.select_mode(type=mode)
    ops.mesh.select_all(action="DESELECT")
    edited = bmesh.from_edit_mesh(mesh)
    items = getattr(edited, name)
    items.ensure_lookup_table()
    for index in elements.indices:
        items[index].select_set(True)
    edited.select_flush_mode()
    bmesh.update_edit_mesh(mesh, loop_triangles=False, destructive=False)


CLASSES = (
    DESIGN_LOOP_OT_check_scene,
    DESIGN_LOOP_OT_check_file,
    DESIGN_LOOP_OT_cancel_check,
    DESIGN_LOOP_OT_select_fault,
)


def register() -> None:
    bpy.app.handlers.load_pre.append(_forget)


def unregister() -> None:
    _forget()
    bpy.app.handlers.load_pre.remove(_forget)
