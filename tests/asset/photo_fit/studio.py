"""Cycles photos of the templates, with random sizes, colours, poses, cameras and surroundings."""

import colorsys
import json

import bpy
import numpy as np
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.parts.boxes import CORNERS, box_corners
from design_loop.pipeline.asset.parts.extents import rest_bounds
from design_loop.pipeline.asset.parts.kinematics import photo_values, posed_corners
from design_loop.pipeline.asset.parts.openings import doors_over, is_closure
from design_loop.pipeline.asset.parts.templates import TEMPLATES, template
from design_loop.pipeline.blender.asset.rig import build_rig
from design_loop.pipeline.geometry.arrays import listed
from design_loop.pipeline.geometry.boxes import aabb, extent
from design_loop.pipeline.geometry.transforms import rotation, unit
from design_loop.pipeline.vision.cameras import Pinhole
from design_loop.schemas.assembly import View
from design_loop.schemas.parts import Landmark, Shape
from guesses import stretched

SIZES = [(800, 600), (600, 800), (720, 720)]


def render_cases(folder, seeds):
    """For each seed, every template once: half on a plain floor with a soft shadow, half in clutter."""
    for seed in seeds:
        for index, name in enumerate(TEMPLATES):
            clutter = (seed + index) % 2 == 1
            case = folder / f"{name}_{seed}_{'clutter' if clutter else 'shadow'}"
            if not (case / "truth.json").exists():
                _render(case, name, clutter, np.random.default_rng([seed, index]))


def _render(case, name, clutter, random):
    asset = _product(name, random)
    posed = posed_corners(asset.parts, photo_values(asset.joints))
    view = _view(np.vstack(list(posed.values())), random)
    bpy.ops.wm.read_homefile(use_empty=True)
    build_rig(asset, as_in_photo=True)
    guess = _guess(asset.parts, posed, view, random)
    _surround(view, extent(aabb(list(posed.values()))).max(), clutter, random)
    bpy.context.scene.render.filepath = str(case.resolve() / "photo.jpg")
    bpy.ops.render.render(write_still=True)
    guess.write(case / "parts.json")
    truth = []
    for part in asset.parts.parts:
        low, high = aabb(box_corners(part))
        row = {
            "name": part.name,
            "joint_type": part.joint_type,
            "closed_min": listed(low),
            "closed_max": listed(high),
        }
        if is_closure(asset.parts, part) or part.joint_type == "prismatic":
            row |= {"axis": part.joint.axis, "value_in_photo": part.joint.value_in_photo}
            row["hidden"] = not is_closure(asset.parts, part) and not part.joint.value_in_photo
        truth.append(row)
    height = extent(rest_bounds(asset.parts))[2]
    (case / "truth.json").write_text(
        json.dumps({"height_m": height, "parts": truth, "camera": view.model_dump()})
    )


def _color(random):
    return colorsys.hsv_to_rgb(random.random(), random.uniform(0, 0.5), random.uniform(0.25, 0.95))


def _product(name, random):
    parts = stretched(
        template(name),
        random.uniform(0.85, 1.2, 3) if name != "washing_machine" else random.uniform(0.9, 1.1, 2)[[0, 1, 0]],
    )
    if random.random() < 0.6:
        body, fronts = (f"#{bytes(int(255 * c) for c in _color(random)).hex()}" for _ in range(2))
        for part in parts.parts:
            part.shape = part.shape or Shape()
            part.shape.color = fronts if part.parent and is_closure(parts, part) else body
    asset = build_asset(parts)
    fronts = [
        part
        for part in asset.parts.parts
        if part.parent and is_closure(asset.parts, part) and not doors_over(asset.parts, part)
    ]
    for part in fronts:
        if part is fronts[0] or random.random() < 0.75:
            part.joint.value_in_photo = asset.joints[part.name].opened * random.uniform(0.25, 0.9)
    for part in asset.parts.parts:
        doors = doors_over(asset.parts, part)
        if (
            part.joint_type == "prismatic"
            and doors
            and all(abs(door.joint.value_in_photo) > 65 for door in doors)
        ):
            part.joint.value_in_photo = asset.joints[part.name].opened * random.uniform(0.3, 0.7)
    return build_asset(asset.parts, settle=False)


def _view(points, random):
    angles = [90 - random.uniform(8, 32), 0, random.uniform(15, 50) * random.choice([-1, 1])]
    (width, height), lens, axes = SIZES[random.integers(3)], random.uniform(35, 90), rotation(angles)
    middle = aabb(points @ axes).mean(0)
    middle[:2] += random.normal(0, 0.03, 2) * extent(aabb(points)).max()
    seen = points @ axes - middle
    reach = (np.abs(seen[:, :2]) / [width, height] * max(width, height)).max(1) * random.uniform(1.1, 1.5)
    location = axes @ (middle + np.array([0, 0, (seen[:, 2] + reach * lens / 18).max()]))
    return View(
        name="photo", location=listed(location), euler_deg=angles, lens_mm=lens, width=width, height=height
    )


def _guess(parts, posed, view, random):
    """As a vision model writes it: sizes about 5% off, joints 8%, and the corners in sight within 2 px."""
    guess = stretched(parts, [*random.normal(1, 0.05, 2), 1])
    graph, pinhole = bpy.context.evaluated_depsgraph_get(), Pinhole(view, (view.width, view.height))
    for part in guess.parts:
        part.shape = Shape(kind=part.shape.kind)
        if part.joint and part.joint.value_in_photo:
            part.joint.value_in_photo *= random.normal(1, 0.08)
        if part.parent and (part.shape.kind not in ("panel", "drawer") or parts.named(part.name).shape.round):
            continue
        for corner, point in zip(CORNERS, posed[part.name], strict=True):
            ray = point - view.location
            clear = np.linalg.norm(ray) - 0.015 * max(parts.root.world_size)
            if not bpy.context.scene.ray_cast(graph, view.location, unit(ray), distance=clear)[0]:
                part.landmarks.append(
                    Landmark(corner=corner, pixel=listed(pinhole.project(point)[:2] + random.normal(0, 2, 2)))
                )
    return guess


def _painted(color, pattern=None, scale=1):
    material = bpy.data.materials.new("Surroundings")
    material.use_nodes = True
    tree = material.node_tree
    base = tree.nodes["Principled BSDF"].inputs["Base Color"]
    base.default_value = (*color, 1)
    if pattern:
        node = tree.nodes.new(pattern)
        node.inputs["Scale"].default_value = scale
        node.inputs["Color1"].default_value, node.inputs["Color2"].default_value = (
            (*color, 1),
            (*np.multiply(color, 0.6), 1),
        )
        tree.links.new(node.outputs["Color"], base)
    bpy.context.object.data.materials.append(material)


def _surround(view, size, clutter, random):
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_plane_add(size=(16 if clutter else 400) * size)
    if clutter:
        # Tiles, and furniture that is square to the product, have just the edges that could mislead.
        _painted(
            _color(random),
            random.choice(["ShaderNodeTexChecker", "ShaderNodeTexBrick"]),
            random.uniform(12, 40),
        )
        for _ in range(30):
            around, radius = (
                np.radians(view.euler_deg[2] + 90 + random.uniform(-80, 80)),
                random.uniform(1.2, 3.5) * size,
            )
            half = random.uniform(0.05, 0.4, 3) * size * [1, 1, 1.6]
            add = (
                bpy.ops.mesh.primitive_cube_add
                if random.random() < 0.75
                else bpy.ops.mesh.primitive_cylinder_add
            )
            add(
                location=(radius * np.cos(around), radius * np.sin(around), half[2]),
                scale=half,
                rotation=(0, 0, random.choice([0, random.uniform(0, 3)])),
            )
            _painted(_color(random), random.choice([None, None, "ShaderNodeTexBrick"]), random.uniform(1, 4))
    else:
        _painted([random.uniform(0.6, 0.9)] * 3)
    bpy.ops.object.light_add(
        type="SUN",
        rotation=np.radians([random.uniform(25, 55), 0, view.euler_deg[2] + random.uniform(-70, 70)]),
    )
    bpy.context.object.data.energy, bpy.context.object.data.angle = 1.8, np.radians(random.uniform(8, 30))
    scene.world = bpy.data.worlds.new("Surroundings")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.6, 0.6, 0.6, 1)
    bpy.ops.object.camera_add(location=view.location, rotation=np.radians(view.euler_deg))
    scene.camera = bpy.context.object
    scene.camera.data.lens, scene.camera.data.clip_start = view.lens_mm, 0.01
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = (
        "CYCLES",
        view.width,
        view.height,
    )
    scene.render.image_settings.file_format, scene.render.image_settings.quality = "JPEG", 88
    scene.view_settings.view_transform = "Standard"
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_light_tree = 5, 3, False
    scene.cycles.denoising_quality = scene.cycles.denoising_prefilter = "FAST"
