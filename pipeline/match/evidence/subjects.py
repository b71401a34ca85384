"""Which thing each pixel of the camera's view shows. A section and all its pieces are one thing."""

from dataclasses import dataclass
from typing import Any

from ...blender import space
from ...blender.fit_stage.overrides import Overrides
from ...blender.fit_stage.renderer import Renderer
from ...blender.sections import is_intangible, is_piece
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
    """The subjects that are sections with something to see."""
    number_of: dict[str, int]
    """For each object's name, its subject."""
    frame: Frame

    def label(self, number: int) -> str:
        return "the background" if number == BACKGROUND else f'"{self.names[number]}"'


def map_subjects(scene: Any, size: Size) -> SubjectMap:
    """`size` is the target's."""
    shrink = min(1, LONGER_SIDE / max(size))
    pixels = max(4, round(size[0] * shrink)), max(4, round(size[1] * shrink))
    with Overrides() as overrides:
        renderer = Renderer(scene, size[0] / size[1], overrides)
        overrides.set(scene.cycles, samples=1)
        frame = renderer.frame(RenderRequest(pixels))
    number_of = {obj.name: renderer.object_ids[whole.name] for obj, whole in renderer.wholes.items()}
    solids = (obj for obj in renderer.objects if obj.type in space.SURFACES and not is_intangible(obj))
    return SubjectMap(
        numbers=frame.objects,
        names=["", *renderer.object_ids],
        sections={number_of[obj.name] for obj in solids if is_piece(obj)},
        number_of=renderer.object_ids | number_of,
        frame=frame,
    )
