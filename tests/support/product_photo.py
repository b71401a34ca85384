"""A phone's photo of one of our templates at other proportions, with the truth about it."""

import json

import bpy
import numpy as np
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.parts.boxes import CORNERS
from design_loop.pipeline.asset.parts.kinematics import photo_values, posed_corners
from design_loop.pipeline.asset.parts.templates import template
from design_loop.pipeline.blender.asset.rig import build_rig
from design_loop.pipeline.blender.asset.views import render_views
from design_loop.pipeline.geometry.transforms import unit
from design_loop.pipeline.vision.cameras import Pinhole
from design_loop.schemas.assembly import View
from PIL import ExifTags, Image

VIEW = View(
    name="photo", location=[0.72, -1.2, 0.72], euler_deg=[68, 0, 31], lens_mm=50, width=560, height=420
)
ENLARGED = 3


def photograph_microwave(folder, stretch=(1.2, 0.85, 1.1), door=50):
    """Writes photo.jpg, stored on its side as phones do, and truth.json, with the corners that are in sight."""
    parts = template("microwave")
    for part in parts.parts:
        part.world_size, part.world_center = (
            np.multiply(v, stretch).tolist() for v in (part.world_size, part.world_center)
        )
        if part.joint:
            part.joint.pivot = np.multiply(part.joint.pivot, stretch).tolist()
    hinge = parts.named("door").joint
    hinge.value_in_photo = door * np.sign(sum(hinge.limits))
    asset = build_asset(parts, settle=False)
    bpy.ops.wm.read_homefile(use_empty=True)
    render_views(build_rig(asset, as_in_photo=True), [(VIEW, folder / "render.png")], samples=4)
    size, exif = (VIEW.width * ENLARGED, VIEW.height * ENLARGED), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright = Image.open(folder / "render.png").convert("RGB").resize(size, Image.Resampling.BICUBIC)
    upright.transpose(Image.Transpose.ROTATE_90).save(folder / "photo.jpg", exif=exif, quality=92)
    graph, seen = bpy.context.evaluated_depsgraph_get(), {}
    for name, points in posed_corners(parts, photo_values(asset.joints)).items():
        for corner, point in zip(CORNERS, points, strict=True):
            ray = point - VIEW.location
            if not bpy.context.scene.ray_cast(
                graph, VIEW.location, unit(ray), distance=np.linalg.norm(ray) - 0.03
            )[0]:
                seen[f"{name} {corner}"] = Pinhole(VIEW, size).project(point)[:2].tolist()
    truth = {"size": size, "pixels": seen, "body": parts.root.world_size, "door": hinge.value_in_photo}
    (folder / "truth.json").write_text(json.dumps(truth))
    return truth
