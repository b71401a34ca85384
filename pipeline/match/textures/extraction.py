"""Taking each surface's albedo out of the target: align, trim, divide by the light, and ask the gate."""

import numpy as np
from PIL import Image, ImageFilter

from ...geometry.arrays import Array
from ...geometry.color import WHITE
from ...vision.imaging import sample, size_of
from ...vision.view_transform import ViewTransform
from ..fit.protocol import Frame
from . import delighting, gate, pictures, restraint, trimming
from .alignment import Aligner
from .delighting import Albedo
from .surfaces import SeenSurface

SHARPENING = ImageFilter.UnsharpMask(radius=1.2, percent=70, threshold=0)
"""Makes up for what resampling into a texture and out of it again blurs."""


class Extractor:
    """Its methods raise a `TextureRefusal` if a surface must not get the target's pixels."""

    def __init__(self, frame: Frame, view: ViewTransform, target: Image.Image, masked: Array) -> None:
        """`frame` is a render of the target's size. The `masked` pixels are not used."""
        self._usable = ~masked
        display = np.asarray(target, np.float32) / WHITE
        self._target = np.dstack([display, view.invert_smoothly(np.asarray(target.filter(SHARPENING)))])
        self._render = view(frame.color)
        self._aligner = Aligner(self._render, display)

    def align(self, surface: SeenSurface) -> Array:
        """For each pixel of the surface's window, the place in the target that shows the same point."""
        return self._aligner.places(surface)

    def shows_picture(self, surface: SeenSurface, places: Array) -> bool:
        return pictures.is_panel(surface) and pictures.shows_picture(surface, self._sampled(places)[0])

    def material(self, surface: SeenSurface, places: Array) -> Albedo | None:
        """Without the things that lie on the surface in the target, and without its light.

        None if the surface is small, is plain in the target or has a design, since it would only be stained.
        """
        if surface.is_small or (not surface.is_expanse and restraint.has_design(surface)):
            return None
        photo, linear, usable = self._sampled(places)
        known = trimming.own_pixels(surface, photo, self._render[surface.window]) & usable
        gate.check_own_share(surface, known)
        albedo = delighting.divide_by_light(surface, linear, known)
        gate.check_same_thing(surface, albedo)
        if albedo.is_plain:
            return None
        gate.check_shading(surface, albedo)
        known = known & ~trimming.contact_shadows(surface)
        if surface.is_expanse:
            known &= ~trimming.strays(albedo)
        gate.check_own_share(surface, known)
        return restraint.restrained(surface, Albedo(albedo.log, known))

    def picture(self, surface: SeenSurface, places: Array, *, glows: bool) -> Albedo:
        """With all that it shows. If it `glows`, this is its light."""
        photo, linear, usable = self._sampled(places)
        gate.check_framed(surface, photo)
        known = trimming.uncovered(surface, photo, self._render[surface.window]) & usable
        gate.check_own_share(surface, known)
        if glows:
            return Albedo(delighting.to_log(linear), known)
        return delighting.divide_by_broad_light(surface, linear, known)

    def _sampled(self, places: Array) -> tuple[Array, Array, Array]:
        """The target's display values and its linear light at these places, and which of them are usable."""
        both = sample(self._target, places).astype(np.float32)
        pixels = places.clip(0, np.subtract(size_of(self._target), 1e-3))
        usable = self._usable[pixels[..., 1].astype(int), pixels[..., 0].astype(int)]
        return both[..., :3], both[..., 3:], usable & (pixels == places).all(axis=-1)
