"""Commands that add lights and cameras, and that aim and place things."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Color, Model, Name, Vec2, Vec3
from .fields import NewObject, Positive


class Light(NewObject):
    """Adds a light. It shines along its -Z."""

    op: Literal["light"] = "light"
    type: Literal["AREA", "POINT", "SPOT", "SUN"]
    energy: Annotated[float, Field(ge=0, le=1e9)]
    """Watts; for a sun, watts per square metre."""
    color: Color = [1, 1, 1]
    size: Annotated[float, Field(ge=0, le=1e3)] | None = None
    """An area's width, a bulb's radius, or a sun's angle."""
    spot_angle: Annotated[float, Field(ge=1, le=180)] = 45
    look_at: Vec3 | None = None
    size_y: Annotated[float, Field(gt=0, le=1e3)] | None = None
    """Makes an area a rectangle of this height."""
    visible_camera: bool | None = None
    """Whether the camera sees the lamp itself. By default it does not."""
    visible_glossy: bool = True
    """Whether it makes highlights and shows in reflections."""


class Camera(NewObject):
    """Adds a camera and makes it the scene's."""

    op: Literal["camera"] = "camera"
    look_at: Vec3 | None = None
    lens: Annotated[float, Field(ge=1, le=5_000)] = 50
    """Millimetres, on a 36 mm sensor across the image's longer side."""
    ortho_scale: Positive | None = None
    """Makes it orthographic, this wide."""
    shift: Vec2 = [0, 0]
    """Right and up, as shares of the image's longer side."""
    clip_start: Positive | None = None
    clip_end: Positive | None = None
    focus_distance: Positive | None = None
    """Turns depth of field on."""
    f_stop: Annotated[float, Field(ge=0.1, le=128)] = 2.8


class PhotoCamera(Model):
    """Sets the scene's camera in world space, with a photo as its background and the frame's shape."""

    op: Literal["photo_camera"] = "photo_camera"
    location: Vec3
    rotation: Vec3
    lens: Annotated[float, Field(ge=1, le=5_000)]
    """Millimetres, on a 36 mm sensor across the image's longer side."""
    shift: Vec2 = [0, 0]
    photo: Name
    """A PNG or JPEG in the run folder. It is packed."""


class LookAt(Model):
    """Aims a camera or light at a point or at an object's centre."""

    op: Literal["look_at"] = "look_at"
    object: Name
    at: Vec3 | Name


class StandOn(Model):
    """Moves an object up or down until it rests on another, to its middle if it is not over it."""

    op: Literal["stand_on"] = "stand_on"
    object: Name
    on: Name


class PlaceAtPixel(Model):
    """Puts an object's floor centre on the surface seen at a pixel of the target."""

    op: Literal["place_at_pixel"] = "place_at_pixel"
    object: Name
    pixel: Vec2
    on: Name | None = None
    """Ignore all other surfaces."""
    distance: Positive | None = None
    """Instead, put its centre this far from the camera."""
    width_px: Positive | None = None
    """Also scale it evenly to look this wide."""
