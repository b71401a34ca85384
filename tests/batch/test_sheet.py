"""The summary of a batch that is unfinished, or that has had several tables."""

import csv

from design_loop.pipeline.batch.runner import BatchRunner
from design_loop.pipeline.batch.store import BatchStore
from design_loop.pipeline.batch.summary import BatchSummary
from design_loop.pipeline.runtime.storage.folder import read_state
from design_loop.schemas.batch import BatchIndex, BatchItem, ItemOptions, ResultFolder
from PIL import Image
from support.runs import stored_run


def stored_batch(tmp_path, endings):
    store, items = BatchStore(tmp_path, tmp_path), []
    for name, ending in endings.items():
        items.append(BatchItem(name=name, digest=name, target=str(tmp_path / f"{name}.png")))
        run = stored_run(tmp_path, [{}, {}], name, provider="none", **ending)
        store.remember(items[-1], run, read_state(run))
    BatchIndex(
        places=[ResultFolder(name=name, label=name, origin=name, digest=name) for name in endings]
    ).write(store.index)
    return store, items


def test_an_item_that_has_not_started_shows_its_photo_and_why_it_waits(tmp_path):
    Image.new("RGB", (64, 48), "red").save(photo := tmp_path / "lamp.webp")
    (broken := tmp_path / "broken.jpg").write_text("not a photo")
    items = [BatchItem(name=path.stem, digest=path.stem, photo=str(path)) for path in (photo, broken)]
    store = BatchStore(tmp_path, tmp_path)
    store.home.mkdir(parents=True)
    BatchSummary(store, items).write()
    sheet = (tmp_path / "summary.html").read_text(encoding="utf-8")
    assert sheet.count("data:image/jpeg") == 1 and ">broken.jpg<" in sheet
    assert sheet.count("Not started yet") == 2


def test_only_a_good_match_is_green_and_earlier_items_stay_listed(tmp_path):
    endings = {
        "alike": {"exit_reason": "converged"},
        "near": {"exit_reason": "partial_match"},
        "other": {"exit_reason": "target_differs", "status": "unmatched"},
    }
    store, items = stored_batch(tmp_path, endings)
    summary = BatchSummary(store, items[1:])
    summary.write()
    with (tmp_path / "summary.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["name"], row["likeness"], row["earlier"]) for row in csv.DictReader(file)]
    assert rows == [("near", "partial_match", "False"), ("other", "target_differs", "False"), ("alike", "good_match", "True")]  # fmt: skip
    now, earlier = (tmp_path / "summary.html").read_text(encoding="utf-8").split("Earlier items")
    assert "badge good" not in now and "badge good" in earlier and "done, differences left" in now
    assert summary.counts() == {"done": 1, "unmatched": 1}


def test_a_target_that_differs_is_not_tried_again(tmp_path):
    store, items = stored_batch(tmp_path, {"other": {"exit_reason": "target_differs", "status": "unmatched"}})
    assert BatchRunner(store, items, ItemOptions(max_cost=2, yes=True), print, online=False).remaining() == []
