"""Review renders and the thumbnail, in a studio of their own that leaves the open scene as it was."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Matrix, Vector
from PIL import Image

from ....schemas.assembly import RenderViews, View
from ....schemas.base import write_atomic
from ...asset.assembly.model import Asset
from ...asset.parts.kinematics import forward_kinematics, photo_values
from ...asset.shapes.materials import png
from ...geometry.arrays import Array, listed
from ...geometry.boxes import aabb
from ...geometry.transforms import Z, apply, euler, rigid, rotation
from ...vision.cameras import SENSOR_MM
from .. import rna
from ..files import save_copy
from ..render.settings import border, fast_denoising, rendered_file
from .rig import Rig, build_rig

_DIRECTIONS = {"front": (90, 0, 0), "top": (0, 0, 0), "left": (90, 0, -90), "isometric": (66, 0, 35)}
_BACKDROP = 1.25  # Whiter than white, which hides the denoiser's mottling.
# Brightness of the surroundings from straight down to straight up. Metal needs the bands to look like metal.
_SKY = ((0.0, 0.35), (0.3, 0.85), (0.45, 0.3), (0.53, 0.7), (0.7, 0.8), (1.0, 0.6))
_LENS = 85.0  # millimetres: little perspective
_REVIEW_SAMPLES = 4  # enough for the denoiser, in a plain studio
_MARGIN = 6  # pixels that are rendered around the rig
_NOISY_FACTOR = 8  # times the samples, without a denoiser
_FRAME_ROOM = 1.1  # the frame's size over the asset's
_KEY_ANGLES = (-28, -42, 0)  # degrees from the camera's direction
_FILL_ANGLES = (4, 12, 0)
_SUNS = ((1.1, 35), (0.45, 25))  # the strength and the angular size in degrees, of the key and the fill


def review(asset: Asset, folder: Path, photo_view: View | None = None, *, size: int = 384) -> dict[str, Path]:
    """Write `assembled.blend` at rest, then `render_views.json` and `renders/` posed as in the photo.

    This replaces the open file, so it is for a worker, never for the user's Blender.
    """
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = build_rig(asset)
    save_copy(bpy.context.scene, folder / "assembled.blend", compress=True)
    values = photo_values(asset.joints)
    rig.pose(values)
    views = [*([photo_view] if photo_view else []), *standard_views(asset, values, size=size)]
    if not photo_view:  # The three-quarter view is then the one that people see.
        views[-1].width = views[-1].height = size * 4 // 3
    RenderViews(views=views).write(folder / "render_views.json")
    paths = {view.name: folder / "renders" / f"{view.name}.png" for view in views}
    render_views(rig, [(view, paths[view.name]) for view in views], samples=_REVIEW_SAMPLES)
    return paths


def render_thumbnail(asset: Asset, path: Path) -> None:
    """The asset at rest, 256 pixels square. Like `review`, this replaces the open file."""
    bpy.ops.wm.read_homefile(use_empty=True)
    render_views(build_rig(asset), [(standard_views(asset, {}, size=256)[-1], path)])


def standard_views(asset: Asset, values: Mapping[str, float], *, size: int) -> list[View]:
    """Front, top and left without perspective, then a three-quarter view, each framing the posed asset."""
    moved = forward_kinematics(asset.joints, values)
    points = np.vstack(
        [apply(moved[name], v.points) for name, link in asset.links.items() for v in link.visuals]
    )
    views = []
    for name, angles in _DIRECTIONS.items():
        axes = rotation(angles)
        center = aabb(points @ axes).mean(0)
        seen = points @ axes - center
        reach = _FRAME_ROOM * np.abs(seen[:, :2]).max(1)
        distance = (seen[:, 2] + reach * _LENS / (SENSOR_MM / 2)).max()
        views.append(
            View(
                name=name,
                location=listed(axes @ (center + distance * Z)),
                euler_deg=list(angles),
                lens_mm=_LENS,
                ortho_scale=None if name == "isometric" else 2 * reach.max(),
                width=size,
                height=size,
            )
        )
    return views


def render_views(rig: Rig, shots: list[tuple[View, Path]], *, samples: int = 8) -> None:
    """Render the rig as it is posed, on white."""
    with _studio(rig, samples) as (scene, key, fill):
        camera, most = scene.camera, scene.cycles.samples
        for view, path in sorted(shots, key=lambda shot: bool(shot[0].ortho_scale)):
            camera.matrix_world = Matrix(rigid(rotation(view.euler_deg), view.location).tolist())
            lens = camera.data
            lens.type = "ORTHO" if view.ortho_scale else "PERSP"
            lens.lens, lens.ortho_scale = view.lens_mm, view.ortho_scale or 1
            lens.shift_x, lens.shift_y = view.shift_x, view.shift_y
            distance = max(float(np.linalg.norm(view.location)), 0.01)
            lens.clip_start, lens.clip_end = distance / 1000, distance * 100
            # The lamps go with the camera, so that every view sees into the cavities.
            _aim(key, rotation(view.euler_deg) @ rotation(_KEY_ANGLES))
            _aim(fill, rotation(view.euler_deg) @ rotation(_FILL_ANGLES))
            scene.render.resolution_x, scene.render.resolution_y = view.width, view.height
            # The flat views are only for judging outlines.
            if view.ortho_scale and scene.cycles.samples == most:
                scene.cycles.samples = most // 2
                scene.update_tag()
            window = _window(scene, rig)
            with rna.overridden([(scene.render, border((view.width, view.height), window))]):
                pixels = _rendered(scene)
            left, top, right, bottom = window
            margins = (top, view.height - bottom), (left, view.width - right), (0, 0)
            write_atomic(path, png(np.pad(pixels, margins, constant_values=1)))


def _window(scene: Any, rig: Rig) -> list[int]:
    """The pixels that the rig can cover. The rest is white, and need not be rendered or denoised."""
    size = np.array([scene.render.resolution_x, scene.render.resolution_y])
    objects: list[Any] = [bpy.data.objects[name] for name in rig.objects.values()]
    corners = [one.matrix_world @ Vector(corner) for one in objects for corner in one.bound_box]
    low, high = aabb(np.array([world_to_camera_view(scene, scene.camera, corner) for corner in corners]))
    start, end = np.array([[low[0], 1 - high[1]], [high[0], 1 - low[1]]]) * size + [[-_MARGIN], [_MARGIN]]
    start, end = np.clip([start, end], 0, size).astype(int)
    return (
        [*start.tolist(), *end.tolist()]
        if low[2] > 0 and min(end - start) > _MARGIN
        else [0, 0, *size.tolist()]
    )


def _rendered(scene: Any) -> Array:
    with rendered_file(scene, ".png") as file, Image.open(file) as image:
        rows = np.asarray(image) / 255
    rows[[[0], [-1]], [0, -1]] = rows[[[1], [-2]], [1, -2]]  # The denoiser darkens the four corner pixels.
    return rows


def _aim(lamp: Any, axes: Array) -> None:
    lamp.rotation_euler = np.radians(euler(axes))


@contextmanager
def _studio(rig: Rig, samples: int) -> Iterator[tuple[Any, Any, Any]]:
    scene: Any = bpy.data.scenes.new("Studio")
    made: list[Any] = [scene, _world(), bpy.data.cameras.new("Studio")]
    try:
        for energy, angle in _SUNS:
            sun: Any = bpy.data.lights.new("Studio", "SUN")
            sun.energy, sun.angle = energy, np.radians(angle)
            made.append(sun)
        camera, key, fill = (bpy.data.objects.new("Studio", data) for data in made[2:])
        made += [camera, key, fill]
        for one in (camera, key, fill):
            scene.collection.objects.link(one)
        fill.visible_glossy = False  # it would glare back from every face that looks at the camera
        scene.collection.children.link(bpy.data.collections[rig.collection])
        scene.world, scene.camera = made[1], camera
        scene.render.engine, scene.render.use_persistent_data, scene.render.dither_intensity = (
            "CYCLES",
            True,
            0,
        )
        scene.render.image_settings.color_mode, scene.render.image_settings.compression = "RGB", 0
        scene.view_settings.view_transform = "Standard"
        cycles = scene.cycles
        for name, value in fast_denoising().items():
            setattr(cycles, name, value)
        cycles.samples = samples if cycles.use_denoising else _NOISY_FACTOR * samples
        cycles.filter_width, cycles.use_adaptive_sampling = 1, False
        cycles.max_bounces, cycles.diffuse_bounces, cycles.glossy_bounces = 6, 3, 3
        cycles.caustics_reflective = cycles.caustics_refractive = cycles.use_light_tree = False
        yield scene, key, fill
    finally:
        bpy.data.batch_remove(made)


def _world() -> Any:
    world: Any = bpy.data.worlds.new("Studio")
    if world.node_tree is None:
        world.use_nodes = True
    world.cycles.sampling_method = "NONE"  # it is so even that an importance map would only cost time
    nodes, links = world.node_tree.nodes, world.node_tree.links
    kinds = ("TexCoord", "VectorMath", "Math", "ValToRGB")
    direction, height, level, ramp = (nodes.new(f"ShaderNode{kind}") for kind in kinds)
    height.operation, level.operation = "DOT_PRODUCT", "ADD"
    height.inputs[1].default_value, level.inputs[1].default_value = (0.06, 0, 0.5), 0.5
    stops = ramp.color_ramp.elements
    for position, _ in _SKY[1:-1]:
        stops.new(position)
    for stop, (_, value) in zip(stops, _SKY, strict=True):
        stop.color = (value, value, value, 1)
    background = next(node for node in nodes if node.type == "BACKGROUND")
    # Metal gets little from the lamps, so what it mirrors is made brighter to match.
    ray, boost = nodes.new("ShaderNodeLightPath"), nodes.new("ShaderNodeMath")
    boost.operation, boost.inputs[1].default_value, boost.inputs[2].default_value = "MULTIPLY_ADD", 0.5, 1
    backdrop, mix = nodes.new("ShaderNodeBackground"), nodes.new("ShaderNodeMixShader")
    backdrop.inputs[0].default_value, backdrop.inputs[1].default_value = (1, 1, 1, 1), _BACKDROP
    for source, target in (
        (mix.outputs[0], background.outputs[0].links[0].to_socket),
        (ray.outputs["Is Camera Ray"], mix.inputs[0]),
        (background.outputs[0], mix.inputs[1]),
        (backdrop.outputs[0], mix.inputs[2]),
        (ray.outputs["Is Glossy Ray"], boost.inputs[0]),
        (boost.outputs[0], background.inputs[1]),
        (direction.outputs[0], height.inputs[0]),
        (height.outputs[1], level.inputs[0]),
        (level.outputs[0], ramp.inputs[0]),
        (ramp.outputs[0], background.inputs[0]),
    ):
        links.new(source, target)
    return world
