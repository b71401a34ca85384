"""The text of a model that goes into a hash which a run stores. Never hash `model_dump_json()` instead.

A plain dump lists every default, so each new field would change every stored hash: runs would read as
edited, lose their approvals and pay for their calls again. Here a field that is at its default is left out,
unless format 1 already hashed it. A new field therefore needs no entry below, only a default that means what
its absence meant. Fields that exist must keep their names and their order.
"""

from collections.abc import Collection, Mapping
from typing import Any

from . import assembly, commands, parts, spec
from .base import Model

FieldNames = Mapping[type[Model], Collection[str]]

# The optional fields that format 1 hashes even at their defaults. This table never changes.
_FORMAT_1: dict[type[Model], str] = {
    commands.Primitive: "location rotation parent material bevel smooth size segments taper",
    commands.Mesh: "location rotation parent material bevel smooth",
    commands.Lathe: "location rotation parent material bevel smooth curved segments",
    commands.Extrude: "location rotation parent material bevel smooth curved",
    commands.Sweep: "location rotation parent material bevel smooth end_radius curved closed segments",
    commands.Text: "location rotation parent material bevel smooth height depth",
    commands.Import: "location rotation parent height",
    commands.Duplicate: "location rotation scale",
    commands.Array: "offset turn center",
    commands.Scatter: "center radius spacing scale_spread seed",
    commands.Parent: "to",
    commands.Collection: "objects",
    commands.Modifier: "name settings",
    commands.ShapeKey: "offset scale center radius value",
    commands.Material: (
        "nodes links base_color roughness metallic transmission coat alpha emission_color emission_strength"
    ),
    commands.Node: "settings ramp",
    commands.Assign: "slot",
    commands.World: "nodes links color strength",
    commands.GeometryNodes: "nodes links inputs",
    commands.Light: "location rotation parent color size spot_angle look_at",
    commands.Camera: "location rotation parent look_at lens ortho_scale",
    commands.Set: "kind name mode",
    commands.PlaceAtPixel: "on distance width_px",
    commands.Property: "kind name",
    assembly.Layout: "meshes selection camera kept",
    parts.Parts: "category",
    parts.Part: (
        "role description parent joint_type euler_deg ends joint hinge "
        "opens_lid landmarks locked shape physics"
    ),
    parts.Joint: "axis pivot limits value_in_photo",
    parts.Shape: (
        "kind color finish inside_color round widths wall shelves base legs top "
        "controls face handle handle_at pieces drawn_size"
    ),
    parts.Piece: "color finish solid",
    parts.Physics: "mass density friction joint_damping joint_friction joint_effort",
    assembly.View: "lens_mm ortho_scale shift_x shift_y width height",
    spec.Assertion: "of joint_type equals tolerance min max doubt",
}
_ALWAYS_HASHED = {model: frozenset(names.split()) for model, names in _FORMAT_1.items()}
_TAG = "op"
"""It has a default, but says which command this is."""


def canonical_json(model: Model, *, exclude_none: bool = False, without: FieldNames | None = None) -> str:
    """`without` names fields to leave out whatever their values, wherever their class occurs."""
    return model.model_dump_json(exclude=_left_out(model, without or {}), exclude_none=exclude_none)


def _left_out(model: Model, without: FieldNames) -> dict[Any, Any]:
    """In the nested form that pydantic's `exclude` takes."""
    kind = type(model)
    excluded: dict[Any, Any] = {}
    for name, field in kind.model_fields.items():
        value = getattr(model, name)
        always_hashed = field.is_required() or name == _TAG or name in _ALWAYS_HASHED.get(kind, ())
        unused = not always_hashed and value == field.get_default(call_default_factory=True)
        if unused or name in without.get(kind, ()):
            excluded[name] = True
        elif inner := _left_out_within(value, without):
            excluded[name] = inner
    return excluded


def _left_out_within(value: Any, without: FieldNames) -> dict[Any, Any]:
    if isinstance(value, Model):
        return _left_out(value, without)
    if not isinstance(value, list | dict):
        return {}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: _left_out(item, without) for key, item in items if isinstance(item, Model)}
