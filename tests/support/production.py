"""The studio with the settings of production files, one at a time, and what F12 makes of it."""

import bmesh
import bpy
import numpy as np
from PIL import Image

from .scenes import done, studio

BLENDER_5 = bpy.app.version >= (5, 0)


def production_studio(size=(128, 96)):
    scene = studio()
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 16, 1, False
    scene.render.resolution_x, scene.render.resolution_y = size
    moss = {"op": "material", "name": "Moss", "base_color": [0.1, 0.45, 0.2]}
    done(scene, [moss, {"op": "assign", "material": "Moss", "objects": ["Ball"]}], owner="user")
    return scene


def f12(scene, path):
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return np.asarray(Image.open(path).convert("RGB")) / 255


def named(name):
    return bpy.data.objects[name]


def add(scene, name, data, location=(0, 0, 0)):
    scene.collection.objects.link(obj := bpy.data.objects.new(name, data))
    obj.location = location
    return obj


def grouped(scene, name, *objects, linked=True):
    group = bpy.data.collections.new(name)
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        group.objects.link(obj)
    if linked:
        scene.collection.children.link(group)
    return group


class Chain:
    """A compositor whose nodes are added one behind the other."""

    def __init__(self, scene):
        if BLENDER_5:
            self.tree = scene.compositing_node_group = bpy.data.node_groups.new("Post", "CompositorNodeTree")
            self.tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        else:
            scene.use_nodes = True
            self.tree = scene.node_tree
            self.tree.nodes.clear()
        self.end = self.tree.nodes.new("NodeGroupOutput" if BLENDER_5 else "CompositorNodeComposite")
        self.render = self.tree.nodes.new("CompositorNodeRLayers")
        self.last = self.render.outputs["Image"]
        self.tree.links.new(self.last, self.end.inputs[0])

    def then(self, kind, into=0, **values):
        node = self.tree.nodes.new(kind)
        self.tree.links.new(self.last, node.inputs[into])
        for name, value in values.items():
            node.inputs[name].default_value = value
        self.last = node.outputs[0]
        self.tree.links.new(self.last, self.end.inputs[0])
        return node

    def times(self, other):
        node = self.then("ShaderNodeMixRGB" if BLENDER_5 else "CompositorNodeMixRGB", 1)
        node.blend_type, node.inputs[0].default_value = "MULTIPLY", 1
        if isinstance(other, tuple):
            node.inputs[2].default_value = other
        else:
            self.tree.links.new(other, node.inputs[2])

    def over(self, background):
        node = self.then("CompositorNodeAlphaOver", 1 if BLENDER_5 else 2)
        socket = node.inputs[0 if BLENDER_5 else 1]
        if isinstance(background, tuple):
            socket.default_value = background
        else:
            self.tree.links.new(background, socket)


def plain(scene):
    pass


def region(scene):
    render = scene.render
    render.use_border, render.resolution_percentage = True, 150
    render.border_min_x, render.border_max_x = 0.23, 0.87
    render.border_min_y, render.border_max_y = 0.12, 0.69


def cropped_region(scene):
    region(scene)
    scene.render.use_crop_to_border = True
    scene.camera.data.shift_x = 0.04


def cropped_upright_orthographic(scene):
    cropped_region(scene)
    scene.render.resolution_x, scene.render.pixel_aspect_y = 112, 1.5
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 5


def anamorphic(scene):
    scene.render.pixel_aspect_x = 1.6


def grade(scene):
    chain = Chain(scene)
    chain.times((0.7, 1.1, 1.9, 1))
    chain.then("ShaderNodeGamma" if BLENDER_5 else "CompositorNodeGamma", Gamma=1.5)
    chain.then("CompositorNodeHueSat", Hue=0.6, Saturation=0.8)
    scene.view_settings.exposure = 0.6
    return chain


def lens_effects(scene):
    chain = grade(scene)
    chain.then("CompositorNodeGlare", Threshold=0.2)
    chain.then("CompositorNodeLensdist", Distortion=0.05)
    mask, blur = (chain.tree.nodes.new(f"CompositorNode{kind}") for kind in ("EllipseMask", "Blur"))
    mask.inputs["Size"].default_value[:2], blur.inputs["Size"].default_value[:2] = (0.95, 0.7), (25, 25)
    chain.tree.links.new(mask.outputs[0], blur.inputs[0])
    chain.times(blur.outputs[0])
    return chain


def blur(scene):
    Chain(scene).then("CompositorNodeBlur").inputs["Size"].default_value[:2] = 6, 6


def transparent_film(scene):
    scene.render.film_transparent = True
    named("Floor").scale = 0.3, 0.3, 1


def transparent_without_alpha(scene):
    transparent_film(scene)
    scene.render.image_settings.color_mode = "RGB"


def shadow_catcher(scene):
    scene.render.film_transparent = named("Floor").is_shadow_catcher = True


def over_a_color(scene):
    shadow_catcher(scene)
    Chain(scene).over((0.8, 0.6, 0.3, 1))


def holdout(scene):
    named("Box").is_holdout = True


def indirect_only(scene):
    grouped(scene, "Unseen", named("Box"))
    scene.view_layers[0].layer_collection.children["Unseen"].indirect_only = True


def two_layers(scene):
    scene.render.film_transparent = True
    grouped(scene, "Front", named("Ball"))
    grouped(scene, "Back", named("Floor"), named("Box"), named("Hat"))
    scene.view_layers[0].layer_collection.children["Back"].exclude = True
    scene.view_layers.new("Set").layer_collection.children["Front"].exclude = True
    chain = Chain(scene)
    back = chain.tree.nodes.new("CompositorNodeRLayers")
    back.layer = "Set"
    chain.over(back.outputs["Image"])
    chain.over((0.1, 0.1, 0.2, 1))


def working_layer(scene):
    grouped(scene, "Clutter", named("Box"), named("Hat"))
    bpy.context.window.view_layer = layer = scene.view_layers.new("Work")
    layer.layer_collection.children["Clutter"].exclude = True


def unrendered_active_layer(scene):
    working_layer(scene)
    scene.view_layers["Work"].use = False


def material_override(scene):
    scene.view_layers[0].material_override = bpy.data.materials["Moss"]


def output_override(scene):
    settings = scene.render.image_settings
    settings.color_management = "OVERRIDE"
    settings.view_settings.view_transform, settings.view_settings.exposure = "Standard", 0.8


def film_and_white_balance(scene):
    scene.cycles.film_exposure = 1.7
    scene.view_settings.use_white_balance, scene.view_settings.white_balance_temperature = True, 4200


def wide_display(scene):
    scene.display_settings.display_device = "Display P3"


def stamp(scene):
    render = scene.render
    render.use_stamp, render.stamp_font_size = True, 9
    render.use_stamp_date = render.use_stamp_render_time = render.use_stamp_filename = False


def freestyle(scene):
    scene.render.use_freestyle = True
    lines = scene.view_layers[0].freestyle_settings.linesets
    (lines[0] if lines else lines.new("Ink")).linestyle = bpy.data.linestyles.new("Ink")


def pencil(scene):
    bpy.ops.object.grease_pencil_add(type="MONKEY", location=(0.1, -1, 1.1))
    bpy.context.object.scale = 0.6, 0.6, 0.6


def motion_and_focus(scene):
    for frame, x in ((0, -1.1), (2, -0.3)):
        named("Box").location.x = x
        named("Box").keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    scene.render.use_motion_blur, dof = True, scene.camera.data.dof
    dof.use_dof, dof.focus_distance, dof.aperture_fstop = True, 3, 0.3


def panorama(scene):
    scene.camera.data.type, scene.camera.data.panorama_type = "PANO", "FISHEYE_EQUIDISTANT"
    scene.camera.data.fisheye_fov = 1


def camera_marker(scene):
    scene.timeline_markers.new("Shot", frame=1).camera = scene.camera
    scene.camera = add(scene, "Overhead", bpy.data.cameras.new("Overhead"), (0, 0, 9))


def background_set(scene):
    scene.background_set = bpy.data.scenes.new("Set")
    scene.background_set.collection.children.link(grouped(scene, "Ground", named("Floor"), linked=False))


def hidden_in_viewport(scene):
    named("Ball").hide_viewport = named("Key").hide_viewport = True
    named("Box").hide_set(True)
    named("Hat").hide_render = True


def shading_by_index(scene):
    named("Box").pass_index, tree = 1, bpy.data.materials["Clay"].node_tree
    info = tree.nodes.new("ShaderNodeObjectInfo")
    tree.links.new(info.outputs["Object Index"], tree.nodes["surface"].inputs["Base Color"])


def collection_instances(scene):
    commands = [
        {"op": "material", "name": "Brass", "base_color": [0.8, 0.6, 0.15]},
        {"op": "primitive", "shape": "cylinder", "name": "Tin", "size": [0.3, 0.3, 0.4], "location": [0, 0, 0.2], "material": "Brass"},
    ]  # fmt: skip
    done(scene, commands, owner="user")
    group = grouped(scene, "Tins", named("Tin"), linked=False)
    for number in range(3):
        copy = add(scene, f"Tin {number}", None, (0.8 * number - 0.8, -1.1, 0))
        copy.instance_type, copy.instance_collection = "COLLECTION", group


def geometry_nodes(obj):
    """A modifier's empty tree, with its input and its output."""
    tree = obj.modifiers.new("Nodes", "NODES").node_group = bpy.data.node_groups.new(
        "Nodes", "GeometryNodeTree"
    )
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    return tree, tree.nodes.new("NodeGroupInput").outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0]


def render_only_geometry(scene):
    smooth = named("Ball").modifiers.new("Smooth", "SUBSURF")
    smooth.levels, smooth.render_levels = 0, 3
    scene.render.use_simplify = True
    scene.render.simplify_subdivision, scene.render.simplify_subdivision_render = 0, 2
    named("Hat").modifiers.new("Row", "ARRAY").show_viewport = False
    named("Floor").modifiers.new("Draft", "SOLIDIFY").show_render = False
    tree, start, end = geometry_nodes(named("Box"))
    test, switch, fine = (tree.nodes.new(f"GeometryNode{kind}") for kind in ("IsViewport", "Switch", "SubdivideMesh"))  # fmt: skip
    switch.input_type = "GEOMETRY"
    for output, socket in (
        (test.outputs[0], switch.inputs["Switch"]),
        (start, switch.inputs["True"]),
        (start, fine.inputs[0]),
        (fine.outputs[0], switch.inputs["False"]),
        (switch.outputs[0], end),
    ):
        tree.links.new(output, socket)
    curve = bpy.data.curves.new("Sign", "FONT")
    curve.body, curve.resolution_u, curve.render_resolution_u = "O", 2, 7
    add(scene, "Sign", curve, (1, -1, 0.01))


def scatters(scene):
    collection_instances(scene)
    named("Tin 1").hide_set(True)
    grid, mesh = bmesh.new(), bpy.data.meshes.new("Spots")
    bmesh.ops.create_grid(grid, x_segments=1, y_segments=1, size=1.3)
    grid.to_mesh(mesh)
    spots = add(scene, "Spots", mesh, (0, 1, 0.1))
    spots.instance_type, spots.show_instancer_for_render = "VERTS", False
    add(scene, "Peg", named("Hat").data).parent = spots
    named("Floor").modifiers.new("Litter", "PARTICLE_SYSTEM")
    litter = named("Floor").particle_systems[0].settings
    litter.type, litter.count, litter.render_type, litter.instance_object = "HAIR", 30, "OBJECT", named("Tin")
    litter.particle_size, litter.display_percentage = 0.1, 20


def played(scene, last=12):
    for frame in range(1, last + 1):
        scene.frame_set(frame)


def cloth(scene):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=8, y_subdivisions=8, size=1.4, location=(-0.7, 0, 1.6))
    bpy.context.object.name = "Sheet"
    named("Hat").hide_render = True
    named("Box").modifiers.new("Stop", "COLLISION")
    cache = named("Sheet").modifiers.new("Cloth", "CLOTH").point_cache
    cache.frame_end = 20
    smooth = named("Sheet").modifiers.new("Smooth", "SUBSURF")
    smooth.levels, smooth.render_levels = 0, 1
    return cache


def unbaked_cloth(scene):
    cloth(scene)
    played(scene, 20)


def unbaked_particles(scene):
    named("Ball").modifiers.new("Spray", "PARTICLE_SYSTEM")
    spray = named("Ball").particle_systems[0].settings
    spray.count, spray.frame_end, spray.normal_factor, spray.particle_size = 20, 8, 3, 1
    spray.render_type, spray.instance_object = "OBJECT", named("Hat")
    played(scene)


def cloth_on_disk(scene):
    """The file must have been saved, as for all that follow."""
    cloth(scene).use_disk_cache = True
    bpy.ops.ptcache.bake_all(bake=True)
    scene.frame_set(20)


def rigid_bodies(scene):
    named("Ball").location.z = 2
    for name, kind in (("Ball", "ACTIVE"), ("Floor", "PASSIVE")):
        bpy.context.view_layer.objects.active = named(name)
        bpy.ops.rigidbody.object_add(type=kind)
    played(scene)


def unbaked_zone(scene):
    tree, start, end = geometry_nodes(named("Box"))
    first, last, move = (tree.nodes.new(f"GeometryNode{kind}") for kind in ("SimulationInput", "SimulationOutput", "SetPosition"))  # fmt: skip
    first.pair_with_output(last)
    move.inputs["Offset"].default_value = -0.05, 0.05, 0
    tree.links.new(start, first.inputs["Geometry"])
    tree.links.new(first.outputs["Geometry"], move.inputs[0])
    tree.links.new(move.outputs[0], last.inputs["Geometry"])
    tree.links.new(last.outputs["Geometry"], end)
    scene.frame_end = 12
    played(scene)


def baked_zone(scene, target="PACKED"):
    unbaked_zone(scene)
    named("Box").modifiers[0].bake_target = target
    bpy.context.view_layer.objects.active = named("Box")
    bpy.ops.object.simulation_nodes_cache_bake(selected=False)
    scene.frame_set(12)


def zone_on_disk(scene):
    baked_zone(scene, "DISK")
