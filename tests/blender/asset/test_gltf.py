"""Users' meshes, from GLB files and from the selection, arrive as they are shown."""

import io

import bpy
import numpy as np
import pytest
from design_loop.pipeline.asset.shapes.materials import flattened
from design_loop.pipeline.blender import files, glb, rna, space
from design_loop.pipeline.blender.asset import reading
from design_loop.pipeline.blender.asset.reading import read_glb, visuals_of
from design_loop.pipeline.blender.transactions import archive
from design_loop.pipeline.geometry.color import to_srgb
from design_loop.schemas.errors import InputError
from PIL import Image
from support.gltf_builder import (
    BLUE,
    CLAMP,
    GREEN,
    MIRROR,
    RED,
    REPEAT,
    SQUARE,
    SQUARE_UVS,
    YELLOW,
    Gltf,
    stripes,
)
from support.scenes import done

WHITE, BLACK, HALF = (255, 255, 255), (0, 0, 0), 188  # Half the light, in sRGB.
FOUR = stripes(RED, GREEN, BLUE, YELLOW)
ACROSS = (0.125, 0.375, 0.625, 0.875)
FADE = [[1, 1, 1], [1, 1, 1], [0, 0, 0], [0, 0, 0]]
FADED = [round(255 * float(to_srgb(1 - x))) for x in ACROSS]
SPECULAR = "KHR_materials_pbrSpecularGlossiness"


@pytest.fixture(autouse=True)
def scene(monkeypatch):
    monkeypatch.setattr(reading, "_TEXEL_RANGE", (2**16, 2**16))  # Small bakes are quick.
    return files.empty_scene()


def seen(visuals, x, z=0.3, kind=None):
    """The RGBA, from 0 to 255, that the exports show at a point of the XZ plane; or else one map's."""
    for visual in visuals:
        for corners, uvs in zip(visual.points[visual.triangles], visual.uvs, strict=True):
            weights = np.linalg.solve(np.r_[corners.T[[0, 2]], [[1, 1, 1]]], [x, z, 1])
            if weights.min() < 0:
                continue
            material = flattened(visual.material)
            if not (file := material.maps[kind] if kind else material.texture):
                return 255 * np.r_[to_srgb(material.color), material.opacity]
            image, (u, v) = Image.open(io.BytesIO(file)).convert("RGBA"), weights @ uvs % 1
            *color, alpha = image.getpixel((int(u * image.width), int((1 - v) * image.height)))
            return np.array([*color, alpha if material.alpha else 255 * material.opacity])
    raise AssertionError(f"Nothing is at {x}, {z}.")


def transform(**fields):
    return {"KHR_texture_transform": fields}


def with_alpha(*levels):
    return stripes(*((*RED, level) for level in levels))


# Each makes a primitive, and gives the colours across it.
LOOKS = {
    "offset": (lambda g: g.square(g.material(g.texture(FOUR, extensions=transform(offset=[0.25, 0])))), [GREEN, BLUE, YELLOW, RED]),
    "turned": (lambda g: g.square(g.material(g.texture(FOUR, extensions=transform(rotation=np.pi / 2, scale=[1, 0.5])))), [GREEN] * 4),
    "second UVs": (lambda g: g.square(g.material(g.texture(FOUR, texCoord=1)), TEXCOORD_1=1 - SQUARE_UVS), [YELLOW, BLUE, GREEN, RED]),
    "clamped": (lambda g: g.square(g.material(g.texture(stripes(RED, BLUE), (CLAMP, CLAMP))), TEXCOORD_0=2 * SQUARE_UVS), [RED, BLUE, BLUE, BLUE]),
    "mirrored one way": (lambda g: g.square(g.material(g.texture(stripes(RED, BLUE), (MIRROR, REPEAT))), TEXCOORD_0=2 * SQUARE_UVS), [RED, BLUE, BLUE, RED]),
    "factor": (lambda g: g.square(g.material(g.texture(FOUR), (0.5, 1, 0, 1))), [(HALF, 0, 0), GREEN, BLACK, (HALF, 255, 0)]),
    "one vertex colour, no material": (lambda g: g.square(COLOR_0=[[0, 0.5, 1]] * 4), [(0, HALF, 255)] * 4),
    "vertex colours": (lambda g: g.square(g.material(), COLOR_0=FADE), [(level,) * 3 for level in FADED]),
    "all three": (lambda g: g.square(g.material(g.texture(FOUR), (1, 1, 0, 1)), COLOR_0=FADE), [(FADED[0], 0, 0), (0, FADED[1], 0), BLACK, (FADED[3], FADED[3], 0)]),
    "opaque ignores alpha": (lambda g: g.square(g.material(g.texture(with_alpha(0, 255)), (1, 1, 1, 0.2))), [RED] * 4),
    "blend": (lambda g: g.square(g.material(g.texture(with_alpha(100, 200)), (1, 1, 1, 0.5), alphaMode="BLEND")), [(*RED, 50)] * 2 + [(*RED, 100)] * 2),
    "mask": (lambda g: g.square(g.material(g.texture(with_alpha(100, 200)), alphaMode="MASK")), [(*RED, 0)] * 2 + [RED] * 2),
    "vertex alpha": (lambda g: g.square(g.material(alphaMode="BLEND"), COLOR_0=[[1, 0, 0, a] for a in (1, 1, 0, 0)]), [(*RED, 255 * (1 - x)) for x in ACROSS]),
    "glass": (lambda g: g.square(g.material(extensions={"KHR_materials_transmission": {"transmissionFactor": 1}})), [(*WHITE, 64)] * 4),
    "emissive": (lambda g: g.square(g.material(color=(0, 0, 0, 1), emissiveFactor=[1, 1, 0], emissiveTexture=g.texture(FOUR))), [RED, GREEN, BLACK, YELLOW]),
    "unlit": (lambda g: g.square(g.material(color=(0, 0.5, 0, 1), extensions={"KHR_materials_unlit": {}})), [(0, HALF, 0)] * 4),
    "unlit and painted": (lambda g: g.square(g.material(color=(1, 0, 0, 0.2), alphaMode="BLEND", extensions={"KHR_materials_unlit": {}}), COLOR_0=FADE), [(level, 0, 0, 51) for level in FADED]),
    "diffuse": (lambda g: g.square(g.material(extensions={SPECULAR: {"diffuseTexture": g.texture(FOUR), "specularFactor": [0.04] * 3}})), [RED, GREEN, BLUE, YELLOW]),
    "specular metal": (lambda g: g.square(g.material(extensions={SPECULAR: {"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.5, 0]}})), [(255, HALF, 0)] * 4),
    "WebP": (lambda g: g.square(g.material(g.texture(stripes(RED, BLUE, format="WEBP"), extension="EXT_texture_webp"))), [RED, RED, BLUE, BLUE]),
    "quantised": (lambda g: g.square(g.material(g.texture(FOUR, extensions=transform(scale=[0.005, 0.005]))), POSITION=g.array((SQUARE * 65535).astype("u2"), True), TEXCOORD_0=(SQUARE_UVS * 200).astype("u2")), [RED, GREEN, BLUE, YELLOW]),
}  # fmt: skip


@pytest.mark.parametrize("name", LOOKS)
def test_a_glb_has_the_colours_that_the_specification_gives_it(tmp_path, name):
    make, colors = LOOKS[name]
    (gltf := Gltf()).node(make(gltf))
    before = archive.all_blocks()
    visuals = read_glb(gltf.write(tmp_path / "a.glb")).visuals
    assert np.abs(np.array([seen(visuals, x) for x in ACROSS]) - [[*c, 255][:4] for c in colors]).max() < 3
    assert archive.all_blocks() == before


@pytest.mark.parametrize("painted", [False, True])
def test_roughness_metal_and_normal_maps_are_kept_and_averaged(tmp_path, painted):
    gltf, tilted = Gltf(), (200, 128, 232)
    maps = {"metallicRoughnessTexture": gltf.texture(stripes(GREEN, BLUE)), "metallicFactor": 1}
    normals = gltf.texture(stripes(tilted))
    material = gltf.material(pbr=maps | {"roughnessFactor": 0.4}, normalTexture=normals)
    gltf.node(gltf.square(material, **{"COLOR_0": FADE} if painted else {}))
    (visual,) = visuals = read_glb(gltf.write(tmp_path / "a.glb")).visuals
    found = [seen(visuals, x, kind=kind)[0] for kind in ("roughness", "metallic") for x in (0.2, 0.8)]
    assert found == pytest.approx([102, 0, 0, 255], abs=2)
    assert (visual.material.roughness, visual.material.metallic) == pytest.approx((0.2, 0.5), abs=0.03)
    # An atlas turns the tangents, but the normal leans just as far.
    assert seen(visuals, 0.2, kind="normal")[2] == pytest.approx(tilted[2], abs=3)


def hidden_nodes(g):
    g.node(g.square())
    g.node(g.square(), scale=[0, 0, 0], translation=[9, 0, 0])
    g.node(children=[g.node(g.square(), root=False, translation=[9, 0, 0])], matrix=[0] * 12 + [9, 0, 0, 1])
    g.node(g.square(), translation=[9, 0, 0], extensions={"KHR_node_visibility": {"visible": False}})
    g.require("KHR_node_visibility")
    g.node(g.square(), root=False, translation=[9, 0, 0])


def second_scene(g):
    g.node(g.square(), translation=[9, 0, 0])
    g.json["scene"] = g.add("scenes", nodes=[g.node(g.square(), root=False)])


def nested_under_a_camera(g):
    inner = g.node(g.square(), root=False, scale=[-1, 1, 0], translation=[1, 0, 0])
    camera = g.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    g.node(children=[inner], camera=camera, scale=[2, 1, 1], translation=[1, 0, 0])


def instanced(g):
    copies = {
        "TRANSLATION": g.array([[0, 0, 0], [2, 0, 0], [9, 0, 0]]),
        "SCALE": g.array([[1] * 3, [1] * 3, [0] * 3]),
    }
    g.node(g.square(), extensions={"EXT_mesh_gpu_instancing": {"attributes": copies}})
    g.require("EXT_mesh_gpu_instancing")


def morphed(g):
    g.node(g.square() | {"targets": [{"POSITION": g.array(SQUARE * [2, 0, 0])}]}, weights=[0.5])


def skinned(g):
    g.node(g.square(), root=False)  # So that the nodes are renumbered.
    skin = g.add(
        "skins", joints=[g.node(translation=[2, 0, 0])], inverseBindMatrices=g.array([np.eye(4).ravel()])
    )
    square = g.square(JOINTS_0=np.zeros((4, 4), "u1"), WEIGHTS_0=[[1, 0, 0, 0]] * 4)
    g.node(square, skin=skin, translation=[9, 0, 0])


def animated(g):
    target = {"node": g.node(g.square()), "path": "translation"}
    sampler = {"input": g.array([0, 1]), "output": g.array([[9, 0, 0]] * 2)}
    g.add("animations", samplers=[sampler], channels=[{"sampler": 0, "target": target}])


SPANS = {hidden_nodes: (0, 1), second_scene: (0, 1), nested_under_a_camera: (1, 3), instanced: (0, 3), morphed: (0, 2), skinned: (2, 3), animated: (0, 1)}  # fmt: skip


@pytest.mark.parametrize("make", SPANS)
def test_parts_and_props_hold_what_a_viewer_shows(scene, tmp_path, make):
    make(gltf := Gltf())
    path = gltf.write(tmp_path / "a.glb")
    assert read_glb(path).bounds[:, 0] == pytest.approx(SPANS[make], abs=1e-5)
    done(scene, [{"op": "import", "name": "Prop", "file": "a.glb", "height": 1}], folder=tmp_path)
    points = space.points_of(scene.objects["Prop"], bpy.context.evaluated_depsgraph_get())
    assert np.ptp(points[:, 0]) == pytest.approx(np.ptp(SPANS[make]), abs=1e-5)
    assert not bpy.data.cameras


def test_a_draco_glb_is_read(tmp_path):
    bpy.ops.mesh.primitive_cube_add(size=3)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"), export_draco_mesh_compression_enable=True)
    if b"KHR_draco_mesh_compression" not in (tmp_path / "a.glb").read_bytes():
        pytest.skip("this build of Blender has no Draco library")
    assert np.allclose(np.abs(read_glb(tmp_path / "a.glb").bounds), 1.5, atol=0.01)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda g: g.require("ACME_splats"), "needs the glTF extension ACME_splats"),
        (lambda g: g.node(g.square(g.material(g.texture(b"\xabKTX 20", extension="KHR_texture_basisu")))), "KTX2 textures: .* convert it with"),
        (lambda g: g.node(g.square(g.material(g.texture(b"no image")))), "a texture that cannot be read"),
        (lambda g: g.require("EXT_meshopt_compression"), "meshopt compression: convert it with"),
    ],
)  # fmt: skip
def test_what_cannot_be_shown_is_refused_with_a_remedy(tmp_path, spoil, said):
    (gltf := Gltf()).node(gltf.square())
    spoil(gltf)
    with pytest.raises(InputError, match=said), glb.imported(gltf.write(tmp_path / "a.glb")):
        pass


def modelled():
    """A unit square in the XZ plane, its material's tree, and the Principled BSDF."""
    bpy.ops.mesh.primitive_plane_add(size=1, location=(0.5, 0, 0.5), rotation=(np.pi / 2, 0, 0))
    bpy.context.object.data.materials.append(material := bpy.data.materials.new("Paint"))
    tree = rna.empty_tree(material)
    surface, output = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("BsdfPrincipled", "OutputMaterial"))
    tree.links.new(surface.outputs[0], output.inputs[0])
    return bpy.context.object, tree, surface


def test_a_selected_objects_procedural_mix_of_shaders_is_baked():
    one, tree, surface = modelled()
    surface.inputs["Base Color"].default_value = (1, 0, 0, 1)
    group = bpy.data.node_groups.new("Blue", "ShaderNodeTree")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    blue = group.nodes.new("ShaderNodeBsdfDiffuse")
    blue.inputs["Color"].default_value = (0, 0, 1, 1)
    group.links.new(blue.outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    inner, mix, ramp = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("Group", "MixShader", "TexGradient"))
    inner.node_tree = group
    for output, socket in zip(
        (ramp.outputs[1], surface.outputs[0], inner.outputs[0]), mix.inputs, strict=True
    ):
        tree.links.new(output, socket)
    tree.links.new(mix.outputs[0], tree.get_output_node("ALL").inputs[0])
    visuals = visuals_of([one])[one]
    wanted = [(red, 0, blue, 255) for red, blue in zip(FADED, FADED[::-1], strict=True)]
    assert np.abs(np.array([seen(visuals, x) for x in ACROSS]) - wanted).max() < 3
    assert len(group.nodes) == 2 and len(one.data.uv_layers) == 1


def test_an_emission_colour_above_one_keeps_its_hue():
    one, _, surface = modelled()
    surface.inputs["Base Color"].default_value = (0, 0, 0, 1)
    surface.inputs["Emission Color"].default_value = (4, 2, 0, 1)
    surface.inputs["Emission Strength"].default_value = 0.25
    assert seen(visuals_of([one])[one], 0.5) == pytest.approx([255, HALF, 0, 255], abs=1)


def test_a_selected_objects_missing_image_is_named():
    one, tree, surface = modelled()
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new("oak.png", 1, 1)
    node.image.source, node.image.filepath = "FILE", "//lost/oak.png"
    tree.links.new(node.outputs[0], surface.inputs["Base Color"])
    with pytest.raises(InputError, match=r'"oak\.png" of the material "Paint"'):
        visuals_of([one])


def test_selected_collection_instances_and_text_are_read_once_each():
    square = modelled()[0]
    bpy.data.collections.new("Tile").objects.link(square)
    bpy.ops.object.collection_instance_add(collection="Tile", location=(5, 0, 0))
    copy = bpy.context.object
    bpy.ops.object.text_add()
    text = bpy.context.object
    found = visuals_of([copy, text])
    assert sorted(found[copy][0].points[:, 0]) == [5, 5, 6, 6]
    assert len(found[text][0].triangles) == pytest.approx(len(text.to_mesh().loop_triangles), rel=0.1)
