"""`demo`: both jobs on examples of our own, really solved, with no model and no network."""

import shutil
from argparse import Namespace
from pathlib import Path

from PIL import Image, ImageDraw

from ...schemas.assembly import View
from ...schemas.errors import InputError
from ...schemas.parts import Parts
from .. import api, examples
from ..api import Host
from ..asset.assembly.build import build_asset
from ..blender import files
from ..blender.asset import rig, views
from ..blender.render import capture
from ..examples import SIZE
from ..runtime.storage import outputs
from .main import Result
from .run_output import Invocation, describe_run

MARK = ".design-loop-demo"
WRITTEN = (
    "scene.blend", "result.blend", "target.png", "before.png", "after.png", "match.png",
    "cabinet.png", "asset.png", "asset",
)  # fmt: skip
GAP = 8
"""Pixels between images that stand side by side."""
PHOTO_VIEW = View(
    name="photo",
    location=[1.55, -2.75, 1.5],
    euler_deg=[71, 0, 31],
    lens_mm=62,
    width=SIZE[0],
    height=SIZE[1],
)


def render_target() -> Image.Image:
    """The still life before it is spoiled, in place of the open file."""
    scene = files.empty_scene()
    examples.build(scene, "still_life")
    return capture.render(scene, SIZE)


def render_photo(path: Path) -> None:
    """The cabinet with its doors ajar, in place of the open file."""
    files.empty_scene()
    cabinet = rig.build_rig(build_asset(Parts.read(examples.FOLDER / "cabinet.json")), as_in_photo=True)
    views.render_views(cabinet, [(PHOTO_VIEW, path)])


def demo(args: Namespace, host: Host) -> Result:
    out: Path = args.out
    outputs.check_folder(out)
    if not (out / MARK).exists() and (taken := [name for name in WRITTEN if (out / name).exists()]):
        raise InputError(f"The demo would replace {out / taken[0]}: choose an empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).touch()
    # Without the user's preferences: whatever they have chosen, the demo calls nothing.
    plain, base, invocation = Host(log=host.log), args.dir or out, Invocation(args.program)
    matched, exported = _match(out, base, plain, invocation), _asset(out, base, plain, invocation)
    worst = exported if exported.code and not matched.code else matched
    return Result(f"{matched.text}\n\n{exported.text}", worst.data | {"asset": exported.data}, worst.code)


def _match(out: Path, base: Path, host: Host, invocation: Invocation) -> Result:
    """Render a scene as the target, spoil the scene, and let the loop find the way back."""
    host.log("Rendering the example's target")
    render_target().save(out / "target.png")
    scene = files.empty_scene()
    examples.build(scene, "still_life", "still_life_spoiled")
    files.save_copy(scene, out / "scene.blend")
    request = api.MatchRequest(
        dir=base, name="still_life", target=out / "target.png", out=out / "result.blend"
    )
    run = api.finish(api.start_match(request, scene, host), scene)
    state, result = run.state, describe_run(run, invocation)
    if state.result is not None:
        for name, number in (("before", 0), ("after", state.result)):
            shutil.copyfile(run.folder / f"round-{number}.png", out / f"{name}.png")
        _side_by_side(
            out / "match.png", {name: out / f"{name}.png" for name in ("before", "after", "target")}
        )
        left = (state.rounds[state.result].error or 0) / (state.rounds[0].error or 1)
        result.text += f"\n{left:.2%} of the pixel error is left. See {out / 'match.png'}"
    return result


def _asset(out: Path, base: Path, host: Host, invocation: Invocation) -> Result:
    """Photograph a cabinet, and make an asset of it from the photo, its height and the plain template."""
    host.log("Rendering the example's photo")
    photo = out / "cabinet.png"
    render_photo(photo)
    request = api.AssetRequest(
        dir=base, photo=photo, template="cabinet", height=examples.CABINET_HEIGHT, out=out / "asset", yes=True
    )
    run = api.asset(request, host)
    state, result = run.state, describe_run(run, invocation)
    if state.result and (receipt := state.rounds[state.result].receipt):
        _side_by_side(out / "asset.png", {"photo": photo, "asset": run.folder / receipt.path})
        result.text += f"\nSee {out / 'asset.png'}"
    return result


def _side_by_side(path: Path, images: dict[str, Path]) -> None:
    sheet = Image.new("RGB", ((SIZE[0] + GAP) * len(images) - GAP, SIZE[1]), "white")
    for index, (name, source) in enumerate(images.items()):
        left = index * (SIZE[0] + GAP)
        with Image.open(source) as image:
            sheet.paste(image, (left, 0))
        ImageDraw.Draw(sheet).text(
            (left + 16, SIZE[1] - 46), name.title(), font_size=28, stroke_width=2, stroke_fill="black"
        )
    sheet.save(path)
