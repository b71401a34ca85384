"""Dense rounds in a window, interrupted at the moments between their ticks."""

import bpy
import pytest
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.commands import recipes
from design_loop.pipeline.blender.keys import HAZE
from design_loop.pipeline.blender.transactions import archive, execution, prepared, revisions
from design_loop.pipeline.blender.transactions.deferred import DENSE, DeferredWork
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.modeling.programs.changes import changes as between
from design_loop.pipeline.runtime import pacing
from design_loop.pipeline.runtime.storage import history
from design_loop.pipeline.runtime.tasks import completed
from design_loop.schemas.errors import LoopError
from design_loop.schemas.transactions import Transaction
from support.programs import Programs
from support.scenes import changes, fingerprint

ROW = f"""
clay = paint("#a05030")
with section("Row"):
    for i in range({DENSE}):
        box((0.5, 0.5, 0.5), material=clay, at=(i, 0, 0), name=f"Crate {{i}}")
"""


def widths():
    """Of the crates, with what else must be as it was."""
    bpy.context.view_layer.update()
    crates = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    assert len(crates) == DENSE and len(bpy.data.objects) == len(bpy.context.scene.objects)
    assert not any(data.use_fake_user for data in (*crates, *bpy.data.materials))
    assert all(obj.visible_get() and obj.active_material.name == "Clay" for obj in crates)
    return {round(obj.dimensions.x, 2) for obj in crates}


@pytest.fixture
def workspace(tmp_path):
    return Workspace("run", tmp_path)


@pytest.fixture
def work(workspace):
    """What is left to do, just after the tick in which a second build has replaced the first."""
    scene, held, work = files.empty_scene(), None, DeferredWork()
    revisions.watch()
    for number, text in ((1, ROW), (2, ROW.replace("(0.5,", "(0.7,").replace("#a0", "#b0"))):
        held, before = Programs(workspace.folder).run(text), held
        build = Transaction(request_id=f"{number}-build", commands=between(before, held).commands)
        assert not execution.apply(scene, build, workspace, deferred=work if before else None).error
        history.store(scene, build, workspace)
    assert work.archiving and len(work.objects) == DENSE and not (workspace.folder / "removed").exists()
    yield work
    revisions.unwatch()


def test_a_dense_round_goes_back_and_forward_in_steps(work, workspace):
    scene = bpy.context.scene
    list(pacing.complete(lambda: scene, work))
    assert widths() == {0.7} and not work.pending

    def check_out(reached, deferred):
        assert history.checkout(scene, reached, workspace, deferred) == []

    for wanted, width in ((["1-build"], 0.5), (["1-build", "2-build"], 0.7), (["1-build"], 0.5)):
        list(pacing.checkout(lambda: scene, lambda: completed(scene), wanted, workspace, check_out))
        assert widths() == {width}
    assert not revisions.edited_since(scene, 0)


def test_a_file_saved_before_the_archive_shows_the_round_and_can_go_back(work, workspace):
    files.save_copy(bpy.context.scene, workspace.folder / "between.blend")
    scene = files.open_blend(workspace.folder / "between.blend")
    assert all(obj.visible_get() for obj in scene.objects)
    assert history.checkout(scene, ["1-build"], workspace) == []
    assert widths() == {0.5}


def test_an_archive_that_cannot_be_written_loses_nothing(work, workspace, monkeypatch):
    def refuse(blocks, path):
        raise archive.unwritable(path)

    monkeypatch.setattr(archive, "store", refuse)
    with pytest.raises(LoopError):
        pacing.finish(work)
    assert all(obj.visible_get() for obj in bpy.context.scene.objects)
    assert history.checkout(bpy.context.scene, ["1-build"], workspace) == []
    assert widths() == {0.5}


def test_an_undo_step_of_the_moment_between_shows_the_round_and_can_go_back(work, workspace):
    bpy.ops.ed.undo_push()
    pacing.finish(work)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert all(obj.visible_get() for obj in bpy.context.scene.objects)
    assert history.checkout(bpy.context.scene, ["1-build"], workspace) == []
    assert widths() == {0.5}


def test_a_material_copied_from_a_like_one_is_as_if_built_afresh(tmp_path):
    text = 'haze("#ffffff", 9)\nwith section("A"):\n'
    text += "".join(f'    box((1, 1, 1), material=wood("{color}"))\n' for color in ("#a05030", "#906040"))
    build = Transaction(commands=Programs(tmp_path).run(text).materials)
    execution.apply(files.empty_scene(), build, Workspace("run", tmp_path))
    afresh, scene = fingerprint(), files.empty_scene()
    first, second = recipes(build.commands, tmp_path)
    first.prepare()
    second._replace(fill=lambda _: pytest.fail("It was not copied.")).prepare()
    execution.apply(scene, build, Workspace("run", tmp_path))
    assert changes(afresh) == {} and not prepared.unused()


@pytest.mark.parametrize("edited", [False, True])
def test_haze_that_is_changed_ahead_keeps_the_users_edits(workspace, edited):
    scene, run = files.empty_scene(), Programs(workspace.folder).run
    revisions.watch()
    clear, hazy = run(ROW), run(ROW + 'haze("#ffffff", 9)')
    execution.apply(scene, Transaction(commands=between(None, clear).commands), workspace)
    build = Transaction(commands=between(clear, hazy).commands)
    list(pacing.prepare(lambda: completed(scene), build, workspace.folder, DeferredWork()))
    if edited:
        bpy.data.materials["Clay"].node_tree.nodes["surface"].inputs["Metallic"].default_value = 1
    assert len(prepared.unused()) == 1 and not execution.apply(scene, build, workspace).error
    revisions.unwatch()
    nodes = bpy.data.objects["Row Crate 0"].active_material.node_tree.nodes
    assert nodes["surface"].inputs["Metallic"].default_value == edited == len(prepared.unused())
    assert any(HAZE in node for node in nodes) and widths() == {0.5}


def test_a_heavy_bevel_is_shared_among_objects(tmp_path):
    text = (
        'with section("A"):\n    for i in range(3):\n        box((1, 1, 1), noise=(0.01, 0.2), at=(i, 0, 0))'
    )
    assert len(Programs(tmp_path).sections(text)["A"].objects) > 2
    assert len(Programs(tmp_path).sections(text.replace("noise=(0.01, 0.2), ", ""))["A"].objects) == 2
