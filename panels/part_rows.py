"""The parts as the review dialog edits and draws them."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty, StringProperty

JOINTS = (
    ("fixed", "Fixed", "Does not move on its parent", "LOCKED", 0),
    ("revolute", "Hinge", "Turns between limits", "CON_ROTLIMIT", 1),
    ("prismatic", "Slide", "Slides between limits", "CON_LOCLIMIT", 2),
    ("continuous", "Spin", "Turns without limit", "CON_ROTLIKE", 3),
    ("planar", "Planar", "Slides and turns in a plane", "MESH_GRID", 4),
    ("floating", "Loose", "Moves freely", "EMPTY_ARROWS", 5),
)


def _renamed(row: Any, context: Any) -> None:
    for other in context.window_manager.design_loop.parts:
        if row.known_as and other.parent == row.known_as:
            other.parent = row.name
    row.known_as = row.name


class PartRow(bpy.types.PropertyGroup):
    """Lengths are plain numbers in meters, whatever the scene's unit scale."""

    name: StringProperty(name="Name", update=_renamed)
    known_as: StringProperty()
    source: StringProperty(description="The whole part as JSON, for what the dialog does not show")
    description: StringProperty(
        name="Description", description="Say how the part looks, for a generated mesh"
    )
    parent: StringProperty(name="Parent")
    joint_type: EnumProperty(name="Joint", items=JOINTS)
    world_size: FloatVectorProperty(name="Size (m)", subtype="XYZ", min=0.0001, precision=3, step=1)
    world_center: FloatVectorProperty(name="Center (m)", subtype="XYZ", precision=3, step=1)
    axis: FloatVectorProperty(
        name="Axis", description="Leave at zero to have it inferred", subtype="XYZ", min=-1, max=1
    )


class DESIGN_LOOP_UL_parts(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        row, above = layout.row(align=True), item
        for _ in range(6):
            if (above := data.parts.get(above.parent)) is not None:
                row.label(icon="BLANK1")
            else:
                break
        row.prop(
            item, "name", text="", emboss=False, icon=next(j[3] for j in JOINTS if j[0] == item.joint_type)
        )


def draw(layout: Any, display: Any) -> None:
    columns = layout.split(factor=0.42)
    listing = columns.row()
    listing.template_list("DESIGN_LOOP_UL_parts", "", display, "parts", display, "active_part", rows=9)
    buttons = listing.column(align=True)
    buttons.operator("design_loop.add_part", text="", icon="ADD")
    buttons.operator("design_loop.remove_part", text="", icon="REMOVE")
    if display.active_part >= len(display.parts):
        return
    part, form = display.parts[display.active_part], columns.column()
    form.use_property_split, form.use_property_decorate = True, False
    form.prop(part, "name")
    form.prop(part, "description")
    form.prop_search(part, "parent", display, "parts")
    if part.parent:
        form.prop(part, "joint_type")
    for name in ("world_size", "world_center", *["axis"] * (part.joint_type not in ("fixed", "floating"))):
        form.row(align=True).prop(part, name)


CLASSES = (PartRow, DESIGN_LOOP_UL_parts)
