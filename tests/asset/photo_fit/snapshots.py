"""Quick photos of known parts, ray-cast without Blender and without the code under test."""

import numpy as np
from design_loop.pipeline.asset.parts.boxes import CORNERS, box_frame
from design_loop.pipeline.asset.parts.kinematics import (
    forward_kinematics,
    motions,
    photo_values,
    posed_corners,
)
from design_loop.pipeline.geometry.arrays import listed
from design_loop.pipeline.geometry.transforms import apply, rotation
from design_loop.schemas.assembly import View
from design_loop.schemas.parts import Landmark, Parts
from PIL import Image, ImageDraw, ImageFilter

VIEW = View(
    name="photo", location=[1.35, -2.2, 1.3], euler_deg=[70, 0, 31], lens_mm=55, width=560, height=420
)
COLORS = {"body": (205, 190, 160), "left_door": (60, 110, 170), "right_door": (60, 110, 170)}
LABEL = (200, 30, 30)


def cupboard(left=35, right=60):
    """Twin doors on a body 0.8 by 0.5 by 0.7."""

    def door(name, side, value):
        joint = {"axis": [0, 0, side], "pivot": [0.4 * side, -0.25, 0.35], "value_in_photo": value}
        box = {"world_size": [0.395, 0.03, 0.7], "world_center": [0.2025 * side, -0.265, 0.35]}
        return {"name": name, "parent": "body", "joint_type": "revolute", "joint": joint, **box}

    body = {"name": "body", "world_size": [0.8, 0.5, 0.7], "world_center": [0, 0, 0.35]}
    return Parts.parse(
        {"object": "cupboard", "parts": [body, door("left_door", -1, left), door("right_door", 1, right)]},
        source="test",
    )


def pixels_of(points, view=VIEW):
    seen = (points - view.location) @ rotation(view.euler_deg)
    longer = max(view.width, view.height)
    on_sensor = seen[..., :2] / -seen[..., 2:] * view.lens_mm / 36 - [view.shift_x, view.shift_y]
    return on_sensor * longer * [1, -1] + [view.width / 2, view.height / 2]


def corner_pixels(parts, view=VIEW):
    return {
        name: pixels_of(points, view)
        for name, points in posed_corners(parts, photo_values(motions(parts))).items()
    }


def labelled(guess, truth, view=VIEW):
    """The guess, with the true corners as landmarks, 1.5 px off."""
    guess, random = guess.model_copy(deep=True), np.random.default_rng(0)
    for name, pixels in corner_pixels(truth, view).items():
        noisy = pixels + random.normal(0, 1.5, (8, 2))
        guess.named(name).landmarks = [
            Landmark(corner=CORNERS[k], pixel=listed(noisy[k])) for k in (0, 1, 4, 5, 7)
        ]
    return guess


def snapshot(parts, path, view=VIEW, *, clutter=False, label=False):
    """Boxes over a soft shadow. The label is on the body's right side, towards its top and back."""
    width, height = 2 * view.width, 2 * view.height
    backdrop, random = Image.new("RGB", (width, height), (245, 245, 245)), np.random.default_rng(1)
    floor = 2 * pixels_of(np.array([[-0.4, -0.3, 0], [0.8, -0.3, 0], [0.8, 0.3, 0], [-0.4, 0.3, 0]]), view)
    ImageDraw.Draw(backdrop).polygon(floor.ravel().tolist(), (150, 150, 150))
    backdrop = backdrop.filter(ImageFilter.GaussianBlur(25))
    for _ in range(40 * clutter):
        x, y, w, h = random.uniform(0, 1, 4) * [width, height, 200, 200]
        ImageDraw.Draw(backdrop).polygon(
            [x, y, x + w, y + 0.2 * w, x + w, y + h + 0.2 * w, x, y + h], tuple(random.integers(0, 255, 3))
        )
    image, nearest = np.array(backdrop), np.full((height, width), np.inf)
    u, v = np.meshgrid(np.arange(width) + 0.5 - width / 2, height / 2 - np.arange(height) - 0.5)
    rays = np.stack(
        [u / width + view.shift_x, v / width + view.shift_y, np.full_like(u, -view.lens_mm / 36)]
    ).astype(np.float32)
    moved = forward_kinematics(motions(parts), photo_values(motions(parts)))
    for part in parts.parts:
        frame, half = moved[part.name] @ box_frame(part), np.array(part.world_size)[:, None, None] / 2
        eye = apply(np.linalg.inv(frame), view.location)[:, None, None]
        own = np.tensordot(frame[:3, :3].T @ rotation(view.euler_deg), rays, 1)
        enters, leaves = (-np.sign(own) * half - eye) / own, (np.sign(own) * half - eye) / own
        depth = enters.max(0)
        hit = (depth < leaves.min(0)) & (depth < nearest)
        nearest[hit], axis = depth[hit], enters[:, hit].argmax(0)
        colors = np.tile(COLORS[part.name], (len(axis), 1))
        if label and part.parent is None:
            _, y, z = eye[:, 0] + own[:, hit] * depth[hit]
            colors[(axis == 0) & (abs(y - 0.1) < 0.07) & (abs(z - 0.15) < 0.08)] = LABEL
        image[hit] = colors * (0.8 + 0.2 * np.abs([0.95, 0.3, 0.6] @ frame[:3, :3]))[axis, None]
    Image.fromarray(image).reduce(2).save(path)
    return path
