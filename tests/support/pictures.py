"""Seeded targets that no test scene shows."""

import numpy as np
from PIL import Image, ImageDraw

SIZE = 256, 192


def clutter():
    """As busy as a photograph."""
    random, image = np.random.default_rng(3), Image.new("RGB", SIZE, "tan")
    pen = ImageDraw.Draw(image)
    for _ in range(500):
        corner = random.uniform(-10, SIZE)
        box = (*corner, *corner + random.uniform(4, 24, 2))
        (pen.ellipse if random.random() < 0.5 else pen.rectangle)(box, tuple(random.integers(20, 235, 3)))
    return image


def floor_plan():
    """A few black lines on white: no richer than a simple scene."""
    image = Image.new("RGB", SIZE, "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle((20, 20, 235, 170), outline="black", width=2)
    pen.line([(120, 20), (120, 90), (235, 90)], "black", 2)
    pen.arc((20, 110, 80, 170), 270, 360, "black")
    return image


def with_grain(image):
    """Mottled all over, as real surfaces are."""
    grain = np.random.default_rng(4).uniform(0.7, 1.3, (image.height // 4, image.width // 4))
    grain = np.asarray(Image.fromarray(grain.astype(np.float32)).resize(image.size, Image.BICUBIC))
    return Image.fromarray(
        (np.asarray(image.convert("RGB")) * grain[..., None]).clip(0, 255).astype(np.uint8)
    )
