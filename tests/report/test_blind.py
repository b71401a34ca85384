"""Blind rating: the command, its server, and its page in a real browser."""

import io
import json
import re
import signal
import socket

import pytest
from design_loop.pipeline.report.blind import RatedImage, RatingSession
from PIL import Image
from support.rater import Rater
from support.runs import stored_run
from support.service import verdict


def test_a_rater_goes_through_by_keyboard_and_reloads_without_loss(tmp_path, blind, page, cli):
    folder = stored_run(tmp_path, [{}, {"verdict": verdict(7.5)}], "<b>&amp;")
    stored_run(tmp_path, [{}, {"verdict": verdict(7.5)}], "again", provider="replay")
    process, address = blind()
    rater = Rater(address)
    page.goto(address)

    def answer(number):
        page.get_by_text(f"Image {number} of 3").wait_for()
        assert page.is_disabled("#lock")
        id_ = page.get_attribute("#stage img", "src")
        page.keyboard.press("5" if rater.is_green(id_) else "2")
        with page.expect_response(lambda reply: "studio" in (reply.request.post_data or "")):
            page.keyboard.press("s")

    answer(1)
    page.reload()
    answer(2)
    answer(3)
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#progress") == "Image 2 of 3; 3 done"
    assert page.locator("[aria-pressed=true]").count() == 2
    assert not (folder / "ratings").exists()
    page.keyboard.press("Enter")
    page.wait_for_selector("#key img")
    page.reload()
    page.wait_for_selector("#key img")
    assert page.locator(".figure").all_inner_texts() == ["2.0/5", "5.0/5", "50%", "+2.0"]
    assert "a&lt;b.jpg" in page.inner_text("#key")
    assert all(url.startswith((address, "data:")) for url in page.fetched)
    page.goto((folder / "report.html").as_uri())
    assert "2/5" in page.inner_text("#scorecard") and "50%" in page.inner_text(".sitting")
    result = json.loads(process.communicate(timeout=60)[0])
    figures = [result[key] for key in ("agent_quality", "studio_quality", "right_guesses", "self_gap")]
    assert (process.returncode, figures) == (0, [2, 5, 2, 2])
    assert cli("report", "again")["scorecard"]["quality"] == 2
    assert not any(b"wide.PNG" in path.read_bytes() for path in folder.rglob("*.*"))


@pytest.fixture
def rater(tmp_path, blind, page):
    """With the page open on the first of three images."""
    stored_run(tmp_path, [{}, {}])
    _, address = blind()
    page.goto(address)
    page.get_by_text("Image 1 of 3").wait_for()
    return Rater(address)


def test_a_double_click_or_a_space_after_a_click_gives_one_answer(page, rater):
    page.click("[data-quality='2']")
    page.dblclick("[data-guess=agent]")
    page.keyboard.press("Space")
    assert page.inner_text("#progress") == "Image 2 of 3; 1 done"
    assert page.locator("[aria-pressed=true]").count() == 0
    page.click("[data-quality='3']")
    page.click("[data-guess=studio]")
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    assert page.locator("[aria-pressed=true]").count() == 0
    page.click("[data-guess=agent]")
    page.click("[data-quality='4']")
    page.keyboard.press("Space")  # It does not lock.
    page.click("#steps button >> nth=0")
    page.click("[data-quality='5']")
    page.click("#lock")
    page.wait_for_selector("#key img")
    marks = [(image["quality"], image["guess"]) for image in rater.state()["images"]]
    assert marks == [(5, "agent"), (3, "studio"), (4, "agent")]


def test_an_answer_that_did_not_arrive_is_marked_and_sent_again_before_the_lock(page, rater):
    rater.mark_all(4)
    page.reload()
    page.get_by_text("3 done").wait_for()
    page.route("**/*", lambda route: route.abort())
    page.keyboard.press("1")
    page.wait_for_selector("#steps .unsaved")
    assert "not saved" in page.inner_text("#problem")
    page.unroute("**/*")
    page.click("#lock")
    page.wait_for_selector("#key img")
    assert [image["quality"] for image in rater.state()["images"]] == [1, 4, 4]


def test_the_server_keeps_the_key_refuses_strangers_and_locks_for_good(tmp_path, blind):
    folder = stored_run(tmp_path, [{}, {"verdict": verdict(7.5)}], "telltale")
    process, address = blind()
    rater = Rater(address)
    assert rater.address.hostname == "127.0.0.1"
    with socket.create_connection(("127.0.0.1", rater.address.port)):  # A browser's spare, silent connection.
        state = rater.state()
    ids = [image["id"] for image in state["images"]]
    assert state == {"images": [{"id": id_, "quality": None, "guess": None} for id_ in ids]}
    assert not re.search(rb"telltale|wide\.PNG|" + "|".join(ids).encode(), rater.ask("")[1])
    replies = [rater.ask(id_) for id_ in ids]
    assert len({(len(body), body[: body.index(b"\xff\xda")], *headers) for _, body, headers in replies}) == 1
    assert Image.open(io.BytesIO(replies[0][1])).size == (96, 72)
    assert not any(b"SECRET" in body for _, body, _ in replies)

    good = {"quality": 3}
    refused = [
        rater.ask("/"), rater.ask(f"/{'x' * 32}/state"), rater.ask("../state"), rater.ask("state", Host="other.test"),
        rater.ask("state", Origin="http://other.test"), rater.ask(ids[0], good, Origin="http://other.test"),
        rater.ask(ids[0], good, Origin=None), rater.ask("nothing", good),
    ]  # fmt: skip
    assert {status for status, _, _ in refused} == {404}
    bad = [{"quality": 6}, {"quality": True}, {"guess": "both"}, {"origin": "agent"}, []]
    assert {rater.ask(ids[0], mark)[0] for mark in bad} == {400}
    assert rater.ask("lock", {})[0] == 409 and rater.ask("leave", {})[0] == 200 and rater.state() == state

    rater.mark_all(4)
    assert "origin" not in rater.state()["images"][0]
    key = json.loads(rater.ask("lock", {})[1])
    assert all((image["origin"] == "studio") == rater.is_green(image["id"]) for image in key["images"])
    assert rater.ask(ids[0], good)[0] == 409 and json.loads(rater.ask("lock", {})[1]) == key
    assert len(list(folder.glob("ratings/*"))) == 1
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate(timeout=60)[0])["agent_quality"] == 4


def test_order_and_ids_are_drawn_afresh():
    def deal():
        entries = [RatedImage("agent", str(n), Image.new("RGB", (8, 8), (8 * n,) * 3)) for n in range(24)]
        images = RatingSession(entries, 1, lambda _: []).images
        return set(images), [Image.open(io.BytesIO(data)).getpixel((0, 0)) for data in images.values()]

    (ids, order), (other_ids, other_order) = deal(), deal()
    assert not ids & other_ids and order != other_order and sorted(order) == sorted(other_order) != order


def test_unusable_files_are_named_and_an_interruption_stores_nothing(tmp_path, references, cli, monkeypatch, capsys):  # fmt: skip
    def interrupt(address):
        raise KeyboardInterrupt

    monkeypatch.setattr("webbrowser.open", interrupt)
    folder = stored_run(tmp_path, [{}, {}])
    (stored_run(tmp_path, [{}, {}], "retouched") / "round-1.png").write_bytes(
        (folder / "target.png").read_bytes()
    )
    Image.new("RGB", (40, 30)).save(references / "thumbnail.png")
    (references / "cut.jpg").write_bytes((references / "a&lt;b.jpg").read_bytes()[:900])
    (references / ".DS_Store").touch()
    assert cli("blind", "--references", references)["code"] == 1
    said = capsys.readouterr().err
    assert (
        all(name in said for name in ("retouched/001", "thumbnail.png", "cut.jpg")) and "DS_Store" not in said
    )
    assert not (folder / "ratings").exists()


@pytest.mark.parametrize(
    ("state", "folder", "words"),
    [({"result": None}, "studio work", "no result"), ({"result": 0, "status": "waiting"}, "studio work", "your own starting scene"), ({}, "nowhere", "must be a folder"), ({}, ".", "no usable image"), ({}, "studio work", "in use")],
)  # fmt: skip
def test_bad_input_is_refused_with_its_cause(tmp_path, references, cli, state, folder, words):
    stored_run(tmp_path, [{}, {}], **state)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli(
            "blind", "--references", tmp_path / folder, "--no-browser", "--port", taken.getsockname()[1]
        )
    assert result["code"] == 2 and words in result["message"]
