"""What the agents of the asset loop are shown."""

from pathlib import Path

from ...agents.roles import prompt
from ...schemas.assembly import RenderViews
from ...schemas.calls import Picture
from ...schemas.parts import Parts
from ...schemas.state import Round, State
from ..runtime.calls.paid_calls import Brief, bullets
from ..runtime.storage.folder import TARGET
from . import exit_rules
from .run_files import iteration

CAPTIONS = {
    "photo": "The model through the photo's own camera.",
    "isometric": "The model from above and to one side.",
}


def _photo(folder: Path) -> tuple[Path, Picture]:
    return folder / TARGET, Picture(file="reference.png", caption="The photo of the product.")


def analyze(folder: Path, state: State) -> Brief:
    assert state.target
    height = state.asset.height
    known = (
        f"The user says that the product is {height:g} m tall at rest. If such a product cannot be, as when "
        "that is its height while open, give the sizes that it really has, and the user will be asked."
        if height
        else "Judge its size from what such products measure."
    )
    size = {"width": state.target.width, "height_px": state.target.height}
    return Brief(prompt("analyze", height=known, notes=bullets(state.notes), **size), [_photo(folder)])


def critic(folder: Path, state: State, round_: Round, parts: Parts, kept: list[str]) -> Brief:
    made = iteration(folder, round_.number)
    pictures = [_photo(folder)]
    for view in RenderViews.read(made / "render_views.json").views:
        caption = CAPTIONS.get(view.name, f"The model from the {view.name}, without perspective.")
        pictures.append(
            (made / "renders" / f"{view.name}.png", Picture(file=f"{view.name}.png", caption=caption))
        )
    earlier = [r for r in exit_rules.current_rounds(state) if r.critique and r is not round_]
    rejected = ["The user rejected this model, so something must change."] if round_.rejected else []
    hidden = {"description", "landmarks", "physics", "locked"}
    text = prompt(
        "critic",
        notes=bullets(rejected + state.notes),
        failures=bullets(check.detail for check in round_.failures),
        history=bullets(f"Round {r.number} scored {r.total:g}. {' '.join(r.remarks())}" for r in earlier),
        kept=", ".join(part.name for part in parts.parts if part.locked or part.name in kept) or "(none)",
        parts="\n".join(part.model_dump_json(exclude=hidden, exclude_none=True) for part in parts.parts),
    )
    return Brief(text, pictures)
