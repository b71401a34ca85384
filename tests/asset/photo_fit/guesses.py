"""Parts that are wrong on purpose."""

import numpy as np
from design_loop.pipeline.geometry.arrays import listed


def stretched(parts, factors):
    """A copy, scaled along the world's axes. The parts must be square to those."""
    result = parts.model_copy(deep=True)
    for part in result.parts:
        part.world_size = listed(np.multiply(part.world_size, factors))
        part.world_center = listed(np.multiply(part.world_center, factors))
        if part.joint and part.joint.pivot:
            part.joint.pivot = listed(np.multiply(part.joint.pivot, factors))
        if part.joint:
            part.joint.limits = None
    return result


def resized(part, factors):
    """Scale one part about its middle, whatever that does to its neighbours."""
    part.world_size = listed(np.multiply(part.world_size, factors))
    if part.joint and part.joint.pivot:
        part.joint.pivot = listed(
            part.world_center + np.subtract(part.joint.pivot, part.world_center) * factors
        )
