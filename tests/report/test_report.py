"""`report.html`, as a file and in a real browser."""

import io
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from design_loop.pipeline.api import Host
from design_loop.pipeline.asset import export_folder, joint_viewer
from design_loop.pipeline.cli.main import main
from design_loop.pipeline.report.page import write_report
from design_loop.pipeline.runtime.storage import outputs
from design_loop.pipeline.runtime.storage.folder import read_state
from design_loop.schemas.parts import Parts
from design_loop.schemas.spec import match_spec
from PIL import Image
from support.jobs import CUPBOARD
from support.runs import BLUE, RED, check, near, stored_asset, stored_run
from support.service import GAP, verdict

MARKUP = """</script></title>"'><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{7*7}}&amp;"""


def written(folder):
    return write_report(folder, read_state(folder))


def text_of(folder):
    return written(folder).read_text(encoding="utf-8")


def seen(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), int)


def drawn(folder):
    found = re.search(r'id="mechanism">(.*?)</script>', text_of(folder))
    return {part["name"]: part for part in json.loads(found[1])["parts"]}


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"rounds": [], "target": None, "status": "failed", "exit_reason": "error", "message": "The disk is full."}, ["The disk is full.", "no image", "not rated"]),
        ({"rounds": [], "status": "waiting", "exit_reason": "target"}, ["Waiting on: target", 'id="target"']),
        ({"rounds": [{"receipt": None}], "result": None, "status": "running"}, ["Nothing built yet"]),
        ({"rounds": [{"error": 0}, {"error": 0}], "provider": "none"}, ["no model", "Measured error"]),
        ({"rounds": [{}, {}], "job": "asset", "target": None}, ["assembly.json of round 1 is missing"]),
        ({"provider": "replay"}, ["(a replay)", 'id="replay"']),
    ],
)  # fmt: skip
def test_every_state_of_a_run_has_a_report(tmp_path, state, words):
    text = text_of(stored_run(tmp_path, **state))
    assert [word for word in words if word not in text] == []
    assert ("replay" in text) == (state.get("provider") == "replay")


def test_damaged_images_are_named_and_files_outside_the_run_stay_out(tmp_path):
    folder = stored_run(tmp_path, [{}] * 8)
    Image.new("RGB", (8, 8)).save(private := tmp_path / "private.png")
    state = read_state(folder)
    for round_, path in zip(state.rounds, ("../../../private.png", str(private), "a\0" * 999), strict=False):
        round_.receipt.path = path
    for name in ("round-3.png", "round-4.png", "round-5.png", "round-6.png", "target.png"):
        (folder / name).unlink()
    (folder / "round-3.png").symlink_to(private)
    (folder / "round-4.png").symlink_to("round-4.png")
    os.mkfifo(folder / "round-5.png")
    (folder / "round-7.png").write_bytes((folder / "round-7.png").read_bytes()[:80])
    (folder / "report.html").symlink_to(private)
    text = write_report(folder, state).read_text(encoding="utf-8")
    assert "data:image/jpeg" not in text and text.count("Image missing or damaged") == 8
    assert "round-7.png has changed" in text and "target.png is missing" in text
    assert private.read_bytes().startswith(b"\x89PNG")


def test_a_changed_threshold_is_flagged_and_so_is_an_edit_without_a_ruling(tmp_path):
    rulings = [{"assertion": name, "before": "1", "after": after, "reason": "Measured."} for name, after in (("height", "2"), ("width", "1"))]  # fmt: skip
    folder = stored_run(tmp_path, seal={"spec": (spec := match_spec()), "sha256": "", "derived_from": "", "rulings": rulings})  # fmt: skip
    spec.write(folder / "spec.json")
    text = text_of(folder)
    assert all(
        words in text for words in ("1 threshold changed", "changed from 1 to 2", "kept at 1", "Measured.")
    )
    assert "spec.json has changed" not in text
    spec.assertions.pop()
    spec.write(folder / "spec.json")
    assert "spec.json has changed" in text_of(folder)


def test_a_part_shows_its_mesh_or_else_its_colliders_or_else_its_box(tmp_path, monkeypatch):
    folder = stored_asset(tmp_path)
    whole, meshes = drawn(folder), folder / "iterations/001/meshes"
    assert whole["door"]["surfaces"][0]["color"] == pytest.approx([0.867, 0.067, 0.067], abs=0.01)
    with monkeypatch.context() as patch:
        patch.setattr(joint_viewer, "MESH_BYTES", 2000)
        assert len(drawn(folder)["door"]["points"]) < len(whole["door"]["points"])
    (meshes / "door.obj").write_text("\nv 0 0 nan\nf 1 2 3")
    (meshes / "door__collision.obj").unlink()
    assert len(drawn(folder)["door"]["points"]) == 8 * 3 * 2 * 4 / 3  # Corners, as 16 bits in base 64.


def test_the_commands_do_not_load_blender():
    code = (
        "import sys, design_loop.pipeline.cli.pages, design_loop.pipeline.runtime.rating; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "jinja2" in loaded and "bpy" not in loaded


def test_the_page_stands_alone_and_wipes_between_the_target_and_any_round(tmp_path, page):
    green = (40, 200, 40)
    rounds = [{"verdict": verdict(total), "gaps": [GAP], "error": error, "checks": [check("lid", total > 5)]} for total, error in ((3, 0.04), (8.5, 0.01), (6, 0.02))]  # fmt: skip
    folder = stored_run(tmp_path, rounds, colors=[green, BLUE, "black"], result=1, exit_reason="score")
    alone = written(folder).rename(tmp_path / "alone.html")
    page.goto(alone.as_uri())
    wipe = page.locator(".wipe")
    assert [near(seen(wipe), color).mean() for color in (RED, BLUE)] == pytest.approx([0.5, 0.5], abs=0.03)
    page.locator("#wipe").click(position={"x": wipe.bounding_box()["width"] * 0.2, "y": 200})
    page.locator(".round button").first.click()
    assert [near(seen(wipe), color).mean() for color in (RED, green)] == pytest.approx([0.2, 0.8], abs=0.03)
    assert page.inner_text("#caption") == "Round 0"
    assert page.locator(".round img").evaluate_all("all => all.map(image => image.naturalWidth)") == [96] * 3
    heights = page.locator(".plot circle").evaluate_all("all => all.map(dot => dot.cy.baseVal.value)")
    assert np.argsort(heights[:3]).tolist() == [1, 2, 0] and np.argsort(heights[3:]).tolist() == [0, 2, 1]
    assert "not rated" in page.inner_text("#scorecard") and "8.5" not in page.inner_text("#scorecard")
    assert "self 8.5/10" in page.inner_text(".round.chosen") and "Ended by: score" in page.inner_text(
        "#ending"
    )
    assert GAP["difference"] in page.inner_text("#gaps") and page.inner_text("#receipts").count("intact") == 4
    assert [url for url in page.fetched if not url.startswith("data:")] == [alone.as_uri()]


@pytest.mark.parametrize(
    ("state", "likeness", "tone"),
    [
        ({"provider": "none", "exit_reason": "converged", "rounds": [{}, {"quality": {"level": "good"}}]}, "good match", "good"),
        ({"provider": "none", "exit_reason": "converged", "result": 0}, "not judged", "neutral"),
        ({"provider": "none", "exit_reason": "partial_match", "rounds": [{}, {"quality": {"level": "partial"}}]}, "partial match", "warn"),
        ({"provider": "none", "exit_reason": "target_differs", "status": "unmatched", "result": 0}, "target differs", "bad"),
        ({"provider": "none", "exit_reason": "time_limit"}, "not judged", "neutral"),
        ({"provider": "none", "exit_reason": "one_round", "job": "asset"}, "not judged", "neutral"),
        ({"provider": "none", "exit_reason": "one_round", "job": "asset", "target": None}, "no photo", "good"),
        ({"exit_reason": "round_limit", "rounds": [{}, {"verdict": verdict(4)}]}, "gaps left", "warn"),
        ({"exit_reason": "score", "rounds": [{}, {"verdict": verdict(9)}]}, "judged alike", "good"),
        ({"exit_reason": "accepted", "rounds": [{}, {"gaps": [GAP]}]}, "gaps left", "warn"),
    ],
)  # fmt: skip
def test_passing_checks_is_not_shown_as_likeness(tmp_path, state, likeness, tone):
    rounds = [{"error": 0.1}, {"error": 0.05, "checks": [check("lid")]}]
    text = text_of(stored_run(tmp_path, **{"rounds": rounds} | state))
    assert f'id="status" class="badge {tone}"' in text
    assert f'<h3>Likeness</h3><div class="figure">{likeness}<' in text and "Correctness" not in text
    main(["report", "--dir", str(tmp_path)], said := io.StringIO(), Host())
    assert f"Likeness: {likeness} (" in said.getvalue() and "100%" not in said.getvalue()


def deliver(folder, out):
    state = read_state(folder)
    state.output = outputs.record(folder, out)
    state.write(folder / "state.json")


def test_an_export_is_linked_and_flagged_once_it_is_damaged_or_gone(tmp_path, cli, page):
    folder, out = stored_asset(tmp_path), tmp_path / "my export #1"
    out.mkdir()
    for name in ("robot.xml", "robot.urdf"):
        (out / name).write_text(name)
    export_folder.write_manifest(out)
    deliver(folder, out)
    assert (cli("status")["warnings"], cli("report")["out"]) == ([], str(out))
    page.goto((folder / "report.html").as_uri())
    assert page.locator("#delivered a").evaluate("link => link.href") == out.as_uri()

    (out / "robot.xml").write_text("tuned")
    (out / "robot.urdf").unlink()
    missing, changed = cli("status")["warnings"]
    assert "missing: robot.urdf" in missing and "changed since the run wrote it: robot.xml" in changed
    shutil.rmtree(out)
    for command in ("status", "report"):
        assert "has been deleted" in cli(command)["warnings"][0] and cli(command)["out"] is None
    page.reload()
    assert "has been deleted" in page.inner_text("#warnings") and "resume" in page.inner_text("#next")


def test_a_matchs_result_is_flagged_once_it_is_gone(tmp_path, cli):
    (out := tmp_path / "result.blend").write_text("a scene")
    deliver(stored_run(tmp_path, [{}, {}]), out)
    assert cli("status")["warnings"] == []
    out.unlink()
    assert "result.blend has been deleted" in cli("status")["warnings"][0]


def test_a_waiting_asset_shows_its_parts_and_next_step_and_claims_no_earlier_export(tmp_path, cli, page):
    pause = {"question": "layout", "about": "1", "message": "Export round 1?"}
    folder = stored_asset(tmp_path, status="waiting", pause=pause)
    Parts.model_validate(CUPBOARD).write(folder / "parts.json")
    (tmp_path / "robot.xml").write_text("of an earlier run")
    deliver(folder, tmp_path)
    assert cli("report")["out"] is None
    page.goto((folder / "report.html").as_uri())
    assert "0.6 m wide" in page.inner_text("#opening") and "Which file" not in page.content()
    assert "door\trevolute\t0.5 × 0.02 × 0.68 m" in page.inner_text("#parts")
    assert f"design-loop approve {folder} --provider openai" in page.inner_text("#next")


def test_joints_play_by_themselves_and_follow_their_sliders(tmp_path, page):
    page.goto(written(stored_asset(tmp_path)).as_uri())
    canvas, slider = page.locator("canvas"), page.locator("#joints input")
    canvas.scroll_into_view_if_needed()
    while float(slider.input_value()) == 0:
        assert page.inner_text("#play") == "Pause" and page.evaluate("performance.now()") < 30_000

    def knob_and_door(degrees):
        """The knob's place across the picture, and the door's area."""
        slider.fill(str(degrees))
        page.locator("output", has_text=re.compile(f"^{degrees}°")).wait_for()
        red, green, _ = seen(canvas).transpose(2, 0, 1)
        return np.nonzero(green > red + 60)[1].mean(), (red > green + 60).sum()

    shut, ajar = knob_and_door(0), knob_and_door(50)
    assert ajar[0] < shut[0] - 50 and ajar[1] < 0.6 * shut[1]  # Outwards and to the left, so nearly edge-on.
    assert page.inner_text("#play") == "Play"


def test_markup_stays_text_and_fits_a_narrow_dark_screen(tmp_path, page):
    part = {"name": MARKUP, "size_ok": True, "position_ok": True, "orientation_ok": True, "comment": MARKUP}
    last = {
        "summary": MARKUP + "x" * 300, "gaps": [GAP | {"subject": MARKUP, "difference": MARKUP + " far too small"}],
        "critique": {"reasoning": MARKUP, "score": 50, "parts": [part]},
        "checks": [check(MARKUP, False, check=MARKUP, value=MARKUP, detail=MARKUP)],
    }  # fmt: skip
    ruling = dict.fromkeys(("assertion", "before", "reason"), MARKUP) | {"after": f"{MARKUP}!"}
    folder = stored_asset(
        tmp_path, MARKUP, rounds=[{"receipt": None}, last], message=MARKUP, notes=[MARKUP], warnings=[MARKUP],
        seal={"spec": match_spec(), "sha256": MARKUP, "derived_from": "", "rulings": [ruling]}, name="<b>&amp;",
    )  # fmt: skip
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    page.goto(written(folder).as_uri())
    times = {
        "#message": 1,
        "#opening": 6,
        "#rulings": 4,
        "#warnings": 1,
        ".controls": 1,
        "#gaps": 4,
        "#checks": 4,
        "#user": 1,
    }
    assert {where: page.inner_text(where).count(MARKUP) for where in times} == times
    assert page.inner_text("#name") == "<b>&amp;/001"
    assert (page.locator("script").count(), page.locator("[onerror]").count()) == (2, 0)
    assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]
    assert seen(page.locator("header")).mean() < 100 and page.inner_text("#play") == "Play"
