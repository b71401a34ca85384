"""From parts to an asset: recipes, settling, shapes, sockets, ranges, physics."""

from collections.abc import Callable, Mapping

from ....schemas.errors import InputError
from ....schemas.parts import Kind, Parts
from ...geometry.transforms import rigid
from ..mechanics.collisions import CollisionChecker
from ..mechanics.joint_limits import settle_ranges
from ..mechanics.physics import dynamics_of, inertial_of, with_spring
from ..mechanics.settle import settle_boxes
from ..parts.boxes import box_frame
from ..parts.kinematics import motions, with_joints
from ..parts.openings import is_closure
from ..parts.recipes import with_shapes
from ..shapes import fittings
from ..shapes.bodies import draw_body
from ..shapes.brackets import join_pieces, make_brackets
from ..shapes.fronts import draw_drawer, draw_panel
from ..shapes.imported_meshes import ImportedMesh, draw_imported
from ..shapes.part_builder import PartBuilder
from ..shapes.pieces import draw_pieces
from ..shapes.sockets import free_doors, make_sockets
from ..shapes.trim import draw_controls
from .model import Asset, RigidLink, identifiers

_DRAW: dict[Kind | None, Callable[[PartBuilder, Parts], None]] = {
    "body": draw_body,
    "panel": draw_panel,
    "drawer": draw_drawer,
    "rack": fittings.draw_rack,
    "drum": fittings.draw_drum,
    "knob": fittings.draw_knob,
    "button": fittings.draw_box,
    "handle": fittings.draw_handle,
    "box": fittings.draw_box,
    "cylinder": fittings.draw_revolved,
    "sphere": fittings.draw_revolved,
    "shade": fittings.draw_shade,
}
_HINGE_OFFSET = 5e-5  # metres for each link that it carries, by which an arm is moved along its hinge


def build_asset(
    given: Parts, meshes: Mapping[str, ImportedMesh] | None = None, *, settle: bool = True
) -> Asset:
    """Parts without a mesh get procedural shapes. Without settling, every number stays as given."""
    meshes = meshes or {}
    if unknown := sorted(set(meshes) - {part.name for part in given.parts}):
        raise InputError(f'There is a mesh for "{unknown[0]}", but no part of that name.')
    parts = with_shapes(given)
    parts, notes = settle_boxes(parts) if settle else (with_joints(parts), [])
    joints = motions(parts)
    builders = {part.name: PartBuilder(part) for part in parts.subtree()}
    fits = {}
    for name, builder in builders.items():
        if name in meshes:
            fits[name] = box_frame(builder.part) @ draw_imported(builder, parts, meshes[name])
        else:
            _draw(builder, parts, hollow_parent=builder.part.parent not in meshes)
    sockets: list[tuple[str, str]] = []
    if settle:
        notes += free_doors(parts, joints, builders)
        notes += make_brackets(parts, joints, builders, set(meshes))
        notes += join_pieces(builders)
        sockets = make_sockets(parts, joints, builders, set(meshes))
        notes += [f"{host}: hollowed to take {guest}." for guest, host in sockets]
    colliders = {name: builder.colliders for name, builder in builders.items()}
    if settle:
        notes += settle_ranges(CollisionChecker(parts, joints, colliders))
    inertials = {name: inertial_of(builder.part, colliders[name]) for name, builder in builders.items()}
    links = {}
    for (name, builder), safe in zip(builders.items(), identifiers(builders), strict=True):
        carried = [inertials[part.name] for part in parts.subtree(name)]
        stays = builder.shape.face == "screen" or not is_closure(parts, builder.part)
        hosts = [host for guest, host in sockets if guest == name]
        # Links of one width overlap at their hinge, where faces in one plane would flicker.
        hinged = hosts and joints[name].type == "revolute" and name not in meshes
        aside = rigid(offset=joints[name].axis * _HINGE_OFFSET * len(carried)) if hinged else rigid()
        links[name] = RigidLink(
            part=builder.part,
            id=safe,
            motion=joints[name],
            visuals=[visual.moved(aside) for visual in builder.visuals()],
            colliders=colliders[name],
            inertial=inertials[name],
            dynamics=dynamics_of(builder.part, joints[name], carried, holds_anywhere=stays),
            import_transform=fits.get(name),
            socketed_in=hosts,
        )
    asset = Asset(parts, links, notes)
    for lid in asset.linkages:
        lid.dynamics = with_spring(lid.motion, lid.inertial, lid.dynamics)
    return asset


def _draw(builder: PartBuilder, parts: Parts, *, hollow_parent: bool) -> None:
    shape = builder.shape
    if not hollow_parent and shape.kind == "panel":
        shape.shelves = 0  # door bins need a cavity whose size is known
    if shape.kind != "custom":
        _DRAW[shape.kind](builder, parts)
    if shape.controls and shape.kind in ("panel", "box"):
        draw_controls(builder, parts, builder.box)
    builder.set_pieces_apart(draw_pieces)
