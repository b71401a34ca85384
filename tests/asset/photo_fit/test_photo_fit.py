"""The fit recovers known parts, cameras and colours, and leaves alone what it should."""

import json
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from asset.gadgets import GADGETS
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.parts.boxes import box_corners
from design_loop.pipeline.asset.parts.edits import pose_at_rest
from design_loop.pipeline.asset.parts.extents import rest_bounds
from design_loop.pipeline.asset.parts.kinematics import with_joints
from design_loop.pipeline.asset.photo_fit import camera, solve
from design_loop.pipeline.asset.photo_fit.id_buffer import IdBuffer
from design_loop.pipeline.asset.photo_fit.solve import fit_photo
from design_loop.pipeline.geometry.boxes import aabb, extent
from design_loop.schemas.parts import Landmark, Parts, Shape
from guesses import resized, stretched
from PIL import Image
from snapshots import COLORS, VIEW, corner_pixels, cupboard, labelled, pixels_of, snapshot

TRUTH = cupboard()
GUESS = stretched(cupboard(40, 51), [1.12, 0.88, 1])
OBJECTS = Path(__file__).resolve().parents[4] / "shared" / "objects"


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    return snapshot(TRUTH, tmp_path_factory.mktemp("photo") / "photo.png")


@pytest.fixture(scope="module")
def fit(photo):
    return fit_photo(labelled(GUESS, TRUTH), photo)


def numbers(part):
    return part.model_dump(exclude={"shape", "landmarks"})


def assert_true(fit, view=VIEW):
    assert fit.parts.root.world_size == pytest.approx(TRUTH.root.world_size, rel=0.01)
    assert [part.joint.value_in_photo for part in fit.parts.parts[1:]] == pytest.approx([35, 60], abs=0.6)
    found, true = (
        np.array(list(corner_pixels(*pair).values())) for pair in ((fit.parts, fit.view), (TRUTH, view))
    )
    assert np.abs(found - true).max() < 2


def assert_near(fit, axes=(0, 1, 2)):
    """What is promised without landmarks: 3%, 2° and 8 mm."""
    assert fit.parts.root.world_size == pytest.approx(TRUTH.root.world_size, rel=0.03)
    for found, true in zip(fit.parts.parts[1:], TRUTH.parts[1:], strict=True):
        assert found.joint.value_in_photo == pytest.approx(true.joint.value_in_photo, abs=2)
        assert box_corners(found)[:, axes] == pytest.approx(box_corners(true)[:, axes], abs=0.008)


def test_landmarks_give_the_parts_and_the_camera(fit):
    assert_true(fit)
    assert fit.view.lens_mm == pytest.approx(VIEW.lens_mm, rel=0.04)
    assert fit.rejected == [] and 1 < fit.residual_px < 3.5


def test_the_structure_survives(fit):
    body, left, right = (aabb(box_corners(part)) for part in fit.parts.parts)
    assert extent(left) == pytest.approx(extent(right), abs=1e-4)
    assert left[1, 1] == pytest.approx(body[0, 1], abs=1e-3)
    assert fit.parts.named("left_door").joint.pivot[:2] == pytest.approx([left[0, 0], left[1, 1]], abs=1e-6)
    assert rest_bounds(fit.parts)[:, 2] == pytest.approx([0, 0.7], abs=1e-6)


def test_colours_come_from_the_photo_unless_stated(fit, photo):
    for part in fit.parts.parts:
        assert list(bytes.fromhex(part.shape.color[1:])) == pytest.approx(COLORS[part.name], rel=0.1)
    assert fit.parts.named("left_door").shape.color == fit.parts.named("right_door").shape.color
    stated = labelled(TRUTH, TRUTH)
    stated.root.shape = Shape(color="#123456")
    assert fit_photo(stated, photo).parts.root.shape.color == "#123456"


@pytest.mark.parametrize(
    ("name", "index", "slip"), [("body", 4, [90, -60]), ("left_door", 2, [-30, 10]), ("body", 3, [1e6, 0])]
)
def test_a_wrong_landmark_is_named_and_does_not_matter(photo, name, index, slip):
    guess = labelled(GUESS, TRUTH)
    mark = guess.named(name).landmarks[index]
    mark.pixel = list(np.add(mark.pixel, slip))
    fit = fit_photo(guess, photo)
    assert [(one.part, one.corner) for one in fit.rejected] == [(name, mark.corner)]
    assert_true(fit)


@pytest.mark.parametrize("clutter", [False, True])
def test_a_rough_guess_needs_no_landmarks(tmp_path, clutter):
    assert_near(fit_photo(GUESS, snapshot(TRUTH, tmp_path / "photo.png", clutter=clutter)))


def test_doors_given_as_shut_are_found_open(photo):
    assert_near(fit_photo(stretched(cupboard(0, 0), [1.1, 1.1, 1]), photo))


def test_a_cropped_photo_gets_a_shifted_camera(tmp_path):
    view = VIEW.model_copy(update={"euler_deg": [84, 0, 31], "shift_y": -0.36, "lens_mm": 50})
    fit = fit_photo(labelled(GUESS, TRUTH, view), snapshot(TRUTH, tmp_path / "photo.png", view))
    assert fit.view.shift_y == pytest.approx(-0.36, abs=0.06)
    assert fit.parts.root.world_size == pytest.approx(TRUTH.root.world_size, rel=0.025)


def test_parts_that_match_already_do_not_change(photo):
    fit = fit_photo(labelled(TRUTH, TRUTH), photo)
    assert list(map(numbers, fit.parts.parts)) == list(map(numbers, TRUTH.parts))
    assert fit.view and "were not changed" in fit.findings[0]


def test_locked_and_kept_parts_keep_their_numbers(photo):
    guess = labelled(cupboard(36, 59), TRUTH)
    guess.root.world_size[1] = 0.45
    guess.named("left_door").locked = True
    fit = fit_photo(guess, photo, keep=["right_door"])
    assert list(map(numbers, fit.parts.parts[1:])) == list(map(numbers, guess.parts[1:]))
    assert fit.parts.root.world_size[1] == pytest.approx(0.5, abs=0.015)
    everything = fit_photo(guess, photo, height=2, keep=[part.name for part in guess.parts])
    assert everything.view and list(map(numbers, everything.parts.parts)) == list(map(numbers, guess.parts))


def test_the_height_sets_the_scale(photo):
    fit = fit_photo(labelled(GUESS, TRUTH), photo, height=1.4)
    assert extent(rest_bounds(fit.parts))[2] == pytest.approx(1.4, abs=1e-6)
    assert fit.parts.root.world_size[:2] == pytest.approx([1.6, 1], rel=0.01)


def test_with_no_height_a_flat_object_keeps_its_width_rather_than_its_thickness(tmp_path):
    def slab(thickness):
        body = {"name": "body", "world_size": [0.8, 0.5, thickness], "world_center": [0, 0, thickness / 2]}
        return Parts(object="slab", parts=[body])

    fit = fit_photo(labelled(slab(0.13), slab(0.1)), snapshot(slab(0.1), tmp_path / "photo.png"))
    assert fit.parts.root.world_size == pytest.approx([0.8, 0.5, 0.1], rel=0.04)
    corners = box_corners(fit.parts.root)
    assert np.abs(pixels_of(corners, fit.view) - corner_pixels(slab(0.1))["body"]).max() < 3


@pytest.mark.parametrize("kind", ["blank", "tiny", "noise", "clutter", "not an image", "one spot"])
def test_a_useless_photo_changes_nothing(tmp_path, kind):
    path, guess = tmp_path / "photo.png", GUESS
    Image.new("RGB", (1, 1) if kind == "tiny" else (300, 200), "white").save(path)
    if kind == "noise":
        Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 300, 3), np.uint8)).save(path)
    elif kind == "clutter":
        snapshot(stretched(TRUTH, [0.01] * 3), path, clutter=True)
    elif kind == "not an image":
        path.write_text("no")
    elif kind == "one spot":
        guess = labelled(GUESS, TRUTH)
        for mark in (mark for part in guess.parts for mark in part.landmarks):
            mark.pixel = [5, 5]
    fit = fit_photo(guess, path)
    assert fit.view is None and fit.parts == guess and fit.findings


@pytest.mark.skipif(not OBJECTS.is_dir(), reason=f"{OBJECTS} is absent")
@pytest.mark.parametrize("name", ["fridge", "hingecabinet", "slidecabinet"])
def test_rendered_products_with_model_labelled_landmarks(name):
    truth = json.loads((OBJECTS / name / "truth.json").read_text())
    fit = fit_photo(
        Parts.read(OBJECTS / name / "parts.json"), OBJECTS / name / "photo.jpg", height=truth["height_m"]
    )
    body = truth["parts"][0]
    assert fit.parts.root.world_size == pytest.approx(
        np.subtract(body["closed_max"], body["closed_min"]), rel=0.01
    )
    assert fit.view.euler_deg == pytest.approx(truth["camera"]["euler_deg"], abs=0.5)


def test_parts_that_were_guessed_one_by_one_are_made_to_meet(photo):
    guess = cupboard(40, 51)
    for part, factors in zip(guess.parts, ([0.88, 1.12, 1], [1.12] * 3, [0.88] * 3), strict=True):
        resized(part, factors)
    assert_near(fit_photo(guess, photo, height=0.7), axes=(0, 2))  # as seen from the front


def test_a_lamp_is_measured_by_its_round_outline_and_rests_as_shown(tmp_path):
    truth = Parts.parse({"object": "lamp", "parts": GADGETS["swivel_lamp"][1:]}, source="test")
    view = VIEW.model_copy(update={"location": [1.0, -0.85, 0.75], "euler_deg": [68, 0, 51]})
    sight = IdBuffer(build_asset(truth, settle=False), view, (2 * view.width, 2 * view.height))
    Image.fromarray(np.where(sight.visual < 0, 240, 30 + 25 * sight.visual).astype(np.uint8)).save(
        tmp_path / "p.png"
    )
    guess, height = with_joints(truth), extent(rest_bounds(truth))[2]
    resized(guess.root, [1.15, 1.15, 1])
    for part, angle in zip(guess.parts[2:], (7, -9, 8), strict=True):
        part.joint.value_in_photo = angle
        pose_at_rest(guess, part)
    for part in guess.parts:
        corners = box_corners(truth.named(part.name))
        for spot, middle in (("bottom", corners[0::2].mean(0)), ("top", corners[1::2].mean(0))):
            part.landmarks.append(Landmark(corner=spot, pixel=list(2 * pixels_of(middle, view) + 3)))
    fit = fit_photo(guess, tmp_path / "p.png", height=height)
    assert fit.parts.root.world_size[:2] == pytest.approx([0.16, 0.16], rel=0.05)
    assert extent(rest_bounds(fit.parts))[2] == pytest.approx(height, abs=1e-6)
    for found, true in zip(fit.parts.parts[2:], truth.parts[2:], strict=True):
        assert found.euler_deg == pytest.approx(true.euler_deg, abs=2.5)
        assert found.joint.value_in_photo == 0


def test_an_earlier_camera_spares_the_search_unless_it_is_wrong(photo, fit):
    wrong = fit.view.model_copy(update={"location": [3, -1, 2]})
    with mock.patch.object(solve, "initial_states", wraps=solve.initial_states) as searched:
        assert_near(fit_photo(TRUTH, photo, known=fit.view))
        assert not searched.called
        assert_near(fit_photo(TRUTH, photo, known=wrong))
        assert searched.call_count == 1
        held = [part.name for part in TRUTH.parts]
        assert fit_photo(TRUTH, photo, known=wrong, keep=held).edge_support > 0.8
        fit_photo(TRUTH, photo, known=wrong, sure=True)
        assert searched.call_count == 2


def test_a_camera_is_recovered_from_its_view():
    given, middle = np.array([0.6, 0.3, -0.2, 6.0, 7.3, 20, -35, 12, -40]), np.array([0.1, -0.2, 0.5])
    assert camera.from_view(camera.to_view(given, middle, (800, 600)), middle) == pytest.approx(
        given, abs=1e-5
    )
