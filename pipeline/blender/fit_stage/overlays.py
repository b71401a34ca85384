"""What a picture shows in place of the scene's surfaces: a backdrop, a blank margin, or Grease Pencil."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Array
from ...match.fit.protocol import Frame, RenderRequest
from ...vision.imaging import resize


@dataclass(frozen=True)
class Overlay:
    """A linear image of the whole frame, of any size, and how much of each pixel it covers."""

    color: Array
    cover: Array


def sampled(image: Array, request: RenderRequest) -> Array:
    left, top, right, bottom = request.window or (0, 0, *request.size)
    return resize(image, request.size)[top:bottom, left:right]


def covered(frame: Frame, request: RenderRequest, overlay: Overlay) -> Frame:
    """Lights and materials explain nothing under an overlay, so it is taken out of the passes too."""
    clear = 1 - sampled(overlay.cover, request)
    drawn, hidden = sampled(overlay.color * overlay.cover, request), clear[..., 0] < 0.5
    return replace(
        frame,
        color=frame.color * clear + drawn,
        lamps={name: share * clear for name, share in frame.lamps.items()},
        irradiance=frame.irradiance * clear,
        albedo=frame.albedo * clear + np.minimum(drawn, 1),
        normal=frame.normal * clear,
        objects=np.where(hidden, 0, frame.objects),
        materials=np.where(hidden, 0, frame.materials),
    )
