"""A scene's view transform as a table, so that the solver can apply and differentiate it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

KNOTS = 57
# Four knots to a stop. Linear 1 falls on a knot, because Standard has a corner there.
PER_STOP = 4
TOE = 255.0
RAMP = (2.0 ** (np.arange(KNOTS) / PER_STOP) - 1) / TOE


def lattice() -> NDArray[Any]:
    """The linear colours whose display values make the table."""
    return np.stack(np.meshgrid(RAMP, RAMP, RAMP, indexing="ij"), axis=-1).astype(np.float32)


class View:
    def __init__(self, table: NDArray[Any]) -> None:
        self._table = np.clip(table, 0, 1).reshape(-1, 3).astype(np.float32)
        fine = (2.0 ** np.linspace(0, (KNOTS - 1) / PER_STOP, 4 * KNOTS - 3) - 1) / TOE
        grey = np.maximum.accumulate(self(np.repeat(fine[:, None], 3, axis=1)).mean(axis=1))
        rising = np.diff(grey, prepend=-1) > 1e-4
        self._linear, self._display = fine[rising], grey[rising]
        self.white = float(self._linear[-1])
        """The linear value above which grey gets no brighter."""

    def __call__(self, linear: NDArray[Any]) -> NDArray[Any]:
        return self.with_slope(linear, slope=False)[0]

    def with_slope(self, linear: NDArray[Any], *, slope: bool = True) -> tuple[NDArray[Any], NDArray[Any]]:
        """Display values, and for each pixel the derivatives [linear channel, display channel]."""
        shifted = np.clip(linear.reshape(-1, 3), 0, RAMP[-1] * 0.999).astype(np.float32) * TOE + 1
        place = np.log2(shifted) * PER_STOP
        cell = place.astype(np.int32)
        red, green, blue = (place - cell).astype(np.float32).T[:, :, None]
        strides = np.array([KNOTS * KNOTS, KNOTS, 1], dtype=np.int32)
        offsets = np.indices((2, 2, 2)).transpose(1, 2, 3, 0) @ strides
        corners = self._table.take(offsets[..., None] + cell @ strides, axis=0)

        def mix(pair: NDArray[Any], share: NDArray[Any]) -> NDArray[Any]:
            return pair[0] + (pair[1] - pair[0]) * share

        face = mix(corners, red)
        edge = mix(face, green)
        display = mix(edge, blue).reshape(linear.shape)
        if not slope:
            return display, display
        by_knot = [
            mix(mix(corners[1] - corners[0], green), blue),
            mix(face[1] - face[0], blue),
            edge[1] - edge[0],
        ]
        return display, np.stack(by_knot, axis=1) * (np.float32(PER_STOP * TOE / np.log(2)) / shifted)[
            ..., None
        ]

    def undo_grey(self, display: NDArray[Any]) -> NDArray[Any]:
        """Invert each channel as if it were grey: exact for Standard, close for Filmic and AgX."""
        return np.interp(display, self._display, self._linear).astype(np.float32)

    def redo_grey(self, linear: NDArray[Any]) -> NDArray[Any]:
        return np.interp(linear, self._linear, self._display).astype(np.float32)
