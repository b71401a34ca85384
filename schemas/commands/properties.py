"""Commands on single properties."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Model, Name
from .fields import Value


class Property(Model):
    kind: Literal["object", "material", "world", "scene"] = "object"
    name: Name | None = None
    """The object or material."""
    property: Name
    """object: location, rotation, scale, visible, light.<energy|color|size|spot_angle|spot_blend>,
    camera.<lens|ortho_scale|shift_x|shift_y|focus_distance|f_stop>, shape_key.<name>,
    modifier.<name>.<setting or input>.
    material: base_color, roughness, metallic, transmission, coat, alpha, ior, specular, emission_color,
    emission_strength, node.<node>.<input>. world: color, strength, node.<node>.<input>.
    scene: exposure, view_transform. Transforms are relative to the parent, as in Blender."""


class Set(Property):
    """Changes one property."""

    op: Literal["set"] = "set"
    value: Value
    mode: Literal["to", "add", "multiply"] = "to"


class Fit(Model):
    """Asks the numeric fit that follows the transaction to solve for these properties."""

    op: Literal["fit"] = "fit"
    properties: Annotated[list[Property], Field(min_length=1, max_length=200)]
