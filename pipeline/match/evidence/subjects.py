"""Which thing each pixel of the camera's view shows. A section and all its pieces are one thing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...blender import keys, space
from ...blender.fit_stage.overrides import Overrides
from ...blender.fit_stage.renderer import Renderer
from ...geometry.arrays import Array
from ...vision.imaging import Size
from ..fit.protocol import Frame, RenderRequest

LONGER_SIDE = 512
"""At most. It is rendered with one sample."""
BACKGROUND = 0


@dataclass(frozen=True)
class SubjectMap:
    numbers: Array
    """For each pixel, an index into `names`."""
    names: list[str]
    sections: set[int]
    """The subjects that a run made."""
    number_of: dict[str, int]
    """For each object's name, its subject."""
    frame: Frame

    def label(self, number: int) -> str:
        return "the background" if number == BACKGROUND else f'"{self.names[number]}"'


def subject_of(obj: Any) -> Any:
    while keys.MADE in obj and obj.parent and keys.MADE in obj.parent:
        obj = obj.parent
    return obj


def map_subjects(scene: Any, size: Size) -> SubjectMap:
    """`size` is the target's."""
    shrink = min(1, LONGER_SIDE / max(size))
    pixels = max(4, round(size[0] * shrink)), max(4, round(size[1] * shrink))
    with Overrides() as overrides:
        renderer = Renderer(scene, size[0] / size[1], overrides)
        overrides.set(scene.cycles, samples=1)
        frame = renderer.frame(RenderRequest(pixels))
    owners = [subject_of(obj) for obj in renderer.objects]
    numbers = {subject: number for number, subject in enumerate(dict.fromkeys(owners), 1)}
    return SubjectMap(
        numbers=np.array([BACKGROUND, *(numbers[owner] for owner in owners)])[frame.objects],
        names=["", *(subject.name for subject in numbers)],
        sections={
            numbers[owner]
            for obj, owner in zip(renderer.objects, owners, strict=True)
            if keys.MADE in owner and obj.type in space.SURFACES and obj.visible_camera
        },
        number_of={obj.name: numbers[owner] for obj, owner in zip(renderer.objects, owners, strict=True)},
        frame=frame,
    )
