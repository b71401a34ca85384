"""Measures how a screenshot differs from the target, thing by thing."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...geometry.arrays import Array
from ...geometry.color import WHITE
from ...vision.imaging import Size, blur, box_of, median_hex, nearest, resize, size_of
from ..fit.protocol import Box
from .subjects import SubjectMap

WORKING_SIDE = 768
MOST_OBJECTS = 16
"""Of the user's. Every section is listed."""
CROPS = 3
# A difference of this size is drawn at full strength.
FULL_SCALE = 0.3
# The blur of the difference picture, in pixels, and how brightly the target shows through it.
HEAT_SIGMA, BACKDROP = 0.7, 0.2
# A crop is this fraction of the long side, and is placed on a grid with so many cells to its own side.
CROP_FRACTION, CELLS = 5, 6
# In cells: how near two crops may be.
CROPS_APART = 5
# A region is worth a crop above this share of the worst one's error, and this mean squared error.
CROP_SHARE, CROP_ERROR = 0.05, 1e-5
OUTLINE_COLOR = (0, 255, 255)
# Outlines are drawn from the commonest subject within this many pixels, or foliage would be all outline.
OUTLINE_SIGMA = 1.5


@dataclass(frozen=True)
class Crop:
    box: Box
    """In the target's pixels."""
    subject: str


class Differences:
    def __init__(self, target: Image.Image, screenshot: Image.Image, subjects: SubjectMap) -> None:
        """Both images are of one size."""
        self._original, self._subjects = target, subjects
        shrink = min(1, WORKING_SIDE / max(target.size))
        size: Size = max(1, round(target.width * shrink)), max(1, round(target.height * shrink))
        self._target, self._shot = (
            np.asarray(image.resize(size, Image.Resampling.BOX), np.float32) / WHITE
            for image in (target, screenshot)
        )
        self._squares = ((self._shot - self._target) ** 2).mean(axis=-1)
        self._numbers = nearest(subjects.numbers, size)

    def text(self, failed: Mapping[int, set[str]]) -> str:
        """`failed` has the names of the checks that each subject fails, by its number."""
        width, height = self._original.size
        lines = [
            f"Mean squared error {self._squares.mean():.5f} (display values, 0 to 1). "
            f"Boxes are left, top, right, bottom in the target's {width}x{height} pixels, from the top left.",
            *(
                f"{name}: mean brightness {image.mean():.2f}, contrast {image.mean(axis=-1).std():.2f}, "
                f"saturation {np.ptp(image, axis=-1).mean():.2f}."
                for name, image in (("Target", self._target), ("Screenshot", self._shot))
            ),
            "By what the screenshot shows, worst first, with the median colour and the contrast of each "
            "image in those pixels:",
        ]
        errors = np.bincount(self._numbers.ravel(), self._squares.ravel(), len(self._subjects.names))
        worst_first = np.argsort(-errors, kind="stable").tolist()
        seen = set(np.unique(self._numbers).tolist())
        others = [n for n in worst_first if n in seen and n not in self._subjects.sections]
        listed = {*self._subjects.sections, *others[:MOST_OBJECTS], *failed}
        for number in filter(listed.__contains__, worst_first):
            share = errors[number] / max(errors.sum(), 1e-12)
            facts = self._facts(self._numbers == number, share) if number in seen else "is not in the picture"
            checks = f"; fails {', '.join(sorted(failed[number]))}" if number in failed else ""
            lines.append(f"- {self._subjects.label(number)} {facts}{checks}")
        if unlisted := len(seen - listed):
            lines.append(f"- {unlisted} more objects have less error.")
        return "\n".join(lines)

    def _facts(self, mask: Array, share: float) -> str:
        box = (box_of(mask) * (self._original.size * 2)).round().astype(int).tolist()
        wanted, shown = (
            f"{median_hex(image[mask])} {image[mask].mean(axis=-1).std():.2f}"
            for image in (self._target, self._shot)
        )
        rms = np.sqrt(self._squares[mask].mean())
        return f"{box}: {share:.0%} of the error, RMS {rms:.2f}; target {wanted}, screenshot {shown}"

    def picture(self) -> Image.Image:
        """Red where the screenshot is too bright, blue where too dark, green where only the hue is off."""
        difference = blur(self._shot - self._target, HEAT_SIGMA)
        brightness = difference.mean(axis=-1)
        heat = np.dstack([brightness, np.ptp(difference, axis=-1) / 2, -brightness]).clip(0) / FULL_SCALE
        backdrop = BACKDROP * self._target.mean(axis=-1, keepdims=True)
        return Image.fromarray(((backdrop + heat).clip(0, 1) * WHITE).astype(np.uint8))

    def outlines(self) -> Image.Image:
        """The target, with the borders between the screenshot's subjects drawn over it."""
        size, rough = self._original.size, self._subjects.numbers
        numbers, strongest = np.zeros(size[::-1], int), np.zeros(size[::-1], np.float32)
        for number in np.unique(rough):
            weight = blur(rough == number, OUTLINE_SIGMA, size)
            numbers[weight > strongest] = number
            strongest = np.maximum(strongest, weight)
        around = np.pad(numbers, 1, mode="edge")
        border = (around[:-2, 1:-1] != around[2:, 1:-1]) | (around[1:-1, :-2] != around[1:-1, 2:])
        pixels = np.array(self._original)
        pixels[border] = OUTLINE_COLOR
        return Image.fromarray(pixels)

    def crops(self) -> list[Crop]:
        """The worst regions, apart from each other."""
        width, height = self._original.size
        side = max(1, min(width, height, max(width, height) // CROP_FRACTION))
        cells = max(1, round(CELLS * width / side)), max(1, round(CELLS * height / side))
        errors = blur(resize(self._squares, cells), 1.0)
        numbers, crops = nearest(self._numbers, cells), list[Crop]()
        least = max(CROP_SHARE * errors.max(), CROP_ERROR)
        while len(crops) < CROPS and errors.max() > least:
            row, column = (int(place) for place in np.unravel_index(errors.argmax(), errors.shape))
            center = (np.array([column, row]) + 0.5) / size_of(errors) * (width, height)
            left, top = np.clip(center - side / 2, 0, (width - side, height - side)).astype(int).tolist()
            subject = self._subjects.label(numbers[row, column])
            crops.append(Crop((left, top, left + side, top + side), subject))
            errors[
                max(0, row - CROPS_APART) : row + CROPS_APART + 1,
                max(0, column - CROPS_APART) : column + CROPS_APART + 1,
            ] = 0
        return crops
