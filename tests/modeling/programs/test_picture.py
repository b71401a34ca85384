import numpy as np
import pytest
from design_loop.pipeline.modeling.programs import sandbox
from design_loop.pipeline.vision.calibration.parameters import pinhole
from design_loop.pipeline.vision.cameras import Pinhole
from support.photos import photo_camera
from support.programs import CAMERA


@pytest.mark.parametrize(
    "where", ["", "z=0.4", "y=1", "x=-2", "depth=3", "plane=((0, 1, 0), (1, -2, 1))", "on='Wall'"]
)
@pytest.mark.parametrize("frame", ["", "at=(1, 2, 0), turn=(5, 0, 10), scale=(2, 1, 0.5)"])
def test_what_is_placed_at_a_pixel_shows_there_in_any_frame(programs, where, frame):
    dot = programs.sections(
        f"{CAMERA}with section('Wall'): box((9, 1, 9), at=(0, 1, -4), turn=10)\n"
        f"with section('Dot'), frame({frame}): box((0.001,) * 3, at=pixel(200, 400, {where}))"
    )["Dot"]
    assert dot.pixel_box == [200, 400, 200, 400]


def test_planes_and_points_are_the_frame_s(programs):
    local, world, again = programs.printed(
        f"{CAMERA}with frame(at=(1, 0, 0.5), turn=30):\n"
        "    p = pixel(300, 400)\n    print(p)\n    print(to_world(p))\nprint(pixel(300, 400, z=0.5))"
    )
    assert local[2] == pytest.approx(0) and world == pytest.approx(again)


def test_a_pixel_on_a_thing_is_on_its_near_side_and_a_near_miss_takes_its_depth(programs):
    hit, miss = programs.printed("""
        camera((0, -5, 0.5))
        with section('A'): a = box((1, 1, 1))
        for p in pixels('400,300 400,100', on=a): print(p)
    """)
    assert hit == pytest.approx([0, -0.5, 0.5]) and miss[1] == pytest.approx(-0.5) and miss[2] > 1


def test_a_length_in_pixels(programs):
    rod = programs.sections("""
        camera((0, -5, 1), look_at=(0, 0, 1))
        with section('Rod'), frame(scale=3):
            p = pixel(400, 300, y=0)
            box((pixel_length(200, p), 1e-4, 1e-4), at=p)
    """)["Rod"]
    assert rod.pixel_box == [300, 300, 500, 300]


@pytest.mark.parametrize("size", ["(1, 1, 1)", "(50, 20, 30)", "(0.01, 0.01, 0.03)"])
def test_a_thing_fills_a_pixel_box_and_stays_on_the_ground(programs, size):
    text = f"{CAMERA}with section('A'): fit_pixels(box({size}, turn=20), (100, 250, 330, 480), stretch=True)"
    section = programs.sections(text)["A"]
    assert section.pixel_box == pytest.approx([100, 250, 330, 480], abs=2)
    assert section.bounds[0][2] == pytest.approx(0)


def test_a_thing_lies_between_two_points(programs):
    text = "with section('A'): place_between(box((1, 0.1, 0.2), at=(7, 7, 7)), (1, 1, 0), (1, 4, 0), stretch=True)"
    assert np.allclose(programs.sections(text)["A"].bounds, [[0.95, 1, 0], [1.05, 4, 0.2]])


def test_things_stack_and_drop(programs):
    sections = programs.sections("""
        with prototype('Nut'): box((0.1, 0.1, 0.1))
        with section('Table'):
            with frame(at=(2, 0, 0)) as table:
                box((1, 1, 0.2), at=box((0.2, 0.2, 0.5)).top)
        with section('Cup'): box((0.1, 0.1, 0.1), at=drop((2.2, 0), table))
        with section('Nuts'): copies('Nut', [(2, 0), (2.3, 0.3), (9, 9)], on='Table')
    """)
    assert [sections[name].bounds[0][2] for name in ("Cup", "Nuts")] == pytest.approx([0.7, 0.7])
    assert (sections["Nuts"].copies, sections["Nuts"].faces) == (2, 12)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("pixel(400, -500)", "beyond the horizon of the plane z=0"),
        ("pixel(1, 1, z=0, y=1)", "only one of"),
        ("pixels('1 2 3')", "an even count"),
        ("camera((0, 0, 1))", "once, before"),
    ],
)
def test_mistakes(programs, call, words):
    assert words in programs.error(CAMERA + call).reason


def test_a_camera_is_solved_from_marked_lines(programs):
    true, axes = photo_camera(-20, 30, 0, 24), 3 * np.eye(3)
    view = Pinhole(pinhole(true).view, (800, 600))
    ends = {
        name: view.project(np.array([[0, 0, 0], axis, [-2, -2, 1], np.add(axis, (-2, -2, 1))]))[:, :2]
        for name, axis in zip("xyz", axes, strict=True)
    }
    lines = {name: " ".join(map(str, pixels.ravel())) for name, pixels in ends.items()}
    u, v, _ = view.project(np.array([3.0, 1, 0]))
    (point,) = programs.printed(f"camera({tuple(true.location)}, lines={lines})\nprint(pixel({u}, {v}))")
    assert point == pytest.approx([3, 1, 0], abs=0.1)
    assert "too few" in str(programs.error("camera((0, 0, 1), lines={'x': '1 2 300 4'})"))


@pytest.mark.parametrize("where", ["", "z=0.4", "y=1", "x=-9", "depth=3"])
def test_many_pixels_need_no_calls_and_are_the_same_points(programs, where, monkeypatch):
    monkeypatch.setattr(sandbox, "MAX_CALLS", 60)
    loop = f"    for v in range(300, 400): p = pixel(200, v, {where})\n    print((p - pixels('200 399', {where})[0]).length())\n"
    frames = ("", "at=(1, 2, 0), turn=(5, 0, 10), scale=(2, 1, 0.5)")
    printed = programs.run(CAMERA + "".join(f"with frame({frame}):\n{loop}" for frame in frames)).printed
    assert [float(line) for line in printed.split()] == pytest.approx([0, 0], abs=1e-9)


def test_the_last_of_many_pixels_is_refused_beyond_the_horizon(programs):
    error = programs.error("camera((0, 0, 1))\nfor v in range(590, 0, -10): pixel(200, v)")
    assert "(200, 300) lies beyond the horizon" in str(error)
