"""Twenty requests on four scenes, as conversations that a model answers through the mailbox.

    python tools/benchmarks/edit.py FOLDER --dense SCENE.blend    the first time
    python tools/benchmarks/edit.py FOLDER                        after each batch of replies

Each call takes every conversation as far as it can, and lists the request folders that wait. Once none
does, it writes a before and after sheet for each request, and `results.json` with diffs and times.
"""

import argparse
import json
import re
import shutil
import statistics
import sys
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

import bpy
import numpy as np
from design_loop.agents.processes import exit_now
from design_loop.pipeline import api
from design_loop.pipeline.blender import files, sections, space
from design_loop.pipeline.blender.render import capture, framing
from design_loop.pipeline.edit import turns
from design_loop.pipeline.runtime.storage import folder as run_folder
from edit_scenes import SCENES
from PIL import Image, ImageDraw
from support.scenes import changes, fingerprint

PROMINENT = "the most prominent object"
# Each conversation is a scene and its requests, with their selections. Short ones need few batches.
CONVERSATIONS = [
    ("still_life", [("Make the bottle green.", [])]),
    ("still_life", [("Put a lit candle in a brass holder to the right of the vase.", [])]),
    ("still_life", [("Line the oranges up in a neat row in front of the vase.", [])]),
    ("still_life", [("Make the light much warmer, like late afternoon.", []), ("A bit less.", [])]),
    ("living_room", [("Make this mustard yellow.", ["Cushion.001"])]),
    ("living_room", [("Get rid of the cardboard box.", [])]),
    (
        "living_room",
        [("Add a tall potted plant to the right of the sofa.", []), ("Make it about a third smaller.", [])],
    ),
    ("living_room", [("How wide is the sofa, and would it fit along a 2 m wall?", [])]),
    ("courtyard", [("Paint the door red, but keep the wood grain.", [])]),
    (
        "courtyard",
        [("Stack these on top of each other, where the middle one is.", ["Crate", "Crate.001", "Crate.002"])],
    ),
    ("courtyard", [("Turn it into night, with a warm lamp lighting the door.", [])]),
    ("courtyard", [("Remove the barrels.", []), ("Actually, bring back the left one.", [])]),
    ("dense", [("Give this a deep blue colour.", [PROMINENT])]),
    ("dense", [("Take this out.", [PROMINENT])]),
    ("dense", [("Make the whole scene clearly darker and cooler, like dusk.", [])]),
    ("dense", [("Which lights does this scene have, and which is the strongest?", [])]),
    ("dense", [("Put a red ball in the foreground, big enough to notice.", [])]),
]
LARGEST_SHARE = 0.1
"""Of the picture, for the box of that object."""
SHEET_SIDE, CAPTION_HEIGHT = 640, 24
SIDE_EFFECTS = re.compile(r"\.(select|users|use_fake_user|matrix_world|is_updated)$|objects\[\d+\]$")
"""Properties that only follow from others, and places in a list of objects."""


def set_up(root: Path, dense: Path) -> None:
    (root / "scenes").mkdir(parents=True)
    for name, build in SCENES.items():
        files.save_copy(build(), root / "scenes" / f"{name}.blend")
    files.save_copy(files.open_blend(dense), root / "scenes" / "dense.blend")


def prominent(scene: Any) -> str:
    """The name of the largest thing that is wholly in the picture, and too small to be a wall or a floor."""
    frame, depsgraph = framing.output_size(scene), bpy.context.evaluated_depsgraph_get()
    view, corners = space.SceneCamera(scene, depsgraph, frame), defaultdict(list)
    for obj, boxes in space.box_corners(depsgraph).items():
        if not (obj.hide_render or sections.in_prototype(obj)):
            corners[sections.whole_of(obj).name] += boxes
    shares = {}
    for name, boxes in corners.items():
        box = view.box(np.vstack(boxes)) if boxes else None
        if box is not None and min(box[:2]) > 0 and (box[2:] < frame).all():
            shares[name] = np.prod((box[2:] - box[:2]) / frame)
    return max((name for name in shares if shares[name] < LARGEST_SHARE), key=shares.get)


def advance(place: Path, source: Path, requests: list[tuple[str, list[str]]]) -> Path | None:
    """Take one conversation as far as it goes. Returns the request folder that it waits on, if any."""
    host = api.Host(log=lambda line: None)
    place.mkdir(exist_ok=True)
    if not (place / "0.blend").exists():
        shutil.copyfile(source, place / "0.blend")
    while True:
        run = api.status(api.StatusRequest(dir=place)) if (place / run_folder.ROOT).exists() else None
        made = run.state.edit.turns if run else []
        if made and made[-1].outcome == "open":
            pause = run.state.pause
            if pause and not (run.folder / pause.about / "reply.json").exists():
                return run.folder / pause.about
            run = api.resume(api.ResumeRequest(dir=place), host)
            if run.state.status == "failed":
                raise SystemExit(f"{run.folder}: {run.state.message}")
        elif len(made) == len(requests):
            return None
        else:
            (text, selection), scene = requests[len(made)], place / f"{len(made)}.blend"
            if selection == [PROMINENT]:
                selection = [prominent(files.open_blend(scene))]
            out = place / f"{len(made) + 1}.blend"
            api.edit(
                api.EditRequest(scene=scene, request=text, selection=selection, out=out, provider="mailbox"),
                host,
            )


def rendered(blend: Path, kept: Path) -> Image.Image:
    """Opens the file. Its picture is kept, since several requests start from one scene."""
    scene = files.open_blend(blend)
    if not kept.exists():
        size = framing.output_size(scene)
        capture.render(scene, tuple(round(side * SHEET_SIDE / max(size)) for side in size)).save(kept)
    return Image.open(kept).convert("RGB")


def in_short(value: Any) -> str:
    """A mesh's vertices become their checksum."""
    is_mesh = isinstance(value, tuple) and isinstance(value[0], bytes)
    return repr((zlib.crc32(value[0]), *value[1:]) if is_mesh else value)


def differences(before: dict[str, Any]) -> dict[str, Any]:
    """Read from the files themselves: each data-block that is new or gone, and each changed property."""
    found = {key: pair for key, pair in changes(before).items() if not SIDE_EFFECTS.search(key)}
    old = {key.partition("]")[0] for key in before}
    new = sorted({block + "]" for key in found if (block := key.partition("]")[0]) not in old})
    changed = {key: list(map(in_short, pair)) for key, pair in found.items() if key.partition("]")[0] in old}
    return {"new": new, "changed": dict(sorted(changed.items()))}


def result(root: Path, place: Path, scene: str, index: int) -> dict[str, Any]:
    state = api.status(api.StatusRequest(dir=place)).state
    turn, name = state.edit.turns[index], f"{place.name}-{index + 1}"
    before = rendered(
        place / f"{index}.blend", place / f"{index}.png" if index else root / "scenes" / f"{scene}.png"
    )
    properties = fingerprint()
    after = rendered(place / f"{index + 1}.blend", place / f"{index + 1}.png")
    sheet = Image.new("RGB", (2 * before.width, before.height + CAPTION_HEIGHT), "white")
    sheet.paste(before, (0, CAPTION_HEIGHT))
    sheet.paste(after, (before.width, CAPTION_HEIGHT))
    selected = f"  (selected: {', '.join(turn.selection)})" if turn.selection else ""
    ImageDraw.Draw(sheet).text((6, 4), f"Before | after: {turn.request}{selected}", "black", font_size=14)
    sheet.save(root / "sheets" / f"{name}.png")
    told = turn.model_dump(include={"request", "selection", "reply", "outcome", "changes", "local_seconds"})
    return {
        "name": name,
        **told,
        "calls": len(turns.calls_of(state, index)),
        "differences": differences(properties),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dense", type=Path, metavar="SCENE.blend", help="a dense scene with a camera")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="these conversations, from 1")
    args = parser.parse_args()
    root = args.folder.absolute()
    if not (root / "scenes").exists():
        set_up(root, args.dense or parser.error("the first call needs --dense"))
    chosen = [
        (root / f"{number:02}-{scene}", scene, requests)
        for number, (scene, requests) in enumerate(CONVERSATIONS, 1)
        if not args.only or number in args.only
    ]
    waiting = [
        advance(place, root / "scenes" / f"{scene}.blend", requests) for place, scene, requests in chosen
    ]
    if any(waiting):
        print("Waiting for a reply.json in:", *filter(None, waiting), sep="\n")
        return
    (root / "sheets").mkdir(exist_ok=True)
    rows = [result(root, place, scene, i) for place, scene, requests in chosen for i in range(len(requests))]
    (root / "results.json").write_text(json.dumps(rows, indent=1, ensure_ascii=False), encoding="utf-8")
    for row in rows:
        print(
            f"{row['name']}: {row['outcome']}, {row['calls']} calls, {row['local_seconds']} s. {row['reply']}"
        )
    seconds = statistics.median([row["local_seconds"] for row in rows if row["outcome"] == "changed"] or [0])
    calls = statistics.median(row["calls"] for row in rows)
    print(f"Medians: {calls:g} calls, and {seconds:g} s before a change shows. See {root / 'sheets'}.")


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    exit_now(0)
