"""Cameras solved from drawn pictures, against the cameras that they were drawn with."""

import io

import numpy as np
import pytest
from design_loop.pipeline.vision.calibration.exif import exif_lens
from design_loop.pipeline.vision.calibration.marks import solve_marks
from design_loop.pipeline.vision.calibration.photo import solve_photo
from design_loop.schemas.camera import CameraMarks
from PIL import ExifTags, Image, ImageDraw
from support.photos import photo_camera, street

TAGS = ExifTags.Base


def angles(camera):
    return camera.pitch, camera.yaw, camera.roll


@pytest.mark.parametrize("true", [photo_camera(-12, 25, 6, 24), photo_camera(20, -35, -15, 40)])
def test_the_lines_give_angles_and_lens(true):
    solved = solve_photo(street(true))
    assert angles(solved) == pytest.approx(angles(true), abs=0.2)
    assert solved.lens == pytest.approx(true.lens, rel=0.015)
    assert (solved.certainty, solved.shift) == ("sure", [0, 0])
    from_its_lines = solve_marks(CameraMarks(lines=solved.lines), tuple(solved.size))
    assert angles(from_its_lines) == pytest.approx(angles(solved), abs=0.2)


def test_walls_that_are_not_at_right_angles_do_not_bend_the_lens():
    true = photo_camera(18, 25, 0, 26)
    solved = solve_photo(street(true, corner=65))
    assert (solved.pitch, solved.lens) == pytest.approx((true.pitch, true.lens), rel=0.03)
    assert solved.roll == 0


@pytest.mark.parametrize(
    "true", [photo_camera(0, 30, 0, 24, (0, 0.2)), photo_camera(-20, 35, 0, 24, (0.15, 0.05))]
)
def test_a_straightened_or_cropped_photo_gets_a_shift(true):
    solved = solve_photo(street(true))
    assert solved.shift == pytest.approx(true.shift, abs=0.01)
    assert angles(solved) == pytest.approx(angles(true), abs=0.6)


def test_exif_settles_a_lens_that_the_lines_leave_open_but_not_one_that_they_contradict():
    frontal = street(photo_camera(0, 0, 0, 60), corner=None)
    assert solve_photo(frontal).certainty == "rough"
    assert solve_photo(frontal, 60).lens == pytest.approx(60, rel=0.02)
    assert solve_photo(street(photo_camera(-12, 25, 6, 40)), 24).lens == pytest.approx(40, rel=0.02)


def test_sticks_and_a_blank_picture_have_too_few_lines():
    sticks, random = Image.new("RGB", (640, 480), "white"), np.random.default_rng(0)
    for start in random.uniform(0, 640, (120, 2)):
        ImageDraw.Draw(sticks).line([*start, *start + random.normal(0, 40, 2)], "black", 5)
    for picture in (sticks, Image.new("RGB", (64, 16))):
        solved = solve_photo(picture)
        assert (solved.certainty, solved.pitch, solved.roll) == ("unknown", 0, 0)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({TAGS.FocalLengthIn35mmFilm: 26}, 27.04),
        ({TAGS.FocalLength: 18.0, TAGS.FocalPlaneXResolution: 6350.0, TAGS.ExifImageWidth: 6000}, 27),
        ({TAGS.FocalLength: 18.0, TAGS.FocalPlaneXResolution: 0.0}, None),
        ({TAGS.FocalLength: 4.2}, None),
    ],
)
def test_the_lens_in_exif_data(tags, expected):
    exif, file = Image.Exif(), io.BytesIO()
    exif.get_ifd(ExifTags.IFD.Exif).update(tags)
    Image.new("RGB", (40, 30)).save(file, "JPEG", exif=exif)
    assert exif_lens(Image.open(file)) == expected
