"""A scene's view transform as a 3D lookup table, so that a solver can apply, differentiate and invert it."""

import numpy as np

from ..geometry.arrays import Array

KNOTS = 57
# Four knots to a stop. Linear 1 falls on a knot, because Standard has a corner there.
PER_STOP = 4
TOE = 255.0
RAMP = (2.0 ** (np.arange(KNOTS) / PER_STOP) - 1) / TOE
_MIN_RISE = 4e-4  # display values between two knots: less is flat, and cannot be inverted
_BIN = 4 / 255  # display values that are inverted together
_NEWTON_STEPS = 8
_DAMPING = 3e-4  # of Newton's steps, where the transform saturates


def lattice() -> Array:
    """The linear colours whose display values make the table."""
    return np.stack(np.meshgrid(RAMP, RAMP, RAMP, indexing="ij"), axis=-1).astype(np.float32)


class ViewTransform:
    """From linear colour to display values, by trilinear interpolation between log-spaced knots."""

    def __init__(self, table: Array) -> None:
        self._table = np.clip(table, 0, 1).reshape(-1, 3).astype(np.float32)
        grey = np.maximum.accumulate(self(np.repeat(RAMP[:, None], 3, axis=1)).mean(axis=1))
        rising = np.diff(grey, prepend=-1) > _MIN_RISE
        self._greys = grey[rising], RAMP[rising]
        self.white = float(RAMP[rising][-1])
        """The linear value above which grey gets no brighter."""

    def __call__(self, linear: Array) -> Array:
        return self.with_slope(linear, slope=False)[0]

    def with_slope(self, linear: Array, *, slope: bool = True) -> tuple[Array, Array]:
        """Display values, and for each pixel the derivatives [linear channel, display channel]."""
        shifted = np.clip(linear.reshape(-1, 3), 0, RAMP[-1] * 0.999).astype(np.float32) * TOE + 1
        place = np.log2(shifted) * PER_STOP
        cell = place.astype(np.int32)
        red, green, blue = (place - cell).astype(np.float32).T[:, :, None]
        strides = np.array([KNOTS * KNOTS, KNOTS, 1], dtype=np.int32)
        offsets = np.indices((2, 2, 2)).transpose(1, 2, 3, 0) @ strides
        corners = self._table.take(offsets[..., None] + cell @ strides, axis=0)

        def mix(pair: Array, share: Array) -> Array:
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

    def invert_smoothly(self, image: Array) -> Array:
        """As `invert`, but without the steps between its bins, which would show in a texture."""
        linear, left = self.invert(image)
        shown = image / np.float32(255)
        exact, binned = (
            np.interp(v, *self._greys) + 1 / TOE for v in (shown, shown - left.clip(-_BIN, _BIN))
        )
        return np.maximum((linear + 1 / TOE) * exact / binned - 1 / TOE, 0).astype(np.float32)

    def invert(self, image: Array) -> tuple[Array, Array]:
        """Linear colours for an 8-bit image, and the display values that they leave unexplained.

        Something is always left: colours are inverted in small bins, and some cannot be displayed at all.
        """
        cells = (image >> 2).astype(np.int32) @ np.array([4096, 64, 1], np.int32)
        used = np.flatnonzero(np.bincount(cells.ravel()))
        wanted = np.stack([used >> 12, used >> 6 & 63, used & 63], axis=1) / 63
        # Newton's method on logarithms, from each channel inverted as if it were grey.
        linear = np.interp(wanted, *self._greys)
        for _ in range(_NEWTON_STEPS):
            display, slope = self.with_slope(linear)
            slope = slope * (linear + 1 / TOE)[..., None]
            normal = slope @ slope.transpose(0, 2, 1) + _DAMPING * np.eye(3)
            step = np.linalg.solve(normal, slope @ (wanted - display)[..., None])[..., 0]
            linear = ((linear + 1 / TOE) * np.exp(step.clip(-0.5, 0.5)) - 1 / TOE).clip(0, self.white)
        tables = np.zeros((2, 64**3, 3), np.float32)
        tables[:, used] = linear, self(linear)
        return tables[0][cells], image / np.float32(255) - tables[1][cells]
