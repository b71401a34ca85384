"""A run on the open scene, stepped as the sidebar's timer steps it, while the user keeps working."""

import time

import bpy  # isort: skip  # It provides bmesh.
import bmesh
import numpy as np
import pytest
from design_loop.pipeline import api
from design_loop.pipeline.blender import files, glb
from design_loop.pipeline.blender.render import viewport
from design_loop.pipeline.blender.transactions import prepared, revisions
from design_loop.pipeline.match import props
from design_loop.pipeline.match.start import start_match
from design_loop.pipeline.runtime import scene_runs
from design_loop.pipeline.runtime.context import RunOptions
from design_loop.pipeline.runtime.control import launch
from design_loop.pipeline.runtime.storage import folder
from design_loop.pipeline.runtime.tasks import completed
from design_loop.schemas.calls import Connection
from design_loop.schemas.commands import Import
from design_loop.schemas.state import Limits, MatchOptions
from support.glb import write_glb
from support.scenes import changes, fingerprint
from support.service import build, lift, program, verdict

CUBE = {"op": "primitive", "shape": "cube", "name": "New"}


@pytest.fixture
def start(project, service):
    def start(max_rounds=12, window=False, **options):
        present = RunOptions(Connection(provider="openai", base_url=service.url), yes=True)
        present.window = window
        job = MatchOptions(tier="pro", scope=options.pop("scope", {}))
        state = launch.new_state(present, Limits(max_rounds=max_rounds), "plain", match=job)
        driver = start_match(bpy.context.scene, project.root, "scene", project.target, state, present)
        driver.run.state.match = job.model_copy(update=options)
        return driver

    files.open_blend(project.scene)
    revisions.watch()
    yield start
    revisions.unwatch()


def until(driver, condition):
    while not condition():
        assert not driver.finished, driver.run.state.message
        driver.step()
        time.sleep(0.002)


def test_any_round_is_restored_after_a_restart(project, service, start):
    before = fingerprint()
    remake = build(
        {"op": "delete", "object": "New"}, CUBE | {"location": [0, 2, 0]}, {"op": "material", "name": "Clay"}
    )
    service.script += [verdict(2, "a"), build(CUBE), verdict(4, "b"), remake, verdict(9)]
    start().finish()
    files.save_copy(bpy.context.scene, project.out)
    scene = files.open_blend(project.out)
    for number, y in ((1, 0), (2, 2)):
        assert launch.restore(scene, project.run, number) == []
        assert (bpy.data.objects["New"].location.y, scene_runs.round_in_scene(scene, project.state)) == (
            y,
            number,
        )
    launch.restore(scene, project.run, 0)
    assert (changes(before), project.state.rounds[-1].number) == ({}, 2)
    assert "scene_edit" not in [act.kind for act in project.state.interventions]


@pytest.mark.parametrize(("edited", "builds", "height"), [("Box", 1, 1), ("Ball", 2, 2)])
def test_a_stale_build_is_reapplied_unless_the_user_touched_its_objects(
    service, start, edited, builds, height
):
    service.script += [verdict(2), *[lift(1), lift(2)][:builds], verdict(9)]
    driver = start()
    until(driver, lambda: driver.run.paid_calls_in_flight and len(driver.run.state.calls) == 2)
    bpy.data.objects[edited].scale.x = 1.5
    driver.finish()
    assert driver.run.state.exit_reason == "score"
    assert (len(service.prompts("builder")), bpy.data.objects["Ball"].location.z) == (builds, height)
    assert bpy.data.objects[edited].scale.x == 1.5
    assert [(act.kind, act.round) for act in driver.run.state.interventions] == [("scene_edit", 0)]
    assert ("scale=[1.5,1,1]" in service.prompts("builder")[-1]) == (builds == 2)


def test_the_users_edit_is_not_traded_for_a_better_round(service, start):
    service.script += [verdict(7), build(CUBE), verdict(3)]
    driver = start(max_rounds=1)
    until(driver, lambda: len(driver.run.state.rounds) == 2)
    bpy.data.objects["New"].location.x = 3
    driver.finish()
    assert "because you have edited it" in driver.run.state.message
    assert bpy.data.objects["New"].location.x == 3


def test_cancel_collects_a_paid_reply_first(project, service, start):
    service.script += [verdict(9)]
    driver = start()
    until(driver, lambda: driver.run.paid_calls_in_flight)
    driver.cancel()
    driver.finish()
    assert (project.state.status, project.state.calls[0].outcome.status) == ("cancelled", "accepted")
    launch.resume(bpy.context.scene, project.run, driver.run.options).finish()
    assert (project.state.exit_reason, len(service.requests)) == ("score", 1)


def test_a_crashed_render_worker_is_replaced(service, start):
    service.script += [verdict(9)]
    driver = start()
    until(driver, lambda: "rendering" in driver.run.stage)
    driver.run.renderer.start().kill()
    driver.finish()
    assert driver.run.state.exit_reason == "score"


@pytest.mark.parametrize(("score", "reason", "height"), [(9, "score", 1), (8, "slow", 0.5)])
def test_an_optimisation_is_kept_only_if_the_score_holds(service, start, monkeypatch, score, reason, height):
    # There is no window to time here; tests/extension times real frames.
    monkeypatch.setattr(viewport, "available", lambda scene: True)
    monkeypatch.setattr(
        viewport, "frame_seconds", lambda *_: 0.01 if bpy.data.objects["Ball"].location.z == 1 else 0.1
    )
    service.script += [verdict(9), lift(1), verdict(score)]
    driver = start(target_fps=60)
    driver.finish()
    assert "cheaper to draw" in service.prompts("builder")[0]
    assert (driver.run.state.exit_reason, bpy.data.objects["Ball"].location.z) == (reason, height)


def test_a_reply_from_before_a_cancel_does_not_overwrite_a_later_edit(project, service, start):
    service.script += [verdict(2), lift(1), build(CUBE), verdict(9)]
    driver = start()
    until(driver, lambda: driver.run.paid_calls_in_flight and len(driver.run.state.calls) == 2)
    driver.cancel()
    driver.finish()
    bpy.data.objects["Ball"].location.z = 3
    launch.resume(bpy.context.scene, project.run, driver.run.options).finish()
    assert (project.state.exit_reason, bpy.data.objects["Ball"].location.z) == ("score", 3)


def test_the_run_is_found_after_an_unsaved_quit_and_from_a_file_saved_elsewhere(project, service, start):
    service.script += [verdict(9)]
    start().finish()
    files.save_copy(bpy.context.scene, elsewhere := project.root / "v2/other.blend")
    assert scene_runs.folder_of(files.open_blend(elsewhere), [elsewhere.parent]) == project.run
    assert scene_runs.folder_of(files.open_blend(project.scene), [project.root]) == project.run


def building(driver):
    until(
        driver,
        lambda: driver.run.paid_calls_in_flight and driver.run.state.calls[-1].step.endswith("builder"),
    )


def test_renaming_and_deleting_mid_run(project, service, start):
    def raising(name):
        return build({"op": "set", "name": name, "property": "location", "value": [0, 0, 3]})

    service.script += [verdict(2), raising("Ball"), raising("Lamp"), raising("Orb"), verdict(9)]
    driver = start(scope={"locked": ["Key"]})
    building(driver)
    objects = bpy.data.objects
    objects["Ball"].name, objects["Key"].name = "Orb", "Lamp"
    objects.remove(objects["Hat"])
    driver.finish()
    again, refused = service.prompts("builder")[-2:]
    assert 'object "Orb"' in again and 'object "Hat"' not in again and '"Lamp" is locked' in refused
    assert (project.state.exit_reason, objects["Orb"].location.z, objects["Lamp"].location.z) == (
        "score",
        3,
        4,
    )
    objects["Orb"].name = "Globe"
    assert launch.restore(bpy.context.scene, project.run, 0) == []
    assert objects["Globe"].location.z == 0.5


def test_a_commit_waits_for_object_mode_and_for_its_scene_and_stops_on_undo(service, start):
    service.script += [verdict(2, "a"), build(CUBE), verdict(4, "b"), lift(1)]
    scene, box = bpy.context.scene, bpy.data.objects["Box"]
    bpy.ops.ed.undo_push()
    driver = start(window=True)
    building(driver)
    bpy.context.view_layer.objects.active = box
    bpy.ops.object.mode_set(mode="EDIT")
    bmesh.from_edit_mesh(box.data).verts.new((0, 0, 9))
    until(driver, lambda: driver.run.stage == "Waiting for Object Mode")
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.window.scene = bpy.data.scenes.new("Other")
    until(driver, lambda: driver.run.stage == 'Waiting for the scene "Scene"')
    assert "New" not in bpy.data.objects
    bpy.context.window.scene = scene
    bpy.ops.ed.undo_push()
    until(driver, lambda: driver.run.stage == "Round 1: judging")
    assert "New" in scene.objects and not bpy.data.scenes["Other"].objects
    bpy.ops.ed.undo()
    driver.finish()
    assert (driver.run.state.exit_reason, "New" in bpy.data.objects) == ("undone", False)
    assert len(bpy.data.meshes["Box"].vertices) == 9


@pytest.mark.parametrize("leave", [lambda: bpy.data.scenes.remove(bpy.context.scene), files.empty_scene])
def test_deleting_the_scene_or_opening_another_file_pauses_the_run(project, service, start, leave):
    service.script += [verdict(2), build(CUBE)]
    bpy.data.scenes.new("Other")
    driver = start()
    building(driver)
    leave()
    driver.finish()
    assert (project.state.status, project.state.exit_reason) == ("cancelled", "scene_gone")
    assert "New" not in bpy.data.objects


def test_a_prop_is_converted_by_the_worker_and_only_appended_here(service, start, monkeypatch):
    service.script += [verdict(2), build(CUBE), verdict(9)]
    driver = start()
    write_glb(driver.run.folder / "prop.glb")
    prop = Import(name="Prop", file="prop.glb")
    monkeypatch.setattr(props, "with_meshes", lambda run, build: completed([prop]))
    monkeypatch.setattr(glb, "imported", None)
    driver.finish()
    assert len(bpy.data.objects["Prop"].children[0].data.polygons) == 1


def test_a_program_does_not_replace_a_section_whose_piece_the_user_has_just_edited(service, start):
    def crate(height):
        return program(f"with section('Crate'):\n    box((1, 1, {height}), at=(0, -1.5, 0))")

    service.script += [verdict(2, "a"), crate(0.2), verdict(4, "b"), crate(0.3), lift(1), verdict(9)]
    driver = start()
    until(driver, lambda: driver.run.paid_calls_in_flight and len(driver.run.state.calls) == 4)
    bpy.data.objects["Crate"].children[0].scale.x = 1.5
    driver.finish()
    assert (driver.run.state.exit_reason, len(service.prompts("builder"))) == ("score", 3)
    assert bpy.data.objects["Crate"].children[0].scale.x == 1.5


CRATES = """
for i in range(3):
    with section(f"Crate {i}"):
        box((0.5, 0.5, 0.2 + i / 10), bevel=0.02, at=(i - 1, 2, 0))
"""


def crate_bevels():
    return [modifier.show_viewport for obj in bpy.data.objects for modifier in obj.modifiers]


def test_in_a_window_a_program_is_prepared_ahead_and_lands_whole_in_one_undo_step(service, start):
    service.script += [verdict(2, "a"), program(CRATES), verdict(4, "b"), lift(1)]
    bpy.ops.ed.undo_push()
    before, driver = fingerprint(), start(window=True)
    until(driver, prepared.unused)
    assert len(bpy.context.scene.objects) == 6
    until(driver, crate_bevels)
    assert crate_bevels() == [False] * 3 and not prepared.unused()
    until(driver, lambda: driver.run.stage == "Round 1: judging")
    assert crate_bevels() == [True] * 3 and not driver.run.state.interventions
    driver.abort()
    bpy.ops.ed.undo()
    assert changes(before) == {}


@pytest.mark.parametrize(("moment", "bevels"), [(prepared.unused, []), (crate_bevels, [True] * 3)])
def test_a_run_that_stops_amid_a_paced_commit_leaves_nothing_half_done(service, start, moment, bevels):
    service.script += [verdict(2, "a"), program(CRATES)]
    driver = start(window=True)
    until(driver, moment)
    driver.abort()
    assert crate_bevels() == bevels and not prepared.unused()


def test_in_a_window_going_back_to_the_best_round_leaves_nothing_half_done(service, start):
    wider = program(CRATES.replace("0.5, 0.5", "0.6, 0.6"))
    service.script += [verdict(2, "a"), program(CRATES), verdict(6, "b"), wider, verdict(3, "c")]
    driver = start(max_rounds=2, window=True)
    driver.finish()
    assert driver.run.state.result == 1 and not driver.run.state.interventions
    assert crate_bevels() == [True] * 3 and len(bpy.data.objects) == len(bpy.context.scene.objects)
    assert np.ptp([v.co.x for v in bpy.data.objects["Crate 0 Box"].data.vertices]) == pytest.approx(0.5)
    for number, width in ((2, 0.6), (1, 0.5)):
        request = api.RestoreRequest(run=driver.run.folder, round=number)
        assert len(list(api.start_restore(request, bpy.context.scene))) > 1
        assert bpy.data.objects["Crate 0 Box"].dimensions.x == pytest.approx(width)
        assert crate_bevels() == [True] * 3 and len(bpy.data.objects) == len(bpy.context.scene.objects)
    state = folder.read_state(driver.run.folder)
    assert state.result == 1 and [act.kind for act in state.interventions] == ["revert"]
