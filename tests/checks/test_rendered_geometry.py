"""Checks measure the geometry that a render gets, whatever the viewport shows."""

from collections import Counter

import bpy
import pytest
from design_loop.pipeline.blender.audit.scenes import check_scene, items_of
from design_loop.schemas.spec import Spec
from support import production
from support.production import named, production_studio
from support.scenes import changes, fingerprint


def rendered_triangles(scene):
    """By object, as Blender hands them to a render engine."""
    counts = Counter()

    class Counting(bpy.types.RenderEngine):
        bl_idname = bl_label = "COUNTING"

        def render(self, depsgraph):
            for instance in depsgraph.object_instances:
                if instance.show_self and instance.object.type == "MESH":
                    owner = instance.parent if instance.is_instance else instance.object
                    counts[owner.name] += len(instance.object.data.loop_triangles)

    bpy.utils.register_class(Counting)
    scene.render.engine = "COUNTING"
    bpy.ops.render.render()
    scene.render.engine = "CYCLES"
    bpy.utils.unregister_class(Counting)
    return dict(counts)


@pytest.mark.parametrize(
    "setting",
    ["render_only_geometry", "scatters", "hidden_in_viewport", "two_layers", "unrendered_active_layer", "background_set"],
)  # fmt: skip
def test_checks_count_the_triangles_that_a_render_engine_gets(setting):
    getattr(production, setting)(scene := production_studio((8, 8)))
    before = fingerprint()
    items = [item for item in items_of(scene) if item.shown]
    counted = {item.name: sum(len(mesh.triangle_faces) for mesh, _ in item.shown) for item in items}
    assert changes(before) == {}
    assert counted == rendered_triangles(scene)


def test_a_spec_is_held_to_render_levels_and_render_only_modifiers():
    production.render_only_geometry(scene := production_studio())
    coarse = len(named("Ball").data.loop_triangles)
    assertions = [
        {"name": "light ball", "measure": "triangles", "of": "Ball", "max": 2 * coarse},
        {"name": "two hats", "measure": "width", "of": "Hat", "equals": 0.8},
    ]
    checks = [check for check in check_scene(scene, Spec(assertions=assertions)) if check.layer == 2]
    assert {check.check: check.passed for check in checks if " " in check.check} == {"light ball": False, "two hats": True}  # fmt: skip
