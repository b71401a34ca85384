"""Faults that tools of this kind are known for, each with the tests that keep it out of ours."""

import re
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from asset.objects import built
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.checks.exported import check_export
from design_loop.pipeline.asset.export.package import export_asset
from design_loop.pipeline.asset.shapes.meshing import joined
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.asset.rig import build_rig
from design_loop.pipeline.blender.asset.selection import parts_from_objects
from design_loop.pipeline.blender.render import capture, viewport
from design_loop.pipeline.geometry.boxes import aabb
from design_loop.pipeline.runtime.workers.process import Worker
from design_loop.schemas import base, jobs
from design_loop.schemas.errors import CommandError
from design_loop.schemas.state import Target
from design_loop.schemas.transactions import Screenshot
from PIL import Image
from support.scenes import studio

COVERED = {
    "a long job outlives its caller": ["cancel_collects_a_paid_reply_first", "a_killed_run_loses_nothing_and_pays_once"],
    "half a message is read as a whole one": ["a_file_is_never_seen_half_written", "each_ending_of_a_call_has_its_state"],
    "a screenshot is black, shows the interface or ignores its size": ["an_all_black_viewport_is_an_error", "a_screenshot_has_a_receipt_and_leaves_the_settings", "in_a_window"],
    "processes disagree on the temporary folder": ["a_worker_talks_only_through_the_run_folder"],
    "a model's output is executed": ["an_invalid_transaction", "a_bad_command_gets_a_code_and_its_index", "an_odd_name_is_only_a_name"],
    "uploads by default": ["a_connection_needs_a_provider_and_online_access"],
    "nodes are looked up by their English names": ["nothing_is_found_by_a_name_that_a_translated_blender_would_change"],
    "a callback holds a scene that is gone": ["deleting_the_scene_or_opening_another_file_pauses_the_run", "a_commit_waits_for_object_mode_and_for_its_scene_and_stops_on_undo"],
    "a trivial job runs on and on": ["the_time_limit_ends_a_run", "the_cost_cap_waits_before_a_call_could_pass_it", "the_first_minutes"],
    "a generated mesh has another up axis": ["orientation_is_recovered_before_scaling"],
    "a drawer is taken for a door": ["a_new_joint_type_drops_the_old_joint_and_a_shape_is_merged", "joints_play_by_themselves_and_follow_their_sliders"],
    "a mirrored scale tilts a joint's axis": ["a_mirrored_model_exports_with_true_axes_and_no_scale"],
    "no colliders, no articulation root or the wrong scale": ["every_format_reopens_with_every_joint", "a_damaged_export_fails", "selected_objects_become_parts_in_metres"],
    "colliders miss the visuals or fill a cavity": ["colliders_leave_cavities_open", "a_hollow_mesh_stays_hollow"],
    "children of turned or stretched parents are misplaced": ["world_boxes_are_exact_at_rest_and_posed", "rotations_convert_as_blender_does"],
    "a critique's misspelt or repeated part is ignored, or a lock forgotten": ["a_correction_that_cannot_be_made_is_an_error", "the_critic_loop_locks_returns_to_the_best_and_heeds_a_rejection"],
    "an image's suffix lies": ["images_as_users_save_them"],
    "checks trip on tiny faces and on sparks": ["uvs_are_weighed_by_area_and_only_under_a_texture", "real_renders_tell_sparks_from_noise_and_darkness"],
}  # fmt: skip


def test_each_known_fault_still_has_its_tests():
    sources = (path.read_text(encoding="utf-8") for path in Path(__file__).parents[1].rglob("test_*.py"))
    present = set(re.findall(r"^def test_(\w+)", "".join(sources), re.MULTILINE))
    assert [name for names in COVERED.values() for name in names if name not in present] == []


def test_a_file_is_never_seen_half_written(tmp_path, monkeypatch):
    (path := tmp_path / "reply.json").write_text("old")
    seen = []
    monkeypatch.setattr(base.os, "fsync", lambda _: seen.append(path.read_text()))
    base.write_atomic(path, b"new", durable=True)
    assert (seen[0], path.read_text(), list(tmp_path.iterdir())) == ("old", "new", [path])


def test_an_all_black_viewport_is_an_error(tmp_path, monkeypatch):
    # There is no window here; tests/extension draws real frames.
    monkeypatch.setattr(viewport, "available", lambda scene: True)
    monkeypatch.setattr(viewport, "_drawn", lambda *_: (np.uint8([[[0, 0, 0, 255]] * 4] * 4), 0))
    with pytest.raises(CommandError, match="all black"):
        capture.screenshot(studio(), Screenshot(path="view.png", source="viewport"), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_worker_talks_only_through_the_run_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "run").mkdir()
    (shared := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(shared))
    Image.new("RGB", (16, 16)).save(folder / "photo.png")
    worker = Worker("render", folder, dict)
    try:
        for _ in worker.run(
            jobs.ImportImageJob(source=str(folder / "photo.png"), destination=str(folder / "target.png")),
            Target,
        ):
            time.sleep(0.01)
        assert (folder / "target.png").exists() and not list(shared.iterdir())
    finally:
        worker.stop()


def test_a_mirrored_model_exports_with_true_axes_and_no_scale(tmp_path):
    def corners(asset, name, opened):
        link = asset.links[name]
        return aabb(joined(link.visuals).moved(link.motion.at(link.motion.opened * opened)).points)

    files.empty_scene()
    build_rig(original := built("template/cabinet"))
    bpy.data.objects["body"].scale.x = -1
    bpy.context.view_layer.update()
    asset = build_asset(*parts_from_objects(bpy.data.objects))
    for name in ("left_door", "right_drawer"):
        for opened in (0, 1):
            mirrored = np.sort(corners(original, name, opened) * [-1, 1, 1], axis=0)
            assert corners(asset, name, opened) == pytest.approx(mirrored, abs=0.005)
    bpy.utils.expose_bundled_modules()
    export_asset(asset, tmp_path)
    assert [check for check in check_export(asset, tmp_path) if not check.passed] == []
    from pxr import Usd, UsdGeom, UsdPhysics

    stage = Usd.Stage.Open(str(tmp_path / "robot.usda"))
    bodies = [UsdGeom.Xformable(prim) for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.RigidBodyAPI)]
    turns = np.array([body.ComputeLocalToWorldTransform(0) for body in bodies])[:, :3, :3]
    assert (
        len(turns) > 2
        and np.allclose(np.linalg.det(turns), 1)
        and np.allclose(turns @ turns.transpose(0, 2, 1), np.eye(3))
    )
