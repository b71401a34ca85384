"""The list of parts and the active one's fields."""

from typing import Any

import bpy

from ...panels.text import paragraph
from ...pipeline.asset.review import tags
from ..state.ui_state import ui_state
from .fields import JOINT_ICONS, shown

DEEPEST_INDENT = 4


def _outline(scene: Any) -> dict[str, int]:
    """Each part's depth in the tree, in the list's order."""
    from ...pipeline.asset.review import proxies

    return proxies.depths(scene)


class DESIGN_LOOP_UL_parts(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        if not (found := shown(item)):
            return
        _, part, motion = found
        columns = layout.split(factor=0.64, align=True) if motion.moves else layout
        row = columns.row(align=True)
        for _ in range(min(_outline(data)[part.name], DEEPEST_INDENT)):
            row.separator(factor=1.2)
        icon = JOINT_ICONS[part.joint_type] if part.parent else "MESH_CUBE"
        row.prop(item.design_loop_part, "part_name", text="", emboss=False, icon=icon)
        if motion.moves:
            columns.prop(item, f'["{tags.POSE}"]', text="", slider=True)

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")

    def filter_items(self, context: Any, data: Any, name: Any) -> tuple[list[int], list[int]]:  # type: ignore[override]
        places = {part: place for place, part in enumerate(_outline(data))}
        names = [obj.get(tags.BOX) for obj in data.objects]
        ranked = sorted(range(len(names)), key=lambda index: places.get(names[index], len(places)))
        listed = [part in places and self.filter_name.lower() in part.lower() for part in names]
        flags = [self.bitflag_filter_item if is_listed else 0 for is_listed in listed]
        return flags, [ranked.index(index) for index in range(len(names))]


def draw_list(layout: Any, scene: Any, rows: int) -> None:
    if box := tags.box_of(scene, next(iter(_outline(scene)))):
        layout.prop(box.design_loop_part, "category")
    layout.template_list("DESIGN_LOOP_UL_parts", "", scene, "objects", scene, "design_loop_part", rows=rows)


def draw_buttons(layout: Any) -> None:
    row = layout.row()
    editing, posing = row.row(align=True), row.row(align=True)
    editing.operator("design_loop.add_part", text="", icon="ADD")
    editing.operator("design_loop.remove_part", text="", icon="REMOVE")
    has_photo = ui_state.state and ui_state.state.target
    for pose in ("shut", "open", "photo") if has_photo else ("shut", "open"):
        posing.operator("design_loop.pose_parts", text=pose.title()).pose = pose


def draw_notice(layout: Any, context: Any) -> None:
    if notice := context.scene.get(tags.NOTICE):
        box = layout.box()
        box.alert = True
        paragraph(box, context, notice, icon="ERROR")


class _Form:
    """Labelled fields."""

    def __init__(self, layout: Any, fields: Any) -> None:
        self.column, self.fields = layout.column(), fields
        self.column.use_property_split, self.column.use_property_decorate = True, False

    def add(self, label: str, *names: str) -> Any:
        """Returns the fields' row or column. Several fields keep their own labels."""
        group = self.column.column(align=True) if len(names) > 1 else self.column.row(align=True)
        for name in names:
            group.prop(self.fields, name, **({} if len(names) > 1 else {"text": label}))
        return group


def draw_part(layout: Any, fields: Any, part: Any) -> None:
    form = _Form(layout, fields)
    form.add("Name", "part_name")
    form.add("Role", "role")
    if part.parent is not None:
        form.add("Parent", "parent")
    for name in ("size", "center", "rotation"):
        form.add(name.title(), name)
    form.add("Mass (kg)", "mass")
    if ui_state.state and ui_state.state.meshes == "fal":
        form.add("Description", "description")
    if ui_state.state and ui_state.state.target:
        form.add("Keep as Is", "locked")


def draw_joint(layout: Any, fields: Any, part: Any) -> None:
    form, kind = _Form(layout, fields), part.joint_type
    row = form.add("Type", "joint_type")
    if kind in ("fixed", "floating"):
        return
    row.operator("design_loop.flip_joint", text="", icon="ARROW_LEFTRIGHT")
    if kind == "revolute" and not (part.joint and (part.joint.axis or part.joint.pivot)):
        form.add("Edge", "hinge")
    if part.role == "pedal" or part.opens_lid:
        form.add("Opens the Lid", "opens_lid")
    measure = "angle" if kind in ("revolute", "continuous") else "travel"
    if kind != "continuous":
        form.add("Limits", f"lower_{measure}", f"upper_{measure}")
    if kind != "planar" and ui_state.state and ui_state.state.target:
        form.add("In Photo", f"photo_{measure}")
    for name in ("axis", "pivot") if measure == "angle" else ("axis",):
        form.add(name.title(), name)


CLASSES = (DESIGN_LOOP_UL_parts,)
