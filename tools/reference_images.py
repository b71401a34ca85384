"""Renders each library function's example, as a program, into a contact sheet for its group.

Name groups to render only those. Each picture takes about a second.
"""

import ast
import inspect
import os
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from design_loop.pipeline.blender import files, programs
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.modeling import array_files
from design_loop.pipeline.modeling.programs import reference, running
from design_loop.pipeline.modeling.registry import LibraryEntry
from design_loop.schemas.programs import SceneSnapshot
from PIL import Image, ImageDraw, ImageFont

DOCS = Path(__file__).resolve().parents[1] / "docs"
TILE, CAPTION, COLUMNS = 200, 24, 4
SAMPLES = 8
TOWARD_CAMERA = np.array([0.41, -0.81, 0.42])
LOW_TOWARD_CAMERA = np.array([0.3, -0.95, 0.08])
"""For lights and skies, so that the sky shows."""
LIGHT = "sun(235, 45, 0.8, softness=10)\nambient('#e4ebf7', 0.45)"
SWATCH = "sphere(0.1, material, at=(-0.11, 0))\n    box((0.2, 0.2, 0.14), 0.005, material, at=(0.11, 0.02))"


def subject(entry: LibraryEntry, folder: Path) -> str:
    if entry.kind == "generator":
        return f"with section('Example'):\n    {entry.example}"
    if entry.kind == "arrangement":
        copied = f"with section('Example'):\n    copies('Piece', {entry.example})"
        gap = usual_gap(f"with prototype('Piece'): box((1, 1, 1))\n{copied}", folder)
        size = example_argument(entry, "size") or f"vec(0.8, 0.55, 0.5) * {gap}"
        piece = f"blob({size}, taper=0.3, material='#c8803c')"
        return f"with prototype('Piece'): {piece}\n{copied}"
    material = entry.example if entry.kind == "surface" else "paint('#c8c8c8', 0.3)"
    return f"material = {material}\nwith section('Example'):\n    {SWATCH}"


def example_argument(entry: LibraryEntry, name: str) -> str | None:
    call = ast.parse(entry.example, mode="eval").body
    given = inspect.signature(entry.function).bind(*call.args, **{k.arg: k.value for k in call.keywords})
    return ast.unparse(given.arguments[name]) if name in given.arguments else None


def usual_gap(program: str, folder: Path) -> float:
    """The median distance from a copy to its nearest neighbour."""
    instances = running.run(program, SceneSnapshot(), folder).sections[-1].commands[-1]
    places = array_files.read_placements(folder, instances.placements).matrices[:, :3, 3]
    distances = np.linalg.norm(places[:200, None] - places, axis=-1)
    return float(np.median(np.sort(distances)[:, 1]))


def staged(entry: LibraryEntry, folder: Path) -> str:
    """The example with a floor, a camera and light."""
    program = subject(entry, folder)
    low, high = np.array(running.run(program, SceneSnapshot(), folder).sections[-1].bounds)
    center, radius = (low + high) / 2, float(np.linalg.norm(high - low)) / 2
    is_light = entry.kind == "environment"
    eye = center + radius * (5 * LOW_TOWARD_CAMERA if is_light else 3.3 * TOWARD_CAMERA)
    floor = [*center[:2].tolist(), float(low[2] - radius * 1.001)]
    return (
        f"{program}\n{entry.example if is_light else LIGHT}\n"
        f"with section('Floor'): box(vec(40, 40, 1) * {radius}, 0, paint('#a09d98', 0.8), at={floor})\n"
        f"camera({eye.tolist()}, look_at={center.tolist()}, lens={40 if is_light else 60})"
    )


def picture(entry: LibraryEntry, folder: Path) -> Image.Image:
    scene = files.empty_scene()
    reply = programs.apply(scene, staged(entry, folder), Workspace("reference", folder, keeps_history=False))
    if reply.error:
        sys.exit(f"{entry.example}: {reply.error.message}")
    scene.render.engine, scene.cycles.samples, scene.cycles.denoising_prefilter = "CYCLES", SAMPLES, "FAST"
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x = scene.render.resolution_y = TILE
    scene.render.resolution_percentage, scene.render.filepath = 100, str(folder / "tile.png")
    bpy.ops.render.render(write_still=True)
    return Image.open(folder / "tile.png").convert("RGB")


def contact_sheet(entries: dict[str, LibraryEntry], folder: Path) -> Image.Image:
    rows = -(-len(entries) // COLUMNS)
    sheet = Image.new("RGB", (COLUMNS * TILE, rows * (TILE + CAPTION)), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for index, (name, entry) in enumerate(entries.items()):
        left, top = index % COLUMNS * TILE, index // COLUMNS * (TILE + CAPTION)
        sheet.paste(picture(entry, folder), (left, top))
        draw.text((left + TILE / 2, top + TILE + CAPTION / 2), name, "black", font, anchor="mm")
    return sheet


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for group, members in reference.groups().items():
            shown = {name: entry for name, entry in members.items() if isinstance(entry, LibraryEntry)}
            if shown and group in (sys.argv[1:] or [group]):
                contact_sheet(shown, Path(scratch)).save(DOCS / reference.picture_of(group), quality=82)
    os._exit(0)  # The bpy module can hang in its own shutdown.
