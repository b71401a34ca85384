"""How the proxies of a parts review are recognised. Panels load this, so it imports nothing heavy."""

from typing import Any

import bpy

REVIEW = "_design_loop_review"
"""On the review's scene and on all that was made for it: the run's id."""
PARTS = "_design_loop_parts"
"""On the scene: the parts as edited so far, as JSON."""
OPENED = "_design_loop_opened"
"""On the scene: `parts.json` as it was when the review opened."""
NOTICE = "_design_loop_notice"
"""On the scene: why the last edit was taken back."""
BOX = "_design_loop_box"
"""On a box: its part's name."""
JOINT = "_design_loop_joint"
"""On an axis: its part's name."""
POSE = "Pose"
"""On a box: its slider, in radians or metres. Only a custom property can have limits of its own."""


def reviewing(scene: Any) -> bool:
    return PARTS in scene


def review_of(run_id: str | None) -> Any:
    """The scene in which a run's parts are reviewed, or None."""
    scenes = (bpy.context.scene, *bpy.data.scenes)
    return next((s for s in scenes if s and reviewing(s) and s[REVIEW] == run_id and not s.library), None)


def part_of(obj: Any) -> str | None:
    return obj and (obj.get(BOX) or obj.get(JOINT))


def box_of(scene: Any, name: str | None) -> Any:
    return next((obj for obj in scene.objects if name and obj.get(BOX) == name), None)


def activate(scene: Any, name: str | None) -> None:
    """Select this part's box alone."""
    layer, box = scene.view_layers[0], box_of(scene, name)
    layer.update()
    if box and box.name in layer.objects:
        for obj in layer.objects:
            obj.select_set(obj == box, view_layer=layer)
        layer.objects.active = box
