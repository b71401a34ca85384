"""Making, parenting, grouping and deleting objects."""

import math
from typing import Any

import bmesh
import bpy
import numpy as np

from ....schemas import commands as c
from ....schemas.errors import CommandError
from ...geometry.boxes import aabb
from ...geometry.shapes import fitted, surface_of
from ...geometry.surfaces import Surface
from ...geometry.transforms import apply
from .. import space
from ..transactions import geometry_limits
from ..transactions.edit import Edit
from ..transactions.guard import existence_family
from ..units import metres_per_unit
from .placing import aim

SHARP_ANGLE = math.radians(35)
"""Edges that bend more stay sharp under smooth shading, and are the ones that a bevel rounds."""
EMPTY_DISPLAY_SIZE = 0.1
"""In scene units. Blender's default of 1 would dwarf a prop."""
_SMOOTH_BEVEL_SEGMENTS = 3
_CLIP_START, _CLIP_END = 0.01, 1_000
"""Metres, for a new camera."""
_LARGEST_COORDINATE = 1e12
"""Beyond it, or NaN, a vertex comes from a degenerate outline."""
_SHEAR_TOLERANCE = 1e-4
"""As a share of the matrix's largest entry: how much of a transform may be lost on unparenting."""


def new_object(edit: Edit, command: c.NewObject, data: Any) -> Any:
    edit.check_name(command.name, bpy.data.objects)
    parent_object = edit.guard.object(command.parent) if command.parent else None
    obj = edit.link(bpy.data.objects.new(command.name, data), beside=parent_object)
    edit.guard.allow(existence_family(obj))
    obj.location = command.location
    obj.rotation_euler = [math.radians(angle) for angle in command.rotation]
    if parent_object:
        obj.parent, obj.matrix_parent_inverse = (
            parent_object,
            space.world_matrix(parent_object).inverted_safe(),
        )
    return obj


def shape(edit: Edit, command: c.Primitive | c.Mesh | c.Lathe | c.Extrude | c.Sweep) -> None:
    if isinstance(command, c.Primitive) and command.shape == "empty":
        new_object(edit, command, None).empty_display_size = EMPTY_DISPLAY_SIZE
        return
    builtin = isinstance(command, c.Primitive) and command.shape in ("monkey", "icosphere")
    surface = _builtin(command) if builtin else surface_of(command)
    if not (np.abs(surface.vertices) < _LARGEST_COORDINATE).all():
        raise CommandError("bad_value", f'"{command.name}" has no shape: its points may coincide.')
    edit.count_faces(len(surface.faces), command.name)
    mesh = edit.journal.create(bpy.data.meshes.new(command.name))
    mesh.from_pydata(surface.vertices.tolist(), [], surface.faces, shade_flat=not command.smooth)
    if isinstance(command, c.Mesh):
        mesh.validate()
    if command.smooth:
        mesh.set_sharp_from_angle(angle=SHARP_ANGLE)
    obj = _with_material(edit, command, mesh)
    if command.bevel:
        add_bevel(obj, command.bevel, smooth=command.smooth)


def add_bevel(obj: Any, width: float, *, smooth: bool) -> None:
    bevel = obj.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.angle_limit = width, SHARP_ANGLE
    bevel.segments = _SMOOTH_BEVEL_SEGMENTS if smooth else 1
    bevel.harden_normals = smooth


def _builtin(command: Any) -> Surface:
    """A shape that bmesh makes, scaled to the command's size."""
    mesh = bmesh.new()
    if command.shape == "monkey":
        bmesh.ops.create_monkey(mesh)
    else:
        bmesh.ops.create_icosphere(mesh, subdivisions=max(1, int(math.log2(command.segments)) - 1), radius=1)
    mesh.verts.index_update()
    faces = [[vertex.index for vertex in face.verts] for face in mesh.faces]
    surface = Surface(np.array([vertex.co for vertex in mesh.verts]), faces)
    mesh.free()
    return fitted(surface, command.size)


def _with_material(edit: Edit, command: c.NewShape, data: Any) -> Any:
    if command.material:
        data.materials.append(edit.guard.material(command.material))
    return new_object(edit, command, data)


def text(edit: Edit, command: c.Text) -> None:
    curve = edit.journal.create(bpy.data.curves.new(command.name, "FONT"))
    curve.body, curve.size, curve.extrude = command.body, command.height, command.depth / 2
    curve.bevel_depth, curve.align_x, curve.align_y = command.bevel, "CENTER", "CENTER"
    obj = _with_material(edit, command, curve)
    edit.count_faces(geometry_limits.estimate(obj), command.name)
    if command.fit:
        _stretch_letters(obj, command.fit)


def _stretch_letters(obj: Any, size: list[float]) -> None:
    points, _ = space.world_mesh(obj, np.eye(4))
    if not len(points):
        raise CommandError("bad_value", f'"{obj.name}" has no letters that show.')
    low, high = aabb(points)
    obj.scale[:2] = size / (high - low)[:2]
    obj.location = apply(np.array(obj.matrix_basis), -(low + high) / 2)


def light(edit: Edit, command: c.Light) -> None:
    data = edit.journal.create(bpy.data.lights.new(command.name, command.type))
    obj = new_object(edit, command, data)
    obj.data.energy, obj.data.color = command.energy, command.color
    if command.size is not None:
        edit.set(obj, "light.size", command.size)
    if command.size_y:
        if command.type != "AREA":
            raise CommandError("bad_value", f'"{command.name}" is no area light, so it has no size_y.')
        data.shape, data.size_y = "RECTANGLE", command.size_y
    if command.visible_camera is not None:
        obj.visible_camera = command.visible_camera
    if not command.visible_glossy:
        obj.visible_glossy, data.specular_factor = False, 0  # For Cycles, and for EEVEE.
    if command.type == "SPOT":
        obj.data.spot_size = math.radians(command.spot_angle)
    if command.look_at:
        aim(edit, obj, command.look_at)


def camera(edit: Edit, command: c.Camera) -> None:
    scene = edit.scene
    if scene.camera:
        edit.guard.allow("camera", scene.camera)
    if any(marker.camera for marker in scene.timeline_markers):
        raise CommandError("protected", "Markers on the timeline choose the camera: change that one instead.")
    data, metres = edit.journal.create(bpy.data.cameras.new(command.name)), metres_per_unit(scene)
    data.lens, (data.shift_x, data.shift_y) = command.lens, command.shift
    data.clip_start = command.clip_start or _CLIP_START / metres
    data.clip_end = command.clip_end or _CLIP_END / metres
    if data.clip_start >= data.clip_end:
        raise CommandError("bad_value", f'The clip_end of "{command.name}" must lie beyond its clip_start.')
    if command.focus_distance:
        data.dof.use_dof = True
        data.dof.focus_distance, data.dof.aperture_fstop = command.focus_distance, command.f_stop
    if command.ortho_scale:
        data.type, data.ortho_scale = "ORTHO", command.ortho_scale
    obj = new_object(edit, command, data)
    if command.look_at:
        aim(edit, obj, command.look_at)
    edit.record_change("scene", "camera", scene.camera and scene.camera.name, obj.name)
    edit.journal.set(scene, scene, "camera", obj)


def parent(edit: Edit, command: c.Parent) -> None:
    obj = edit.guard.object(command.object)
    parent_object = edit.guard.object(command.to) if command.to else None
    if parent_object in space.family(obj):
        raise CommandError("bad_value", f'"{obj.name}" cannot be parented to itself or to its own child.')
    _reparent(edit, obj, parent_object)


def _reparent(edit: Edit, obj: Any, parent_object: Any) -> None:
    edit.guard.allow_move(obj)
    for attr in ("location", "rotation_euler", "rotation_quaternion", "scale"):
        edit.guard.allow_value(obj, attr, f'The {attr} of "{obj.name}"')
    if obj.parent and obj.parent_type != "OBJECT":
        raise CommandError("protected", f'"{obj.name}" is attached to a bone or to vertices.')
    before = space.parent_space(obj)
    edit.record_change(
        obj.name, "parent", obj.parent and obj.parent.name, parent_object and parent_object.name
    )
    # Setting the parent resets the inverse, so the journal needs that first.
    edit.journal.set(obj, obj, "matrix_parent_inverse", np.eye(4).tolist())
    edit.journal.set(obj, obj, "parent", parent_object)
    if parent_object:
        inverse = space.world_matrix(parent_object).inverted_safe() @ before
        edit.journal.set(obj, obj, "matrix_parent_inverse", np.array(inverse).tolist())
    else:
        basis = before @ obj.matrix_basis
        location, rotation, scale = basis.decompose()
        edit.set(obj, "location", list(location))
        edit.set(
            obj, "rotation", [math.degrees(angle) for angle in space.euler_of(obj, rotation.to_matrix())]
        )
        edit.set(obj, "scale", list(scale))
        if not np.allclose(obj.matrix_basis, basis, atol=_SHEAR_TOLERANCE * np.abs(basis).max()):
            raise CommandError(
                "bad_value", f'"{obj.name}" would change its shape or place without its parent.'
            )


def delete(edit: Edit, command: c.Delete) -> None:
    root = edit.guard.object(command.object)
    members = edit.family(root)
    if not edit.guard.made(root):
        for member in members:
            edit.set(member, "visible", False)
        return
    remove_made(edit, members)


def remove_made(edit: Edit, members: list[Any]) -> None:
    """Delete those that the run made. The user's objects among them stay where they are."""
    to_remove = dict.fromkeys(filter(edit.guard.made, members))
    for obj in to_remove:
        edit.guard.allow("shapes", obj)
    for obj in members:
        if obj not in to_remove and obj.parent in to_remove:
            _reparent(edit, obj, None)
    for user in edit.guard.objects.values():
        for modifier in user.modifiers:
            if getattr(modifier, "object", None) in to_remove:
                edit.journal.set(user, modifier, "object", None)
    for obj in to_remove:
        if edit.scene.camera == obj:
            edit.journal.set(edit.scene, edit.scene, "camera", None)
        edit.diff.deleted.append(obj.name)
        del edit.guard.objects[obj.name]
        edit.journal.destroy(obj)
    edit.guard.forget_users()


def collection(edit: Edit, command: c.Collection) -> None:
    group = bpy.data.collections.get(command.name)
    if group is None:
        edit.check_name(command.name, ())
        outer = edit.collection
        group = edit.journal.create(bpy.data.collections.new(command.name))
        outer.children.link(group)
    elif not edit.guard.made(group):
        raise CommandError("name_taken", f'The collection "{command.name}" is the user\'s.')
    for name in command.objects:
        obj = edit.guard.object(name)
        if not edit.guard.made(obj):
            raise CommandError("protected", f'"{name}" is the user\'s, and stays in their collections.')
        edit.journal.move(obj, [group])
