"""Mistakes in a program that runs, which are plain enough to send back before a round is spent on them."""

from typing import Any

import bpy
import numpy as np

from ....schemas.programs import CompiledSection
from ....schemas.spec import Spec
from ...blender import meshes, space
from ...blender.audit.scenes import items_of
from ...blender.transactions.edit import Edit
from ...checks.assertions import check_spec
from ...vision.imaging import Size, size_of
from .subjects import BACKGROUND, SubjectMap, map_subjects

OFFSCREEN = "Offscreen"
"""A section whose name starts so is meant not to be seen."""
LEAST_AREA = 30
"""Pixels of the subject map. A section in a smaller box can fall between its samples."""
DARK = 1e-4
"""A mean linear brightness that means that nothing is lit."""
NO_CAMERA = "The scene has no camera: call `camera`."
FEWER = "Use copies of a prototype for what repeats, and larger pieces for what is far away."
NO_LIGHT = "The picture is black: nothing gives light, or the camera is inside or behind something."


def find(scene: Any, built: list[CompiledSection], size: Size) -> list[str]:
    """Only the sections that were just built are looked at, so that no slip is reported in two rounds."""
    if not space.camera_of(scene):
        return [NO_CAMERA]
    subjects = map_subjects(scene, size)
    slips = []
    if subjects.frame.color.mean() < DARK and scene.render.engine != "BLENDER_WORKBENCH":
        slips.append(NO_LIGHT)
    unseen = subjects.sections - set(np.unique(subjects.numbers).tolist())
    for section in built:
        if section.kind != "section" or section.name.startswith(OFFSCREEN) or not section.objects:
            continue
        if subjects.number_of.get(section.objects[0]) in unseen and (why := _why(section, subjects, size)):
            low, high = np.round(section.bounds or np.zeros((2, 3)), 2).tolist()
            slips.append(f'Line {section.lines[0]}: "{section.name}" {why}. It spans {low} to {high} m.')
    return slips


def over_budget(edit: Edit, spec: Spec) -> list[str]:
    """A round that passes a triangle budget could not be the run's result, however good it looked."""
    budgets = Spec(assertions=[one for one in spec.assertions if one.measure.endswith("triangles")])
    checks = check_spec(budgets, items_of(edit.scene), gated=meshes.gated(edit.guard))
    return [f"{check.detail} {FEWER}" for check in checks if check.blocks]


def _why(section: CompiledSection, subjects: SubjectMap, size: Size) -> str | None:
    """Why a section does not show, or None if there may be a good reason."""
    if section.pixel_box is None:
        return "is behind the camera"
    left, top, right, bottom = section.pixel_box
    if right <= 0 or bottom <= 0 or left >= size[0] or top >= size[1]:
        return f"is out of frame, at the pixels {section.pixel_box}"
    if right - left > size[0]:  # A floor or a stand, which is there to carry what hides it.
        return None
    scale = np.tile(np.divide(size_of(subjects.numbers), size), 2)
    left, top, right, bottom = (np.array(section.pixel_box) * scale).round().clip(0).astype(int)
    window = np.s_[top:bottom, left:right]
    covers = subjects.numbers[window]
    if covers.size < LEAST_AREA or any(map(_is_clear, np.unique(subjects.frame.materials[window]))):
        return None
    cover = int(np.bincount(covers.ravel()).argmax())
    if cover == BACKGROUND:
        return f"does not show anywhere in its pixel box {section.pixel_box}"
    return f"is wholly hidden inside or behind {subjects.label(cover)}, at the pixels {section.pixel_box}"


def _is_clear(material_index: int) -> bool:
    """Whether things can be seen through a material of the index pass."""
    materials: Any = bpy.data.materials
    tree = materials[int(material_index) - 1].node_tree if material_index else None
    for node in tree.nodes if tree else ():
        weight = node.inputs.get("Transmission Weight")
        if node.type in ("BSDF_GLASS", "BSDF_REFRACTION") or (
            weight and (weight.default_value or weight.is_linked)
        ):
            return True
    return False
