"""`match --goal camera`, and how a solved camera enters a scene."""

import json

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import files, space
from design_loop.pipeline.match.camera import in_scene
from design_loop.pipeline.runtime.control import launch
from design_loop.pipeline.vision.calibration.parameters import pinhole
from design_loop.schemas.camera import CameraMarks
from PIL import ExifTags, Image
from support.photos import SIZE, photo_camera, street
from support.scenes import done, studio

CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, -1, 1.5], [-1, -1, 1.5], [1, 1, 1.5], [1, 1, 0]], float)
TRUE = photo_camera(-25, 130, 3, 30, (0, 0))


def shown(scene, points=CORNERS):
    """The pixels at which Blender's own camera shows points."""
    bpy.context.view_layer.update()
    camera = space.SceneCamera(scene, bpy.context.view_layer.depsgraph, SIZE)
    return np.array([camera.box(point[None])[:2] for point in points])


def pairs(scale=1):
    pixels = pinhole(TRUE).project(CORNERS)[:, :2] * scale
    return [{"point": p, "pixel": c} for p, c in zip(CORNERS.tolist(), pixels.tolist(), strict=True)]


def test_with_no_scene_it_makes_a_camera_with_the_photo_behind_it(project):
    exif, photo = Image.Exif(), project.root / "photo.jpg"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 58
    exif[ExifTags.Base.Artist] = "Somebody"
    street(photo_camera(0, 0, 5, 60), corner=None).save(photo, exif=exif, quality=95)
    result = project.cli("match", "--goal", "camera", "--target", photo, "--out", project.out)
    assert (result["code"], project.state.exit_reason) == (0, "camera_solved")
    assert not (project.run / ".incoming").exists() and "EXIF" in project.state.message
    scene = files.open_blend(project.out)
    camera = scene.camera
    assert (camera.data.lens, camera.location.z) == pytest.approx((60, 1.6), rel=0.02)
    assert np.degrees(np.arcsin(camera.matrix_world[2][0])) == pytest.approx(5, abs=0.1)
    (background,) = camera.data.background_images
    assert camera.data.show_background_images and tuple(background.image.size) == SIZE
    assert b"Somebody" not in background.image.packed_file.data


def test_pairs_set_the_users_camera_and_a_revert_takes_it_all_back(project):
    Image.new("RGB", (2 * SIZE[0], 2 * SIZE[1])).save(project.target)
    (marks := project.root / "marks.json").write_text(json.dumps({"pairs": pairs(2)}))
    scene = files.open_blend(project.scene)
    before, names = shown(scene), set(bpy.data.objects.keys())
    assert project.match("--goal", "camera", "--marks", marks)["code"] == 0
    scene = files.open_blend(project.out)
    assert shown(scene) == pytest.approx(pinhole(TRUE).project(CORNERS)[:, :2], abs=0.3)
    assert set(bpy.data.objects.keys()) == names
    assert (scene.render.resolution_x, scene.render.resolution_y) == (1920, 1440)
    assert launch.restore(scene, project.run, 0) == []
    assert shown(scene) == pytest.approx(before) and scene.render.resolution_y == 1080
    assert not scene.camera.data.background_images and not any(i.packed_file for i in bpy.data.images)


def test_too_few_lines_change_nothing(project):
    Image.new("RGB", SIZE).save(project.target)
    assert project.match("--goal", "camera")["code"] == 4
    assert project.state.exit_reason == "too_few_lines" and len(project.state.rounds) == 1


def test_bad_requests_are_refused(project):
    (marks := project.root / "marks.json").write_text(json.dumps({"size": [100, 300]}))
    mixed = pairs()
    mixed[0]["pixel"], mixed[3]["pixel"] = mixed[1]["pixel"], mixed[5]["pixel"]
    (wrong := project.root / "wrong.json").write_text(json.dumps({"size": SIZE, "pairs": mixed}))
    camera = files.open_blend(project.scene).camera.name
    for words, arguments in {
        "add --goal camera": ["--marks", marks],
        "another shape": ["--goal", "camera", "--marks", marks],
        "contradict": ["--goal", "camera", "--marks", wrong],
        "is locked": ["--goal", "camera", "--lock", camera],
        "scope must include": ["--goal", "camera", "--scope", "lights"],
    }.items():
        result = project.match(*arguments)
        assert result["code"] == 2 and words in json.dumps(result)


@pytest.mark.parametrize("rig", ["parent", "sensor", "animated"])
def test_any_camera_comes_to_show_the_pairs(tmp_path, rig):
    scene = studio()
    earlier = scene.camera
    if rig == "parent":
        earlier.parent, earlier.rotation_mode = bpy.data.objects["Ball"], "QUATERNION"
        earlier.parent.rotation_euler, earlier.parent.scale = (0.3, 0.2, 1), (2, 2, 2)
    elif rig == "sensor":
        earlier.data.type, earlier.data.sensor_fit, earlier.data.sensor_width = "ORTHO", "VERTICAL", 23.5
    else:
        earlier.keyframe_insert("location")
    Image.new("RGB", SIZE).save(tmp_path / "photo.png")
    camera = in_scene.camera_for(scene, CameraMarks.model_validate({"pairs": pairs()}), SIZE)
    done(scene, in_scene.commands_for(scene, camera, "photo.png"), tmp_path)
    assert shown(scene) == pytest.approx(pinhole(TRUE).project(CORNERS)[:, :2], abs=0.3)
    assert (scene.camera == earlier) == (rig != "animated")


@pytest.mark.parametrize("pitch", [-70, -15, 0])
def test_without_pairs_the_scenes_subject_stays_in_view(pitch):
    scene = studio()
    camera = in_scene.camera_with_photo(scene, CameraMarks(), photo_camera(pitch, 20, 0, 50))
    *pixel, depth = pinhole(camera).project(np.array(bpy.data.objects["Ball"].location))
    assert depth > 0 and camera.location[2] > 0 and (np.abs(np.divide(pixel, SIZE) - 0.5) < 0.5).all()
