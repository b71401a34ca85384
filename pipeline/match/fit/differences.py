"""Measures how a screenshot differs from the target, object by object."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from ...geometry.arrays import Array
from ...geometry.color import to_linear
from ...vision.imaging import Size, blur, box_of, nearest, resize, size_of

WORKING_SIDE = 768
MOST_OBJECTS = 16
CROPS = 4
CROP_SIDE = 256
# A difference of this size is drawn at full strength.
FULL_SCALE = 0.3
# The blur of the difference picture, in pixels, and how brightly the target shows through it.
HEAT_SIGMA, BACKDROP = 0.7, 0.2
# A crop is this fraction of the long side, and is placed on a grid with so many cells to its own side.
CROP_FRACTION, CELLS = 4, 6
# In cells: how near two crops may be.
CROPS_APART = 4
# A region is worth a crop above this share of the worst one's error, and this mean squared error.
CROP_SHARE, CROP_ERROR = 0.05, 1e-5
# In pixels: between crops, for a label, and around its text.
GAP, LABEL_HEIGHT, INSET = 4, 18, 3


@dataclass(frozen=True)
class Crop:
    box: tuple[int, int, int, int]
    """In the target's pixels."""
    subject: str


class Differences:
    def __init__(
        self, target: Image.Image, screenshot: Image.Image, objects: Array, names: list[str]
    ) -> None:
        """`objects` numbers what each pixel shows, at any size, and `names` names the numbers."""
        self._pair = target, screenshot.resize(target.size, Image.Resampling.BICUBIC)
        shrink = min(1, WORKING_SIDE / max(target.size))
        size: Size = max(1, round(target.width * shrink)), max(1, round(target.height * shrink))
        self._target, self._shot = (
            np.asarray(image.resize(size, Image.Resampling.BOX), np.float32) / 255 for image in self._pair
        )
        self._squares = ((self._shot - self._target) ** 2).mean(axis=-1)
        self._objects, self._names = nearest(objects, size), names

    def text(self) -> str:
        width, height = self._pair[0].size
        lines = [
            f"Mean squared error {self._squares.mean():.5f} (display values, 0 to 1). "
            f"Boxes are left, top, right, bottom in the target's {width}x{height} pixels, from the top left.",
            *(
                f"{name}: mean brightness {image.mean():.2f}, contrast {image.mean(axis=-1).std():.2f}, "
                f"saturation {np.ptp(image, axis=-1).mean():.2f}."
                for name, image in (("Target", self._target), ("Screenshot", self._shot))
            ),
            "By what the screenshot shows, worst first. Colors are displayed medians, in linear RGB:",
        ]
        errors = np.bincount(self._objects.ravel(), self._squares.ravel())
        seen = np.unique(self._objects)
        for number in seen[np.argsort(-errors[seen], kind="stable")][:MOST_OBJECTS]:
            mask = self._objects == number
            box = (box_of(mask) * (width, height, width, height)).round().astype(int).tolist()
            wanted, shown = (
                ", ".join(f"{part:.3f}" for part in to_linear(np.median(image[mask], axis=0)))
                for image in (self._target, self._shot)
            )
            share = errors[number] / max(errors.sum(), 1e-12)
            lines.append(
                f"- {self._names[number]} {box}: {share:.0%} of the error, "
                f"RMS {np.sqrt(self._squares[mask].mean()):.3f}; target ({wanted}), screenshot ({shown})"
            )
        if len(seen) > MOST_OBJECTS:
            lines.append(f"- {len(seen) - MOST_OBJECTS} more objects have less error.")
        return "\n".join(lines)

    def picture(self) -> Image.Image:
        """Red where the screenshot is too bright, blue where too dark, green where only the hue is off."""
        difference = blur(self._shot - self._target, HEAT_SIGMA)
        brightness = difference.mean(axis=-1)
        heat = np.dstack([brightness, np.ptp(difference, axis=-1) / 2, -brightness]).clip(0) / FULL_SCALE
        backdrop = BACKDROP * self._target.mean(axis=-1, keepdims=True)
        return Image.fromarray(((backdrop + heat).clip(0, 1) * 255).astype(np.uint8))

    def crops(self) -> list[Crop]:
        """The worst regions, apart from each other."""
        width, height = self._pair[0].size
        side = max(1, min(width, height, max(width, height) // CROP_FRACTION))
        cells = max(1, round(CELLS * width / side)), max(1, round(CELLS * height / side))
        errors = blur(resize(self._squares, cells), 1.0)
        objects, crops = nearest(self._objects, cells), list[Crop]()
        least = max(CROP_SHARE * errors.max(), CROP_ERROR)
        while len(crops) < CROPS and errors.max() > least:
            row, column = (int(place) for place in np.unravel_index(errors.argmax(), errors.shape))
            center = (np.array([column, row]) + 0.5) / size_of(errors) * (width, height)
            left, top = np.clip(center - side / 2, 0, (width - side, height - side)).astype(int).tolist()
            crops.append(Crop((left, top, left + side, top + side), self._names[objects[row, column]]))
            errors[
                max(0, row - CROPS_APART) : row + CROPS_APART + 1,
                max(0, column - CROPS_APART) : column + CROPS_APART + 1,
            ] = 0
        return crops

    def sheet(self, crops: list[Crop]) -> Image.Image:
        """One column for each crop: the target above the screenshot."""
        pitch, strip = CROP_SIDE + GAP, LABEL_HEIGHT
        sheet = Image.new("RGB", (pitch * len(crops) - GAP, 2 * (CROP_SIDE + strip)))
        draw = ImageDraw.Draw(sheet)
        for column, crop in enumerate(crops):
            for row, (label, image) in enumerate(zip(("target", "screenshot"), self._pair, strict=True)):
                left, top = column * pitch, row * (CROP_SIDE + strip)
                zoomed = image.resize((CROP_SIDE, CROP_SIDE), Image.Resampling.BICUBIC, crop.box)
                sheet.paste(zoomed, (left, top + strip))
                draw.text((left + INSET, top + INSET), f"{column + 1}: {label}", fill="white")
        return sheet
