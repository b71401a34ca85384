"""Where each part's geometry comes from: its recipe, a generated mesh, or the user's own."""

import shutil
from pathlib import Path

from ...agents import roles
from ...agents.catalog import Catalog
from ...schemas.errors import InputError
from ...schemas.parts import MAX_PARTS, Part, Parts
from ..run.context import Run
from ..run.tasks import Task
from ..scene.glb import check_glb
from . import purchases

IMAGES = "component_images"
MESHES = "component_glbs"


def own_meshes(folder: Path) -> list[Path]:
    found = sorted(
        path for path in folder.glob("*") if path.suffix.lower() == ".glb" and not path.name.startswith(".")
    )
    if not 0 < len(found) <= MAX_PARTS:
        raise InputError(
            f"Meshes are procedural, fal, or a folder of 1 to {MAX_PARTS} GLBs; {folder} has {len(found)}."
        )
    for path in found:
        check_glb(path)
    return found


def copy_meshes(meshes: list[Path], run_folder: Path) -> None:
    (run_folder / MESHES).mkdir(exist_ok=True)
    for path in meshes:
        shutil.copyfile(path, run_folder / MESHES / f"{path.stem}.glb")


def _purchase(parts: Parts, part: Part) -> purchases.Purchase:
    return purchases.Purchase(
        part.description or f"the {part.name.replace('_', ' ')} of this {parts.object}", "part"
    )


def price_of_going_on(run: Run, parts: Parts) -> str:
    state = run.state
    meshes = [_purchase(parts, part) for part in parts.parts] if state.meshes == "fal" else []
    buying = purchases.price(run, meshes, at_most=False)
    critic = Catalog(run.attendance.connection).typical(roles.CRITIC) if state.has_critic else 0
    prices = [f"{buying:.2f} USD for {len(set(meshes))} generated meshes"] * bool(buying)
    prices += [f"{critic:.2f} USD for each critic round"] * bool(critic)
    return f"Going on costs about {' and '.join(prices)}." if prices else "Going on costs nothing here."


def gather(run: Run, parts: Parts) -> Task[dict[str, str]]:
    """For each part that has a mesh file, its path in the run folder."""
    if run.state.meshes == "fal":
        wanted = {part.name: _purchase(parts, part) for part in parts.parts}
        paths = yield from purchases.buy(run, list(wanted.values()), IMAGES, MESHES)
        return {name: paths[purchase] for name, purchase in wanted.items() if purchase in paths}
    if run.state.meshes == "procedural":
        return {}
    files = {_plain(path.stem): path.name for path in sorted((run.folder / MESHES).glob("*.glb"))}
    meshes = {
        part.name: f"{MESHES}/{files[_plain(part.name)]}"
        for part in parts.parts
        if _plain(part.name) in files
    }
    if not meshes:
        names = ", ".join(part.name for part in parts.parts)
        raise InputError(
            f"No GLB is named after a part ({names}): rename the parts in {run.folder / 'parts.json'}."
        )
    for name in set(files.values()) - {Path(path).name for path in meshes.values()}:
        run.warn(f"{name} is named after no part, so it is not used.")
    return meshes


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
