"""Surfaces and their layers apply in Blender, and keep the colours asked for."""

from inspect import signature
from typing import Literal, get_args, get_origin

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import files, programs
from design_loop.pipeline.blender.transactions import properties
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.modeling.library import surfaces
from design_loop.pipeline.modeling.library.layers import bump, layer, shader, wear
from design_loop.pipeline.modeling.library.surfaces import glass, paint, stone, wood
from design_loop.pipeline.modeling.model import TINT
from design_loop.pipeline.modeling.registry import entries
from design_loop.pipeline.modeling.shader_graph import linear
from design_loop.schemas.commands import Light, Primitive, Set
from design_loop.schemas.errors import CommandError
from design_loop.schemas.scope import Scope
from support.scenes import done
from support.swatches import rendered, stage, swatch_row, unlit

COLOR = "#a07850"


def variants(function, *args, **keywords):
    """The material for each option of the function's `kind` or `pattern`, by name."""
    for name, parameter in signature(function).parameters.items():
        if name in ("kind", "pattern") and get_origin(parameter.annotation) is Literal:
            return {
                f"{function.__name__} {option}": function(*args, **keywords, **{name: option})
                for option in get_args(parameter.annotation)
            }
    return {function.__name__: function(*args, **keywords)}


def test_every_surface_has_the_mean_colour_asked_for(tmp_path):
    functions = [e.function for e in entries().values() if e.function.__module__ == surfaces.__name__]
    materials = {name: m for function in functions for name, m in variants(function, COLOR).items()}
    materials |= {"old wood": wood(COLOR, age=1), "old plaster": surfaces.plaster(COLOR, 1)}
    # Velvet is darker face on, and leather paler on top, than over a whole cushion.
    del materials["fabric velvet"], materials["leather"]
    materials["new leather"] = surfaces.leather(COLOR, wear=0)
    means = unlit(stage(swatch_row(list(materials.values()), 20), tmp_path)).mean((1, 2))
    errors = dict(zip(materials, np.abs(means / linear(COLOR) - 1).max(1), strict=True))
    assert len(errors) > 25
    assert {name: error for name, error in errors.items() if error > 0.05} == {}


@pytest.mark.parametrize("coverage", [0.1, 0.3])
def test_a_layer_covers_about_the_share_asked_for(tmp_path, coverage):
    patterns = ("patches", "speckles", "stripes", "gradient", "veins")
    materials = [layer(paint("#000000"), "#ffffff", p, 0.0331, coverage) for p in patterns]
    shares = unlit(stage(swatch_row(materials, 5), tmp_path), 64).mean((1, 2, 3))
    assert shares == pytest.approx(coverage, rel=0.25)


def test_every_change_applies_and_leaves_its_original_alone(tmp_path):
    base = surfaces.metal(COLOR)
    before = base.model_dump()
    changed = [
        *variants(layer, base, "#203040").values(),
        *variants(bump, base).values(),
        wear(bump(layer(layer(glass(thin=False), "#ffffff"), "#102030", "veins")), "#ffffff"),
    ]
    stage(swatch_row(changed, 1), tmp_path)
    assert base.model_dump() == before
    assert len({material.model_dump_json() for material in changed}) == len(changed)
    for link in (link for material in bpy.data.materials for link in material.node_tree.links):
        assert link.is_valid
        assert link.from_node.location.x < link.to_node.location.x


def test_set_and_the_fit_reach_the_mean_colour_and_roughness(tmp_path):
    scene = stage(swatch_row([wood(COLOR)], 1), tmp_path)
    before = unlit(scene)
    halve = Set(kind="material", name="Swatch 0", property="base_color", value=0.5, mode="multiply")
    done(scene, [halve], tmp_path)
    assert unlit(scene) == pytest.approx(before / 2, rel=0.01)
    scene = stage(swatch_row([wood(COLOR, 0.3)], 1), tmp_path)
    refs = {ref.property.property: ref for ref in properties.editable(scene, Scope(), "run")}
    assert refs["base_color"].color
    assert (refs["roughness"].get(), refs["roughness"].high) == (pytest.approx(0.3), 1)
    assert not [name for name in refs if name.startswith(("node.base_color", "node.roughness", "node._"))]


def test_the_tints_of_vertices_and_of_instances_multiply(tmp_path):
    scene = stage(swatch_row([paint("#ffffff")], 5), tmp_path)
    swatch = scene.objects["Swatch 0"]
    swatch.data.attributes.new(TINT, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", [-0.5, 0, -0.5] * 4)
    swatch[TINT] = [0.0, -0.75, -0.5]  # Where there is no instancer, Blender looks here.
    assert unlit(scene).mean((0, 1, 2)) == pytest.approx([0.5, 0.25, 0.25], rel=0.02)


def test_a_texture_moves_with_its_object_and_ignores_its_scale(tmp_path):
    scene = stage(swatch_row([stone(COLOR)], 1), tmp_path)
    before = unlit(scene)
    for obj in scene.objects:
        obj.location.x += 3
        obj.rotation_euler.z += 1
    scene.objects["Swatch 0"].scale = (2, 5, 1)
    assert before.std((1, 2)).min() > 0.005
    assert unlit(scene) == pytest.approx(before, abs=0.01)


def test_grain_follows_the_uvs_where_there_are_any(tmp_path):
    scene = stage(swatch_row([wood(COLOR, grain="y")] * 2, 0.3), tmp_path)
    mesh = scene.objects["Swatch 1"].data
    for loop, uv in zip(mesh.loops, mesh.uv_layers.new().data, strict=True):
        uv.uv = mesh.vertices[loop.vertex_index].co.xy
    plain, mapped = ([np.abs(np.diff(image, axis=a)).mean() for a in (0, 1)] for image in unlit(scene, 64))
    assert plain[1] > 2 * plain[0]
    assert mapped[0] > 2 * mapped[1]


@pytest.mark.parametrize("thin", [True, False])
def test_glass_lets_a_lamp_through_without_caustics(tmp_path, thin):
    commands = [
        *swatch_row([paint("#ffffff")], 1),
        glass(thin=thin),
        Primitive(name="Pane", shape="cube", size=[9, 9, 0.01], location=[0, 0, 2], material="Glass"),
        Light(name="Sun", type="SUN", energy=np.pi, rotation=[30, 0, 0]),
    ]
    scene = stage(commands, tmp_path)
    scene.cycles.caustics_refractive = scene.cycles.caustics_reflective = False
    assert rendered(scene, 8, 8, 8).min() > 0.6


def test_a_raw_graph_renders_and_takes_layers(tmp_path):
    nodes = {
        "n": {"type": "TexNoise", "Vector": "position", "Scale": 9},
        "r": {"type": "ValToRGB", "Fac": "n.Fac", "ramp": [(0.49, "#ff0000"), (0.51, "#00ff00")]},
        "surface": {"Base Color": "r.Color", "Emission Color": "#102030"},
    }
    striped = layer(shader(nodes), "#0000ff", "stripes", coverage=0.5)
    mean = unlit(stage(swatch_row([striped], 3.3), tmp_path), 64).mean((0, 1, 2))
    assert mean == pytest.approx([0.25, 0.25, 0.5], abs=0.05)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: shader({"n": {"Scale": 2}}), 'needs a "type"'),
        (lambda: shader({"surface": {"Roughness": "gone.Fac"}}), "names no node"),
        (lambda: shader({"n": {"type": "TexNoise", "Vector": [1] * 9}}), "not valid"),
        (lambda: layer(paint(), COLOR, direction=(0, 0, 0)), "has no length"),
    ],
)
def test_a_wrong_graph_gets_a_sentence(call, words):
    with pytest.raises(CommandError, match=words):
        call()


def test_too_many_layers_get_a_sentence():
    material = stone()
    with pytest.raises(CommandError, match="use fewer layers"):
        for _ in range(50):
            material = layer(material, COLOR, "veins")


def test_every_example_of_a_surface_or_a_light_applies(tmp_path):
    lines = ['haze("#a0b0c0", 90, flare=("#ffd0a0", 0, 5, 30))']
    for name, entry in entries().items():
        if entry.kind == "surface":
            lines.append(f'with section("{name}"):\n    box((1, 1, 1), material={entry.example})')
        elif entry.kind == "environment":
            lines.append(entry.example)
    scene = files.empty_scene()
    reply = programs.apply(scene, "\n".join(lines), Workspace("run", tmp_path, keeps_history=False))
    assert reply.error is None, reply.error
    assert len(bpy.data.materials) == sum(entry.kind == "surface" for entry in entries().values())
    assert len(bpy.data.lights) == 3


def test_shares_at_their_limits_apply(tmp_path):
    materials = []
    for share in (0, 1):
        materials += [wood(COLOR, share, figure=share, age=share), glass(COLOR, share, reflection=share)]
        materials += [surfaces.water(waves=share), surfaces.leather(wear=share), wear(paint(), amount=share)]
        materials += [paint(COLOR, share), layer(surfaces.metal(), COLOR, opacity=share)]
        materials += variants(layer, paint(), COLOR, coverage=share, size=1e5 if share else 1e-5).values()
    assert np.isfinite(unlit(stage(swatch_row(materials, 1), tmp_path), 4)).all()
