"""Which corners are asked for, and what a fit makes of them."""

import os
from types import SimpleNamespace

import numpy as np
import pytest
from design_loop.pipeline.asset import worker_jobs, workflow
from design_loop.pipeline.asset.parts.boxes import CORNERS
from design_loop.pipeline.asset.parts.corrections import differing
from design_loop.pipeline.asset.parts.kinematics import posed_corners
from design_loop.pipeline.asset.parts.templates import TEMPLATES, template
from design_loop.pipeline.asset.review import editing, refit
from design_loop.pipeline.asset.review.corners import CornerPicker
from design_loop.pipeline.runtime.tasks import completed
from design_loop.pipeline.runtime.workers.render_jobs import WorkerScene
from design_loop.pipeline.vision.cameras import Pinhole
from design_loop.schemas.assembly import View
from design_loop.schemas.parts import Parts
from design_loop.schemas.photo import ReviewFit
from design_loop.schemas.state import State, Target
from PIL import Image

SIZE = (1200, 1600)
VIEW = View(
    name="photo", location=[1.6, -3.3, 2.2], euler_deg=[70, 0, 25], lens_mm=55, width=1200, height=1600
)


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_sketch_shows_each_corner_that_is_asked_for(name):
    picker = CornerPicker(template(name), SIZE)
    while corner := picker.current:
        box = picker.sketch()[corner.part]
        assert np.abs(box[:, :2]).max() <= 0.5 + 1e-9 and box[corner.index, 2] > box[:, 2].min()
        picker.answer(None)
    assert (
        picker.lacking == 4 and {c.part for c in picker.wanted} & {"crisper_drawer", "rack", "drum"} == set()
    )


def test_skipping_undoing_and_coming_back():
    picker = CornerPicker(template("box"), SIZE)
    for place in [(0.1, 0.2), None, (0.5, 0.5), (0.2, 0.6), (0.9, 0.9)]:
        picker.answer(place)
    assert picker.ready
    picker.undo()
    assert picker.lacking == 1 and picker.current.name == "right-back-bottom"
    picker.answer((0.7, 0.5))
    marked = picker.marked_parts()
    assert marked.root.landmarks[0].model_dump() == {"corner": "left-front-top", "pixel": [120, 320]}
    again = CornerPicker(marked, SIZE)
    assert again.marked_parts() == marked and again.current is None


@pytest.fixture
def waiting(tmp_path):
    """A run of the refrigerator at its review. The photo is blank, so only the clicks can tell."""
    Image.new("RGB", SIZE, "white").save(tmp_path / "source.png")
    workflow.propose(tmp_path, template("refrigerator"), None)
    refit.postpone(tmp_path)
    state = State(id="0" * 12, job="asset", provider="none", target=Target(sha256="", width=768, height=1024))
    worker = SimpleNamespace(run=lambda job, _: completed(worker_jobs.handle(job, WorkerScene(), print)))
    window = SimpleNamespace(window=True)
    return SimpleNamespace(folder=tmp_path, state=state, options=window, renderer=worker, announce=print)


def clicked(run, parts, truth, values):
    picker, posed = CornerPicker(parts, SIZE), posed_corners(truth, values)
    while corner := picker.current:
        pixel = Pinhole(VIEW, SIZE).project(posed[corner.part][CORNERS.index(corner.name)])[:2]
        picker.answer(None if corner.name == "left-back-bottom" else tuple(pixel / SIZE))
    picker.marked_parts().write(run.folder / "parts.json")
    refit.ask_again(run.folder)


def test_open_doors_and_their_hinged_sides_are_found_and_typed_parts_stay(waiting):
    truth, parts = template("refrigerator"), template("refrigerator")
    editing.flip(truth, truth.named("fridge_door"))
    parts.named("crisper_drawer").world_size[0] = 0.5
    clicked(waiting, parts, truth, {"fridge_door": 70, "freezer_door": 35})
    list(refit.fit(waiting))
    fitted = Parts.read(waiting.folder / "parts.json")
    for name, value in (("fridge_door", 70), ("freezer_door", 35)):
        assert fitted.named(name).joint.value_in_photo == pytest.approx(value, abs=2)
        assert fitted.named(name).joint.pivot == pytest.approx(truth.named(name).joint.pivot, abs=0.02)
    assert fitted.named("crisper_drawer").locked and fitted.named("crisper_drawer").world_size[0] == 0.5
    assert not differing(Parts.read(waiting.folder / "parts-proposed.json"), fitted)
    assert View.read(waiting.folder / "photo_view.json").location == pytest.approx(VIEW.location, abs=0.2)


def test_a_cancelled_fit_never_overwrites_a_later_edit(waiting):
    clicked(waiting, template("refrigerator"), template("refrigerator"), {})
    edited = template("refrigerator", 1.2)
    edited.write(waiting.folder / "parts.json")
    list(refit.fit(waiting))
    assert Parts.read(waiting.folder / "parts.json") == edited


@pytest.mark.parametrize("edited_since", [False, True])
def test_a_fit_that_the_first_release_left_pending_is_made_unless_the_parts_are_newer(waiting, edited_since):
    folder, parts = waiting.folder, template("refrigerator")
    clicked(waiting, parts, parts, {})
    start = ReviewFit.read(folder / refit.FILE).start
    (folder / refit.FILE).unlink()
    old_files = [folder / "parts-unfitted.json", folder / "parts-to-fit.json"]
    for path in old_files:
        start.write(path)
    os.utime(old_files[1] if edited_since else folder / "parts.json", (0, 0))
    list(refit.fit(waiting))
    assert (folder / "photo_view.json").exists() != edited_since
    assert ReviewFit.read(folder / refit.FILE) == ReviewFit(start=start)
    assert not any(path.exists() for path in old_files)
