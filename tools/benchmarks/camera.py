"""Measures the camera solver against known cameras, and draws its grid over real photos.

    python tools/benchmarks/camera.py --out DIR [--panorama IMAGE] [--scene FILE] [--seed N] [PHOTO...]

The panorama is equirectangular and level. Times are processor time. A refusal counts as an endless error.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
from camera_views import SIZE, Views, panorama_views, rendered_views
from design_loop.pipeline.runtime.storage import images
from design_loop.pipeline.vision.calibration import parameters
from design_loop.pipeline.vision.calibration.marks import solve_marks
from design_loop.pipeline.vision.calibration.overlay import with_grid
from design_loop.pipeline.vision.calibration.photo import solve_photo
from design_loop.schemas.camera import CameraErrors, CameraMarks, PointPair
from PIL import Image

PANORAMA_VIEWS, RENDERS, BLOCKOUTS = 50, 20, 200
CLICK_ERROR, PAIRS, MARKED_SIZE = 2, 6, (1024, 768)
BOX = np.array(np.meshgrid([-0.5, 0.5], [-0.5, 0.5], [0, 1])).reshape(3, -1).T


def degrees(state: np.ndarray) -> np.ndarray:
    field_of_view = 2 * np.arctan(0.5 / np.exp(state[parameters.LOG_FOCAL]))
    return np.degrees([state[parameters.ROLL], state[parameters.PITCH], field_of_view])


def measure(name: str, views: Views) -> None:
    errors, certainties, seconds = [], [], []
    for picture, true in views:
        started = time.process_time()
        camera = solve_photo(picture)
        seconds.append(time.process_time() - started)
        error = np.abs(degrees(parameters.state_of(camera)) - degrees(true))
        errors.append(error + (np.inf if camera.certainty == "unknown" else 0))
        certainties.append(camera.certainty)
    table, kinds = np.array(errors), np.array(certainties)
    print(f"{name}: median degrees off in roll, pitch and field of view {np.median(table, 0).round(2)}")
    print(f"  {dict(Counter(certainties))}; {np.median(seconds):.2f} s a picture, at most {max(seconds):.2f}")
    for kind in ("sure", "rough"):
        print(f"  worst when {kind}: {table[kinds == kind].max(axis=0, initial=0).round(2)}")


def blockout_misses(seed: int) -> tuple[float, float, float]:
    """In pixels: the worst miss of six clicked corners of three boxes, and all corners' mean and worst."""
    random = np.random.default_rng(seed)
    boxes = [BOX * random.uniform(0.6, 2, 3) + (*random.uniform(-1.5, 1.5, 2), 0) for _ in range(3)]
    angles = np.radians(random.uniform((-45, -180, -10), (0, 180, 10)))
    state = np.array([*angles, np.log(random.uniform(0.55, 1.5)), 0, 0])
    place = parameters.rotations(state)[:, 2] * 7 * np.exp(state[parameters.LOG_FOCAL]) + (0, 0, 0.7)
    true = parameters.solved_camera(state, place, MARKED_SIZE, CameraErrors(pitch=0, roll=0, lens=0))
    corners = np.vstack(boxes)
    pixels = parameters.pinhole(true).project(corners)[:, :2]
    inside = ((pixels > 0) & (pixels < MARKED_SIZE)).all(1)
    corners, pixels, chosen = corners[inside], pixels[inside], [0]
    while len(chosen) < PAIRS:
        chosen.append(int(np.linalg.norm(pixels[:, None] - pixels[chosen], axis=-1).min(1).argmax()))
    turns = random.uniform(0, 2 * np.pi, PAIRS)
    clicks = pixels[chosen] + CLICK_ERROR * np.c_[np.cos(turns), np.sin(turns)]
    pairs = [
        PointPair(point=corners[i].tolist(), pixel=c) for i, c in zip(chosen, clicks.tolist(), strict=True)
    ]
    solved = solve_marks(CameraMarks(pairs=pairs), MARKED_SIZE)
    misses = np.linalg.norm(parameters.pinhole(solved).project(corners)[:, :2] - pixels, axis=1)
    return misses[chosen].max(), misses.mean(), misses.max()


def draw(photo: Path, file: Path) -> None:
    target = images.import_image(photo, file)
    picture, started = Image.open(file).convert("RGB"), time.process_time()
    camera = solve_photo(picture, target.exif_lens)
    seconds = time.process_time() - started
    values = np.round([camera.pitch, camera.roll, camera.lens, *camera.shift], 2)
    print(f"{file.name}: {camera.certainty}; pitch, roll, lens, shift {values}; {seconds:.2f} s")
    if camera.certainty != "unknown":
        with_grid(picture, camera).save(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--panorama", type=Path)
    parser.add_argument("--width", type=int, default=SIZE[0], help="of the panorama's views")
    parser.add_argument("--scene", type=Path)
    parser.add_argument("--seed", type=int, default=1000)
    args = parser.parse_args()
    seed, size = args.seed, (args.width, args.width * 3 // 4)
    if args.panorama:
        measure("Panorama", panorama_views(args.panorama, range(seed, seed + PANORAMA_VIEWS), size))
    if args.scene:
        measure("Renders", rendered_views(args.scene, range(seed, seed + RENDERS), args.out.resolve()))
    misses = np.array([blockout_misses(seed + number) for number in range(BLOCKOUTS)])
    for name, column in zip(("worst paired corner", "mean corner", "worst corner"), misses.T, strict=True):
        print(f"Pairs, {name}: median {np.median(column):.1f} px; within 4 px in {(column <= 4).mean():.0%}")
    for number, photo in enumerate(args.photos):
        draw(photo, args.out / f"{number}-{photo.stem}.png")


if __name__ == "__main__":
    main()
