"""Questions about an asset's overall size, which `--yes` never answers. To approve is to resize."""

from pathlib import Path

import numpy as np

from ...schemas.base import remove_file
from ...schemas.parts import Parts
from ...schemas.spec import SIZES
from ...schemas.state import AssetOptions, State
from ..runtime import specs
from ..runtime.context import Run
from .checks.gates import SIZE_GUESS_FACTOR, size_assertions
from .parts.edits import scaled_to_height
from .parts.plausibility import advice, is_doubtful, overall_size
from .review import refit
from .run_files import PARTS, PROPOSAL

UNSCALED = "height-pending"
"""An empty file, there until the parts have been scaled to the user's height."""
SAME_SIZE = 0.05
"""A correction that changes no side by more than this share is not a resize."""
CRITICS_SIZE = "You took the critic's size."
_ANSWERS = "Approve to resize, or reject to keep the size."


def expect_height(folder: Path) -> None:
    (folder / UNSCALED).touch()


def apply_height(run: Run) -> None:
    """Scale a new run's parts to the user's height, asking first if that is wildly unlike their own."""
    options, pending = run.state.asset, run.folder / UNSCALED
    if not pending.exists():
        return
    if options.height and not _is_wanted(run, Parts.read(run.folder / PARTS), options.height):
        options.height = None
        run.save()
    if options.height:
        files = [run.folder / name for name in (PARTS, PROPOSAL)]
        scaled = {file: scaled_to_height(Parts.read(file), options.height) for file in files if file.exists()}
        refit.rescale(run.folder, options.height)
        for file, parts in scaled.items():
            parts.write(file)
    remove_file(pending)


def change_height(state: State, height: float) -> None:
    """The third answer to a doubted height."""
    state.asset = AssetOptions.parse(state.asset.model_dump() | {"height": height}, source="Options")


def allows_correction(run: Run, before: Parts, after: Parts, inputs_hash: str) -> bool:
    """Whether the critic may resize the whole. If the spec that we derived forbids it, the user is asked."""
    state, size = run.state, overall_size(after)
    assert state.seal
    own = {one.name for one in state.own_spec.assertions} if state.own_spec else set()
    ranges = {one.name: one.range for one in state.seal.spec.assertions if one.name not in own}
    if state.asset.height and "height" in ranges:  # A small miss is the critic's to mend: the user measured.
        ranges["height"] = ranges["height"][0] / SIZE_GUESS_FACTOR, ranges["height"][1] * SIZE_GUESS_FACTOR
    missed = [
        name for name, side in zip(SIZES, size, strict=True)
        if name in ranges and not ranges[name][0] <= side <= ranges[name][1]
    ]  # fmt: skip
    if not missed or np.allclose(size, overall_size(before), rtol=SAME_SIZE):
        return True
    message = f"The critic would make the product {_metres(size)} instead of {_metres(overall_size(before))}."
    if run.decide("size", f"{inputs_hash}-{state.seal.version}", f"{message} {_ANSWERS}").answer != "approve":
        return False
    state.asset.height = None
    specs.override(run, [one for one in size_assertions(after) if one.name not in own], CRITICS_SIZE)
    return True


def _is_wanted(run: Run, parts: Parts, height: float) -> bool:
    """Whether the user's height is plausible, or they have confirmed it."""
    from_template = run.state.asset.from_template
    if not is_doubtful(parts, height, from_template=from_template):
        return True
    size = overall_size(parts)
    sizes = (
        f"A height of {height:g} m, with everything shut, would make the product "
        f"{_metres(size * height / size[2])}, but its parts measure {_metres(size)}."
    )
    sentences = filter(None, [sizes, advice(parts, height, from_template=from_template), _ANSWERS])
    return run.decide("size", height, " ".join(sentences)).answer == "approve"


def _metres(size: np.ndarray) -> str:
    return f"{' x '.join(f'{side:.3g}' for side in size)} m"
