"""Whole runs with textures from the target."""

import bpy
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.keys import TARGET_TEXTURE
from design_loop.pipeline.runtime.control import launch
from PIL import Image
from support.photographed import photograph, plain_room
from support.service import program, verdict

ROOM = """camera((0, -5, 2.5), look_at=(0, 0, 0.4))
ambient('#ffffff', 0.9)
with section('Floor'):
    box((7, 5, 0.1), material=paint('#aaa596', 0.9), at=(0, 0, -0.1))
with section('Wall'):
    untextured(box((7, 0.1, 3), at=(0, 2, 0)))
    picture(box((1.4, 0.05, 1), at=(-0.8, 1.925, 0.4), name='Poster'))
"""


def holding_pixels():
    slots = ((obj, slot.material) for obj in bpy.data.objects for slot in obj.material_slots)
    return {obj.name: material.name for obj, material in slots if TARGET_TEXTURE in material}


def test_each_built_round_is_textured_afresh_and_can_be_restored(project, service, online):
    """The builder says that the note departs from the target, so only its picture gets the pixels."""
    photograph(project.root).resize((160, 120)).save(project.target)
    longer = program(edits={"(7, 5, 0.1)": "(8, 5, 0.1)"})
    service.script += [program(ROOM), verdict(6), longer, verdict(9)]
    words = "--tier", "pro", "--yes", "--note", "Keep my light."
    assert (
        project.cli("match", "--target", project.target, "--out", project.out, *words, *online)["code"] == 0
    )
    state = project.state
    assert [name.split("-")[0] for name in state.chain(2) if "textures" in name] == ["2"]
    assert "picture(thing" in service.prompts("builder")[0] and " Target" not in service.prompts("builder")[1]
    scene = files.open_blend(project.out)
    for number in (2, 1):
        launch.restore(scene, project.run, number)
        assert holding_pixels() == {
            surface.object: surface.material for surface in state.rounds[number].textures
        }
        assert set(holding_pixels()) == {"Wall Poster"}
        assert len(bpy.data.images) == 1
    assert "Wall Poster Target" in (project.run / "report.html").read_text("utf-8")


def test_with_no_model_the_users_objects_get_them_once_unless_the_target_differs(project):
    different = project.target.rename(project.root / "different.png")
    photograph(project.root).resize((160, 120)).save(project.target)
    files.save_copy(plain_room(), project.scene)
    ending = project.match("--textures", "all", "--scope", "materials", "--lock", "Wall")
    assert ending["code"] == 0 and "3 materials hold the target's pixels" in ending["message"]
    files.open_blend(project.out)
    assert set(holding_pixels()) == {"Floor", "Poster", "Ball"}
    assert [round_.mode for round_ in project.state.rounds].count("textures") == 1

    Image.open(different).transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(project.target)
    assert project.match("--textures", "all", "--scope", "materials")["exit_reason"] == "target_differs"
    assert not list(project.run.glob("textures"))
