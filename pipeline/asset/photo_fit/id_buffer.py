"""Which triangle of a built asset each pixel of the photo shows."""

import numpy as np

from ....schemas.assembly import View
from ...geometry.arrays import Array
from ...geometry.transforms import apply
from ...vision.cameras import Pinhole
from ...vision.rasterize import rasterize
from ..assembly.model import Asset
from ..parts.kinematics import forward_kinematics, photo_values


class IdBuffer:
    """The asset, posed as in the photo and drawn through its camera."""

    def __init__(self, asset: Asset, view: View, size: tuple[int, int]) -> None:
        self.pinhole, self.poses = (
            Pinhole(view, size),
            forward_kinematics(asset.joints, photo_values(asset.joints)),
        )
        self.visuals = [(name, visual) for name, link in asset.links.items() for visual in link.visuals]
        drawn = [
            self.pinhole.project(apply(self.poses[name], v.points))[v.triangles] for name, v in self.visuals
        ]
        owners = np.repeat(np.arange(len(drawn)), [len(triangles) for triangles in drawn])
        self.depth, triangles = rasterize(np.vstack(drawn), size)
        self.visual: Array = np.where(triangles < 0, -1, owners[triangles])
        """Each pixel's index in `visuals`, or -1."""
