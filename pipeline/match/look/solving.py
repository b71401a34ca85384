"""Solves a look on the render worker's copy of the scene, with two small renders.

The first shows the subject, and what each light does for it. The second has white stand-ins for the
key, the fill and the rim at their new places, each in a light group of its own.
"""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from ....schemas.errors import InputError
from ....schemas.look import LookPlan
from ...blender import space
from ...blender.fit_stage.overrides import Overrides
from ...blender.fit_stage.readback import bake_view
from ...blender.fit_stage.renderer import Renderer
from ...blender.render import framing, output, visibility
from ...blender.transactions.guard import Guard
from ...vision.imaging import sized
from ..fit.protocol import Frame, RenderRequest
from .balance import LightShares, balance, headroom
from .falloff import RIM_ANGLE, RIM_AZIMUTH, RIM_DISTANCE, RIM_ELEVATION, KeyPlacement, place_key
from .placing import LampPlace, stand_in, unblocked
from .planning import make_plan
from .reading import linear_picture, read_light
from .roles import LampRoles, cast_roles, plain_world_color, settable, world_strengths
from .subject import ShotSubject, find_subject

RENDER_WIDTH = 160
FILL_AZIMUTH, FILL_ELEVATION, FILL_DISTANCE, FILL_ANGLE = 35.0, 25.0, 3.0, 55.0
"""In degrees, but for the distance, which is in radii of the subject's frame."""
OWN_SPACES = (0.6, 0.1)
"""In those radii, how far the subject is taken to reach. The second is tried if a wall was nearer."""


def solve_look(guard: Guard, reference: Image.Image) -> LookPlan:
    """The scene is left as it was."""
    scene = guard.scene
    with Overrides() as overrides:
        overrides.set(scene, camera=space.require_camera(scene))
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            view = bake_view(scene, Path(folder))[0]
        found = _render(scene)
        subject = find_subject(found)
        roles = cast_roles(guard, found, subject)
        reading = read_light(linear_picture(reference, view), subject.pitch, subject.ground_color)
        key = place_key(found, subject, reading, roles.key.data.type if roles.key else "AREA")
        reading = replace(reading, azimuth=key.azimuth, elevation=key.elevation, rim=key.rim)
        for own_space in OWN_SPACES:
            places = _places(scene, roles, subject, key, reading.angle, own_space)
            moved = [place.lamp for place in places.values()]
            accents = [lamp for lamp in roles.adjustable if lamp not in moved]
            shares = _shares(guard, found, places, accents, subject)
            if subject.reached_by(shares.key) and subject.reached_by(shares.fill):
                break
    if not subject.reached_by(shares.key):
        raise InputError("No key light reaches the subject from the reference's side: move what encloses it.")
    exposure = settable(guard, "exposure", kind="scene")
    exposes = bool(exposure) and output.view_settings(scene) == scene.view_settings
    balanced = partial(balance, shares, subject, exposes=exposes, tints_world=bool(plain_world_color(guard)))
    factor = headroom(shares.mixed(balanced(reading)), subject, reading, view.white)
    levels = balanced(replace(reading, light=factor * reading.light))
    return make_plan(guard, subject, reading, places, levels, accents, roles.kept)


def _render(scene: Any) -> Frame:
    """A shadow catcher or a holdout shows what is behind it, so like the world it is given no normal."""
    width, height = framing.output_size(scene)
    with Overrides() as overrides:
        renderer = Renderer(scene, width / height, overrides)
        frame = renderer.frame(RenderRequest(sized(width / height, RENDER_WIDTH)))
    unseen = [obj for obj in renderer.objects if obj.is_shadow_catcher or obj.is_holdout]
    surfaces = ~np.isin(frame.objects, [renderer.object_ids[renderer.wholes[obj].name] for obj in unseen])
    return replace(frame, normal=frame.normal * surfaces[..., None])


def _places(
    scene: Any, roles: LampRoles, subject: ShotSubject, key: KeyPlacement, key_angle: float, own_space: float
) -> dict[str, LampPlace]:
    """By role. The fill is on the side away from the key, and lights the frame at least as evenly."""
    across = -math.copysign(FILL_AZIMUTH, key.azimuth)
    wanted = {
        "key": (None if key.needs_area else roles.key, key.azimuth, key.elevation, key.distance, key_angle),
        "fill": (roles.fill, across, FILL_ELEVATION, max(FILL_DISTANCE, key.distance), FILL_ANGLE),
    }
    if key.rim:
        wanted["rim"] = roles.rim, math.copysign(RIM_AZIMUTH, key.rim), RIM_ELEVATION, RIM_DISTANCE, RIM_ANGLE
    places = {}
    with visibility.as_rendered(scene) as layer:
        layer.update()
        for role, (lamp, azimuth, elevation, distance, angle) in wanted.items():
            place = LampPlace(lamp, azimuth, elevation, distance * subject.radius, angle)
            places[role] = unblocked(scene, layer.depsgraph, place, subject, own_space)
    if key.rim and abs(places["rim"].azimuth) < RIM_AZIMUTH:  # There is no room behind the subject.
        del places["rim"]
    return places


def _shares(
    guard: Guard, found: Frame, places: dict[str, LampPlace], accents: list[Any], subject: ShotSubject
) -> LightShares:
    scene, strengths, color = guard.scene, world_strengths(guard), plain_world_color(guard)
    with Overrides() as overrides:
        for lamp in (obj for obj in scene.objects if obj.type == "LIGHT"):
            overrides.set(lamp, hide_render=True)
        names = {role: stand_in(scene, place, subject, overrides).name for role, place in places.items()}
        if color:
            for ref, white in ((color, [1, 1, 1]), (strengths[0], 1)):
                overrides.callback(ref.put, ref.get())
                ref.put(white)
        trial = _render(scene).lamps
    nothing = np.zeros_like(found.color)
    moved = sum((found.lamps[place.lamp.name] for place in places.values() if place.lamp), nothing)
    accented = sum((found.lamps[lamp.name] for lamp in accents), nothing)
    world = found.lamps[""] if strengths else nothing
    return LightShares(
        key=trial[names["key"]],
        fill=trial[names["fill"]],
        rim=trial[names["rim"]] if "rim" in names else nothing,
        world=trial[""] if color else world,
        accents=accented,
        fixed=np.maximum(found.color - moved - accented - world, 0),
    )
