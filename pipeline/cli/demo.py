"""`demo`: renders an example as the target, spoils the scene, and lets the loop find the way back."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from ...schemas.errors import LoopError
from ...schemas.state import Limits, MatchOptions
from ...schemas.transactions import Transaction
from ..run.context import Attendance
from ..scene import capture, files, transactions
from ..scene.edit import Workspace
from ..workflows import batch, launch
from .main import Host, Result, log
from .reading import report

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZE = (640, 480)


def build(scene: Any, example: str) -> None:
    reply = transactions.apply(
        scene, Transaction.read(EXAMPLES / f"{example}.json"), Workspace("example", EXAMPLES)
    )
    if reply.error:
        raise LoopError(reply.error.sentence())


def demo(args: Namespace, host: Host) -> Result:
    out: Path = args.out
    batch.check_output(out / "result.blend", None)
    out.mkdir(parents=True, exist_ok=True)
    log("Rendering the target")
    scene = files.empty_scene()
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    build(scene, "still_life")
    capture.render(scene, SIZE).save(out / "target.png")
    build(scene, "still_life_spoiled")
    files.save_copy(scene, out / "scene.blend")
    driver = launch.start(
        scene, args.dir or out, "demo", out / "target.png", MatchOptions(), Limits(), Attendance(log=log)
    )
    state = batch.complete(driver, scene, out / "result.blend")
    result = report(driver.run.folder, state, host)
    if state.result is not None:
        for name, number in (("before", 0), ("after", state.result)):
            (out / f"{name}.png").write_bytes((driver.run.folder / f"round-{number}.png").read_bytes())
        _side_by_side(out, ("before", "after", "target")).save(out / "comparison.png")
        left = (state.rounds[state.result].error or 0) / (state.rounds[0].error or 1)
        result.text += f"\n{left:.2%} of the pixel error is left. See {out / 'comparison.png'}"
    return result


def _side_by_side(folder: Path, names: tuple[str, ...]) -> Image.Image:
    sheet = Image.new("RGB", ((SIZE[0] + 8) * len(names) - 8, SIZE[1]), "white")
    for index, name in enumerate(names):
        left = index * (SIZE[0] + 8)
        with Image.open(folder / f"{name}.png") as image:
            sheet.paste(image, (left, 0))
        ImageDraw.Draw(sheet).text(
            (left + 16, 12), name.title(), font_size=28, stroke_width=2, stroke_fill="black"
        )
    return sheet
