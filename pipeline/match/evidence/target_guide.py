"""Aids to reading positions and colours off the target, which a model only estimates by eye."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ....schemas.fit import Measurements
from ...geometry.arrays import Array
from ...vision.calibration.photo import solve_photo
from ...vision.imaging import median_hex
from ...vision.lines import detect_segments
from ...vision.vanishing_points import VanishingPoint, find_vanishing_points
from ..camera.wording import for_builder
from . import zooms

COLOR_CELLS = 12
"""Along the longer side of the table of colours."""
MOST_EDGES = 30
FARTHEST = 30
"""In longer sides. Edges that meet farther away are called parallel."""
SHORTEST_EDGE = 0.04
"""As a share of the longer side. A shorter edge gives too rough a direction to find a vanishing point by."""


def write_guide(target: Image.Image, folder: Path, exif_lens: float | None = None) -> Measurements:
    pictures = [
        zooms.saved(
            zooms.enlarged(target, box, zooms.MOST_ZOOM, "target", grid=True),
            folder,
            f"target-{name}.png",
            f"The target's {name} quarter, enlarged. The rulers and the grid are in the target's pixels.",
        )
        for name, box in zooms.quarters(target.size).items()
    ]
    camera = solve_photo(target, exif_lens)
    paragraphs = [for_builder(camera), _color_table(np.asarray(target) / 255)]
    if len(all_edges := _long_edges(target)):
        edges = all_edges[:MOST_EDGES]
        caption = "The target with its longest straight edges, numbered as in the text."
        pictures.append(zooms.saved(_numbered(target, edges), folder, "edges.png", caption))
        listed = (f"{n}: {' '.join(f'{value:.1f}' for value in edge)}" for n, edge in enumerate(edges, 1))
        paragraphs.append("The longest straight edges, as x1 y1 x2 y2:\n\n" + "\n".join(listed))
    if camera.certainty == "unknown" and (points := find_vanishing_points(all_edges)):
        paragraphs.append(
            "Where straight edges meet. Trust a point only if its edges are parallel in the world:\n\n"
            + "\n".join(_describe(point, max(target.size)) for point in points)
        )
    return Measurements(text="\n\n".join(paragraphs), pictures=pictures)


def _color_table(pixels: Array) -> str:
    height, width = pixels.shape[:2]
    rows, columns = (
        np.array_split(np.arange(side), np.clip(round(COLOR_CELLS * side / max(width, height)), 1, side))
        for side in (height, width)
    )
    lines = ["y\\x " + " ".join(f"{column.mean():6.0f}" for column in columns)]
    for row in rows:
        colors = (median_hex(pixels[np.ix_(row, column)]).removeprefix("#") for column in columns)
        lines.append(f"{row.mean():3.0f} " + " ".join(colors))
    return "The median colour around each of these pixels, as lit and displayed:\n\n" + "\n".join(lines)


def _long_edges(target: Image.Image) -> Array:
    """Rows of both ends."""
    segments = detect_segments(np.asarray(target, np.float32))
    half = segments.tangents * segments.lengths[:, None] / 2
    ends = np.hstack([segments.middles - half, segments.middles + half])
    return ends[segments.lengths >= SHORTEST_EDGE * max(target.size)]


def _describe(vanishing: VanishingPoint, side: int) -> str:
    x, y, w = vanishing.point
    if np.hypot(x, y) > FARTHEST * side * abs(w):
        place = f"are parallel, at {np.degrees(np.arctan2(y, x)) % 180:.1f} degrees from +x towards +y"
    else:
        place = f"meet at ({x / w:.0f}, {y / w:.0f})"
    numbers = ", ".join(str(index + 1) for index in vanishing.edges if index < MOST_EDGES)
    return f"- {len(vanishing.edges)} edges {f'(among them {numbers}) ' if numbers else ''}{place}"


def _numbered(target: Image.Image, edges: Array) -> Image.Image:
    image = target.copy()
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(zooms.FONT_SIZE)
    for edge in edges:
        draw.line(edge.tolist(), "cyan", 2)
    for number, edge in enumerate(edges, 1):
        # Edges often come in close pairs, whose labels would meet in the middle.
        along = (0.3, 0.5, 0.7)[number % 3]
        x, y = edge[:2] + along * (edge[2:] - edge[:2])
        draw.text((x, y), str(number), "yellow", font, "mm", stroke_width=2, stroke_fill="black")
    return image
