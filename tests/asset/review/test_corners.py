"""Which corners are asked for, and what a fit makes of them."""

from types import SimpleNamespace

import numpy as np
import pytest
from design_loop.pipeline.asset import worker_jobs, workflow
from design_loop.pipeline.asset.mechanics.kinematics import posed_corners
from design_loop.pipeline.asset.parts.corrections import differing
from design_loop.pipeline.asset.parts.templates import TEMPLATES, template
from design_loop.pipeline.asset.photo_fit.camera import Pinhole
from design_loop.pipeline.asset.review import preview
from design_loop.pipeline.asset.review.corners import Picking
from design_loop.pipeline.blender.parts_editor import editing
from design_loop.pipeline.geometry.transforms import CORNERS
from design_loop.pipeline.runtime.tasks import ready
from design_loop.schemas.assembly import View
from design_loop.schemas.parts import Parts
from design_loop.schemas.state import State, Target
from PIL import Image

SIZE = (1200, 1600)
VIEW = View(
    name="photo", location=[1.6, -3.3, 2.2], euler_deg=[70, 0, 25], lens_mm=55, width=1200, height=1600
)


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_sketch_shows_each_corner_that_is_asked_for(name):
    picking = Picking(template(name), SIZE)
    while corner := picking.current:
        box = picking.sketch()[corner.part]
        assert np.abs(box[:, :2]).max() <= 0.5 + 1e-9 and box[corner.index, 2] > box[:, 2].min()
        picking.answer(None)
    assert (
        picking.lacking == 4
        and {c.part for c in picking.wanted} & {"crisper_drawer", "rack", "drum"} == set()
    )


def test_skipping_undoing_and_coming_back():
    picking = Picking(template("box"), SIZE)
    for place in [(0.1, 0.2), None, (0.5, 0.5), (0.2, 0.6), (0.9, 0.9)]:
        picking.answer(place)
    assert picking.ready
    picking.undo()
    assert picking.lacking == 1 and picking.current.name == "right-back-bottom"
    picking.answer((0.7, 0.5))
    marked = picking.marked_parts()
    assert marked.root.landmarks[0].model_dump() == {"corner": "left-front-top", "pixel": [120, 320]}
    again = Picking(marked, SIZE)
    assert again.marked_parts() == marked and again.current is None


@pytest.fixture
def waiting(tmp_path):
    """A run of the refrigerator at its review. The photo is blank, so only the clicks can tell."""
    Image.new("RGB", SIZE, "white").save(tmp_path / "source.png")
    workflow.propose(tmp_path, template("refrigerator"), None)
    preview.postpone(tmp_path)
    state = State(id="0" * 12, job="asset", provider="none", target=Target(sha256="", width=768, height=1024))
    worker = SimpleNamespace(run=lambda job, _: ready(worker_jobs.handle(job)))
    window = SimpleNamespace(window=True)
    return SimpleNamespace(folder=tmp_path, state=state, run_options=window, renderer=worker, announce=print)


def clicked(run, parts, truth, values):
    picking, posed = Picking(parts, SIZE), posed_corners(truth, values)
    while corner := picking.current:
        pixel = Pinhole(VIEW, SIZE).project(posed[corner.part][CORNERS.index(corner.name)])[:2]
        picking.answer(None if corner.name == "left-back-bottom" else tuple(pixel / SIZE))
    picking.marked_parts().write(run.folder / "parts.json")
    preview.ask_again(run.folder)


def test_open_doors_and_their_hinged_sides_are_found_and_typed_parts_stay(waiting):
    truth, parts = template("refrigerator"), template("refrigerator")
    editing.flip(truth, truth.named("fridge_door"))
    parts.named("crisper_drawer").world_size[0] = 0.5
    clicked(waiting, parts, truth, {"fridge_door": 70, "freezer_door": 35})
    list(preview.fit(waiting))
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
    while (waiting.folder / "parts.json").stat().st_mtime_ns <= (
        waiting.folder / preview.TO_FIT
    ).stat().st_mtime_ns:
        edited.write(waiting.folder / "parts.json")
    list(preview.fit(waiting))
    assert Parts.read(waiting.folder / "parts.json") == edited
