"""Cameras solved from marks, against the cameras that the marks were made with."""

import numpy as np
import pytest
from design_loop.pipeline.geometry.transforms import rotation
from design_loop.pipeline.vision.calibration import parameters
from design_loop.pipeline.vision.calibration.marks import solve_marks
from design_loop.schemas.camera import CameraErrors, CameraMarks, KnownLength, MarkedLine, PointPair
from design_loop.schemas.errors import InputError

SIZE = (1000, 750)
CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, -1, 1.5], [-1, -1, 1.5], [1, 1, 1.5], [1, 1, 0]], float)


def camera(pitch=-15, yaw=35, roll=4, lens=28, shift=(0, 0), distance=5):
    state = np.array([*np.radians([pitch, yaw, roll]), np.log(lens / 36), *shift])
    location = parameters.rotations(state)[:, 2] * distance + (0, 0, 1)
    return parameters.solved_camera(state, location, SIZE, CameraErrors(pitch=0, roll=0, lens=0))


def pixels(seen_by, points):
    return parameters.pinhole(seen_by).project(np.array(points, float))[:, :2]


def lines(seen_by, axes):
    marked = []
    for axis in axes:
        for start in ([-1, -1, -1], [1, -0.5, 1.8], [-1.5, 1, 2]):
            ends = pixels(seen_by, [start, start + 1.5 * np.eye(3)["xyz".index(axis)]]).tolist()
            marked.append(MarkedLine(axis=axis, start=ends[0], end=ends[1]))
    return marked


def angles(solved):
    return solved.pitch, solved.yaw, solved.roll, solved.lens


def test_the_angles_are_those_of_a_programs_camera():
    expected = rotation((90 - 15, 0, 35)) @ rotation((0, 0, 4))
    assert np.allclose(parameters.rotations(parameters.state_of(camera())), expected)


@pytest.mark.parametrize("axes", ["xy", "xz", "xyz"])
def test_lines_along_two_axes_give_the_camera(axes):
    solved = solve_marks(CameraMarks(lines=lines(camera(), axes)), SIZE)
    assert angles(solved) == pytest.approx(angles(camera()), abs=0.1)
    assert (solved.certainty, solved.shift, solved.location[2]) == ("sure", [0, 0], 1.6)


def test_a_straightened_photo_gets_a_shift_and_a_level_horizon():
    true = camera(pitch=0, roll=0, shift=(0, 0.15))
    solved = solve_marks(CameraMarks(lines=lines(true, "xyz")), SIZE)
    assert solved.shift == pytest.approx(true.shift, abs=0.005)
    assert solved.roll == 0


@pytest.mark.parametrize("upright", [False, True])
def test_a_known_length_and_an_origin_place_the_camera(upright):
    origin, start, end = pixels(
        camera(), [[0, 0, 0], [1, 0, 0], [1, 0, 2] if upright else [1, 2, 0]]
    ).tolist()
    length = KnownLength(start=start, end=end, metres=2, upright=upright)
    solved = solve_marks(CameraMarks(lines=lines(camera(), "xyz"), length=length, origin=origin), SIZE)
    assert solved.location == pytest.approx(camera().location, abs=0.02)


def test_a_length_in_the_sky_is_refused():
    length = KnownLength(start=[100, 0], end=[300, 0], metres=1)
    with pytest.raises(InputError, match="below the horizon"):
        solve_marks(CameraMarks(lines=lines(camera(), "xyz"), length=length), SIZE)


def test_six_rough_pairs_line_a_blockout_up_from_any_side():
    random = np.random.default_rng(1)
    for yaw in range(-180, 180, 30):
        true = camera(pitch=random.uniform(-60, 10), yaw=yaw, lens=random.uniform(20, 50))
        clicks = pixels(true, CORNERS) + random.normal(0, 1.4, (6, 2))
        pairs = [PointPair(point=p, pixel=c) for p, c in zip(CORNERS.tolist(), clicks.tolist(), strict=True)]
        solved = solve_marks(CameraMarks(pairs=pairs), SIZE)
        assert np.linalg.norm(pixels(solved, CORNERS) - pixels(true, CORNERS), axis=1).max() < 4


def test_too_few_marks_and_contradictory_ones_are_called_so():
    dot = MarkedLine(axis="x", start=[5, 5], end=[5, 5])
    one_pair = CameraMarks(pairs=[PointPair(point=[0, 0, 0], pixel=[300, 500])])
    for marks in (CameraMarks(), CameraMarks(lines=[dot, lines(camera(), "x")[0]]), one_pair):
        solved = solve_marks(marks, SIZE)
        assert solved.certainty == "unknown"
        assert "too few" in solved.explanation
    mislabelled = lines(camera(), "xyz")
    mislabelled[0].axis = "z"
    assert "contradict" in solve_marks(CameraMarks(lines=mislabelled), SIZE).explanation
