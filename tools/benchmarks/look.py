"""Benchmark of Look: light one scene like a render of another, and compare with that rig's true effect.

    python tools/benchmarks/look.py --out DIR [--seeds ...] [--same-backdrop]
    python tools/benchmarks/look.py --out DIR --photos IMAGE...

Each seed draws two scenes and two rigs. The reference is the first scene under the first rig, the start is
the second scene under the second rig, and the truth is the second scene under the first rig. With `--photos`,
a whole run lights a product shot like each image, and its pictures are left in DIR to be judged.
"""

import argparse
import statistics
import time
from pathlib import Path

import bpy
import numpy as np
from design_loop.pipeline import api
from design_loop.pipeline.blender.transactions import execution
from design_loop.pipeline.blender.transactions.edit import Edit, Workspace
from design_loop.pipeline.match.fitting import open_image
from design_loop.pipeline.match.look.blending import commands_at
from design_loop.pipeline.match.look.solving import solve_look
from design_loop.schemas.transactions import Transaction
from fit import shoot
from look_scenes import light, product_shot, random_rig, random_scene

# Seeds below 100 are for development. These are never used for tuning.
REPORTED_SEEDS = list(range(501, 521))
VIEWS = ("AgX", "Filmic", "Standard")
REFERENCE_WIDTH, SCORING_WIDTH = 320, 160


def error_left(seed: int, out: Path, *, same_backdrop: bool) -> float:
    """The result's mean squared difference from the truth, as a share of the start's."""
    first, second, view = 2 * seed, 2 * seed + 1, VIEWS[seed % len(VIEWS)]
    paths = {name: out / f"{seed}-{name}.png" for name in ("reference", "truth", "start", "result")}
    random_scene(first, second if same_backdrop else first, view)
    light(random_rig(first))
    shoot(paths["reference"], REFERENCE_WIDTH)
    random_scene(second, second, view)
    light(random_rig(first))
    truth = shoot(paths["truth"], SCORING_WIDTH)
    light(random_rig(second))
    start = shoot(paths["start"], SCORING_WIDTH)
    scene, workspace = bpy.context.scene, Workspace("benchmark", out, keeps_history=False)
    plan = solve_look(Edit(scene, workspace).guard, open_image(paths["reference"]))
    reply = execution.apply(scene, Transaction(commands=commands_at(plan, 1)), workspace)
    assert reply.error is None, reply.error
    result = shoot(paths["result"], SCORING_WIDTH)
    return float(np.mean((result - truth) ** 2) / np.mean((start - truth) ** 2))


def light_product(photos: list[Path], out: Path) -> None:
    product_shot()
    bpy.context.scene.render.resolution_x, bpy.context.scene.render.resolution_y = 1600, 1200
    bpy.ops.wm.save_as_mainfile(filepath=str(out / "product.blend"))
    for photo in photos:
        started = time.monotonic()
        request = api.MatchRequest(scene=out / "product.blend", target=photo, goal="look", name=photo.stem)
        request.out = out / f"{photo.stem}.blend"
        run = api.match(request)
        print(f"{run.folder} in {time.monotonic() - started:.0f} s: {run.state.message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=REPORTED_SEEDS)
    parser.add_argument(
        "--same-backdrop", action="store_true", help="the two scenes differ only in their props"
    )
    parser.add_argument("--photos", type=Path, nargs="+")
    args = parser.parse_args()
    out = args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    if args.photos:
        light_product(args.photos, out)
        return
    shares = [error_left(seed, out, same_backdrop=args.same_backdrop) for seed in args.seeds]
    print(
        "Error left:",
        ", ".join(f"{seed}: {share:.0%}" for seed, share in zip(args.seeds, shares, strict=True)),
    )
    worse = sum(share > 1 for share in shares)
    print(f"Median {statistics.median(shares):.1%}; {worse} of {len(shares)} got worse.")


if __name__ == "__main__":
    main()
