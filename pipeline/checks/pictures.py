"""Layer 4: is a render usable?"""

import numpy as np

from ...schemas.checks import Check

BLACK = 2.5 / 255


def check_render(render: np.ndarray, target: np.ndarray) -> list[Check]:
    if target.max() < BLACK:
        return []
    lit = bool(render.max() >= BLACK)
    detail = "" if lit else "The render is all black: nothing is lit, or the camera is inside an object."
    return [
        Check(
            layer=4, check="not_black", subject="render", value=float(render.max()), passed=lit, detail=detail
        )
    ]
