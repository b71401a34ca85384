"""Programs in a real scene: `apply`, rounds, and the user's things."""

from textwrap import dedent

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import files, programs, snapshot, space
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.modeling.programs import running
from design_loop.pipeline.modeling.programs.changes import changes
from design_loop.pipeline.modeling.programs.merging import merge
from design_loop.schemas.scope import Scope
from PIL import Image
from support import scenes
from support.programs import CAMERA, SIZE


@pytest.fixture
def scene():
    return scenes.studio()


@pytest.fixture
def apply(scene, tmp_path):
    def run(text, **scope):
        workspace = Workspace("apply", tmp_path, Scope(**scope), SIZE, keeps_history=False)
        return programs.apply(scene, dedent(text).lstrip("\n"), workspace).error

    return run


class Rounds:
    def __init__(self, scene, folder):
        self.scene, self.folder, self.text, self.compiled = scene, folder, "", None
        self.first = snapshot.take(scene, folder)

    def reply(self, text):
        self.text = merge(self.text, dedent(text))
        before, self.compiled = self.compiled, running.run(self.text, self.first, self.folder)
        commands = changes(before, self.compiled, snapshot.take(self.scene, None)).commands
        return scenes.done(self.scene, commands, self.folder).diff


def points(name):
    return space.points_of(bpy.data.objects[name], bpy.context.evaluated_depsgraph_get())


def bounds(name):
    return np.array([points(name).min(0), points(name).max(0)])


@pytest.mark.parametrize("unit", [1, 0.01])
@pytest.mark.parametrize("camera", ["own", "PERSP", "ORTHO"])
def test_blender_s_camera_sees_things_at_their_pixels(scene, apply, camera, unit):
    scene.unit_settings.scale_length = unit
    scene.camera.data.type, scene.camera.data.shift_x = camera.replace("own", "PERSP"), 0.1
    text = "with section('Dot'): box((1e-5,) * 3, at=pixel(250, 420), bevel=0)\nwith section('Rod'): box((1, 2, 3))"
    assert apply(CAMERA + text if camera == "own" else text) is None
    seen = space.SceneCamera(scene, bpy.context.evaluated_depsgraph_get(), SIZE).box(points("Dot"))
    assert seen == pytest.approx([250, 420, 250, 420], abs=0.5)
    assert np.ptp(bounds("Rod"), axis=0) * unit == pytest.approx([1, 2, 3], rel=1e-4)


def test_text_fills_its_rectangle(apply):
    assert apply("with section('Sign'): text('Bakery', 2, 0.5, 0.02, at=(1, 1, 1), turn=90)") is None
    assert np.allclose(bounds("Sign"), [[0.99, 0, 1], [1.01, 2, 1.5]], atol=1e-3)


def test_cuts_and_modifiers_stay_live_even_in_a_prototype(apply):
    assert not apply("""
        with section('Wall'):
            cut(box((2, 1, 1)), box((2, 2, 2), at=(1, 0, -0.5)))
            modify(sheet([(-1, 0, 3), (0, 0, 3), (0, 0.5, 3)]), 'solidify', thickness=0.5, offset=0)
        with prototype('Half'): cut(box((2, 1, 1)), box((2, 2, 2), at=(1, 0, -0.5)))
        with prototype('Pair'): copies('Half', [(0, 0, 0), (0, 0, 1)])
        with section('Halves'): copies('Half')
        with section('Pairs'): copies('Pair')
    """)
    assert [modifier.type for modifier in bpy.data.objects["Wall Box"].modifiers] == ["BOOLEAN", "BEVEL"]
    for name, height in (("Wall", 3.25), ("Halves", 1), ("Pairs", 2)):
        assert np.allclose(bounds(name), [[-1, -0.5, 0], [0, 0.5, height]], atol=1e-3), name


def test_the_user_s_names_are_never_taken(apply):
    assert (
        apply(
            "clay = paint('#0000ff')\nwith section('Box'): sphere(1, clay); box((1, 1, 1), material='Stone')"
        )
        is None
    )
    assert [child.active_material.name for child in bpy.data.objects["Box 2"].children] == ["Stone", "Clay 2"]
    assert bpy.data.objects["Box"].active_material.name == "Clay"


def test_a_program_sees_the_selection_and_builds_on_the_user_s_surfaces(apply):
    bpy.data.objects["Ball"].select_set(True)
    assert not apply("""
        (ball,) = find(selected=True)
        assert ball.name == 'Ball' and [thing.name for thing in find('b*')] == ['Box', 'Ball']
        with section('Cherry'): sphere(0.01, at=drop(ball.top + (0.25, 0), ball))
    """)
    assert bounds("Cherry")[0, 2] == pytest.approx(0.5 + np.sqrt(0.25 - 0.25**2), abs=0.03)


def test_a_graph_may_use_an_image_from_the_program_s_folder(apply, tmp_path):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "label.png")
    assert not apply("""
        label = command('material', name='Label', nodes=[{'id': 'i', 'type': 'ShaderNodeTexImage', 'image': 'label.png'}],
                        links=[{'source': 'i.Color', 'to': 'surface.Base Color'}])
        with section('Tin'): cylinder(1, 1, material=label)
    """)
    assert bpy.data.objects["Tin Cylinder"].active_material.name == "Label"
    assert [path.name for path in tmp_path.iterdir()] == ["label.png"]


@pytest.mark.parametrize(
    ("line", "scope", "code"),
    [
        ("move('Ball', by=(1, 0, 0))", {"locked": ["Ball"]}, "locked"),
        ("move('Box', by=(1, 0, 0))", {"locked": ["Hat"]}, "locked"),
        ("recolor('Ball', '#ff0000')", {"materials": False}, "out_of_scope"),
        ("hide('Ball')", {"objects": ["Box"]}, "out_of_scope"),
        ("modify('Ball', 'bevel')", {"locked": ["Ball"]}, "locked"),
        ("command('delete', object='Ball')", {"locked": ["Ball"]}, "locked"),
        ("camera((0, -9, 1))", {"camera": False}, "out_of_scope"),
        ("sun()", {"lights": False}, "out_of_scope"),
        ("with section('B'): order('A vase', (0, 0, 9, 9), 1)", {}, "bad_value"),
    ],
)
def test_scope_and_locks_hold_and_nothing_changes(apply, line, scope, code):
    before = scenes.fingerprint()
    error = apply(f"with section('A'): box((1, 1, 1))\n{line}", **scope)
    assert error.code == code and error.message.startswith("Line 2 ") and scenes.changes(before) == {}


def test_a_billion_leaves_are_refused_however_they_are_asked_for(apply):
    error = apply("""
        row = [(i, 0, 0) for i in range(1000)]
        with prototype('Leaf'): box((1, 1, 1))
        with prototype('Twig'): copies('Leaf', row)
        with prototype('Tree'): copies('Twig', row)
        with section('Wood'): copies('Tree', row)
    """)
    assert error.code == "too_large" and error.message.startswith("Line ")
    assert "Wood" not in bpy.data.objects


def test_a_round_keeps_what_was_done_to_unchanged_sections(scene, tmp_path):
    rounds = Rounds(scene, tmp_path)
    rounds.reply("""
        oak = wood()
        with prototype('Nut'): box((1, 1, 1))
        with section('Nuts'): copies('Nut', [(0, 0, 0), (2, 0, 0)])
        with section('Stool'): box((1, 1, 1), material=oak)
        with section('Gone'): box((1, 1, 1))
    """)
    bpy.data.objects["Nuts"].location.z += 10
    for obj in space.family(bpy.data.objects["Gone"]):
        bpy.data.objects.remove(obj)
    diff = rounds.reply("oak = wood('#201008')\nremove('Gone')\nwith prototype('Nut'): box((1, 1, 3))")
    assert sorted(diff.created) == ["Nut", "Nut Box", "Oak"]
    assert bounds("Nuts")[:, 2] == pytest.approx([10, 13])
    assert bpy.data.objects["Stool Box"].active_material == bpy.data.materials["Oak"]


def test_changes_to_the_user_s_things_do_not_add_up_and_are_taken_back(scene, tmp_path):
    rounds, hat = Rounds(scene, tmp_path), bounds("Hat")
    section = "with section('Tidy'):\n    move('Box', by=(1, 0, 0), turn=90)\n    move('Hat', by=(0, 1, 0), scale=2)\n"
    rounds.reply(section)
    rounds.reply(f"{section}    recolor('Box', '#00ff00'); hide('Ball'); modify('Floor', 'solidify')")
    objects = bpy.data.objects
    assert space.floor_centre(points("Hat")) == pytest.approx([0.3, 1, 1], abs=1e-4)
    assert objects["Ball"].hide_render and objects["Hat"].active_material.name.startswith("Paint")
    rounds.reply("remove('Tidy')")
    assert np.allclose(bounds("Hat"), hat, atol=1e-5) and objects["Hat"].parent.active_material.name == "Clay"
    assert not objects["Ball"].hide_render and not objects["Floor"].modifiers[0].show_render


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_command_takes_files_as_editors_save_them(project, encoding):
    program = project.root / "Möbel.PY"
    program.write_bytes("with section('Tür'):\r\n\tbox((1, 1, 1))\r\n".encode(encoding))
    assert project.cli("apply", project.scene, program, "--out", project.out)["code"] == 0
    assert "Tür" in files.open_blend(project.out).objects


@pytest.mark.parametrize("content", [b"sun()\r\nimport bpy\r\n", b"x = '\xe9'", b"\0\0"])
def test_a_program_that_fails_exits_with_2_and_writes_nothing(project, content):
    (program := project.root / "bad.py").write_bytes(content)
    before = set(project.root.rglob("*"))
    assert project.cli("apply", project.scene, program, "--out", project.out)["code"] == 2
    assert set(project.root.rglob("*")) == before
