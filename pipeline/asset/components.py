"""Where each part's geometry comes from: its recipe, a generated mesh, or the user's own."""

import re
import shutil
import unicodedata
from pathlib import Path

from ...agents import roles
from ...agents.catalog import Catalog
from ...schemas.errors import InputError
from ...schemas.parts import MAX_PARTS, Part, Parts
from ..blender.glb import check_glb
from ..runtime.calls import mesh_generation
from ..runtime.context import Run
from ..runtime.tasks import Task

IMAGES = "component_images"
MESHES = "component_glbs"
MESH_SERVICE = "part"
OTHER_FORMATS = (".gltf", ".obj", ".fbx", ".stl", ".ply", ".dae", ".usd", ".usda", ".usdc", ".usdz")


def own_meshes(folder: Path) -> list[Path]:
    """The GLBs in the user's folder, each one checked."""
    files = sorted(path for path in folder.glob("*") if not path.name.startswith("."))
    found = [path for path in files if path.suffix.lower() == ".glb"]
    stems = [path.stem for path in found]
    for path in files:
        if path.suffix.lower() in OTHER_FORMATS and _letters_and_digits(path.stem) not in map(
            _letters_and_digits, stems
        ):
            raise InputError(
                f"{path.name} is not a GLB: import it into Blender and export it as glTF Binary (.glb), "
                f"or move it out of {folder}."
            )
        if path in found and stems.count(path.stem) > 1:
            raise InputError(f'{folder} has two GLBs named "{path.stem}": keep one.')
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


def description_of(parts: Parts, part: Part) -> str:
    return part.description or f"the {part.name.replace('_', ' ')} of this {parts.object}"


def _purchase(parts: Parts, part: Part) -> mesh_generation.Purchase:
    return mesh_generation.Purchase(description_of(parts, part), MESH_SERVICE)


def price_of_going_on(run: Run, parts: Parts) -> str:
    state = run.state
    meshes = [_purchase(parts, part) for part in parts.parts] if state.meshes == "fal" else []
    buying = mesh_generation.price(run, meshes, at_most=False)
    critic = Catalog(run.options.connection).typical(roles.CRITIC) if state.has_critic else 0
    prices = []
    if buying:
        prices.append(f"{buying:.2f} USD for {len(set(meshes))} generated meshes")
    if critic:
        prices.append(f"{critic:.2f} USD for each critic round")
    return f"Going on costs about {' and '.join(prices)}." if prices else "Going on costs nothing here."


def mesh_files(run: Run, parts: Parts) -> Task[dict[str, str]]:
    """For each part that has a mesh file, its path in the run folder."""
    if run.state.meshes == "fal":
        wanted = {part.name: _purchase(parts, part) for part in parts.parts}
        paths = yield from mesh_generation.buy(run, list(wanted.values()), IMAGES, MESHES)
        return {name: paths[purchase] for name, purchase in wanted.items() if purchase in paths}
    if run.state.meshes == "procedural":
        return {}
    return _own_files(run, parts)


def _own_files(run: Run, parts: Parts) -> dict[str, str]:
    folder, names = run.folder / MESHES, [part.name for part in parts.parts]
    stems = [path.stem for path in sorted(folder.glob("*.glb"))]
    remedy = f"rename the parts in {run.folder / 'parts.json'} or the files in {folder}, then resume"
    matched = match_names(names, stems, remedy)
    unused = ", ".join(f"{stem}.glb" for stem in stems if stem not in matched.values())
    bare = ", ".join(name for name in names if name not in matched)
    if unused and bare:
        raise InputError(
            f"No part is named like {unused}, while there is no GLB for {bare}. "
            f"To go on, {remedy}. A file that is not needed can be deleted there."
        )
    if unused:
        run.warn(f"Every part has its mesh, and so these are not used: {unused}.")
    return {name: f"{MESHES}/{matched[name]}.glb" for name in names if name in matched}


def match_names(names: list[str], stems: list[str], remedy: str) -> dict[str, str]:
    """Each part's file. A closer match goes first, and two that are equally close are an error."""
    matched: dict[str, str] = {}
    for key in (_nfc, _caseless, _words, _letters_and_digits):
        for spelling in dict.fromkeys(map(key, stems)):
            wanting = [name for name in names if name not in matched and key(name) == spelling]
            offered = [stem for stem in stems if stem not in matched.values() and key(stem) == spelling]
            if wanting and offered and len(wanting) + len(offered) > 2:
                files = " and ".join(f"{stem}.glb" for stem in offered)
                raise InputError(f"It is unclear how {files} should go to {' or '.join(wanting)}: {remedy}.")
            matched |= dict(zip(wanting, offered, strict=False))
    return matched


def _nfc(name: str) -> str:
    """macOS spells an accented letter in a file's name as two characters."""
    return unicodedata.normalize("NFC", name)


def _caseless(name: str) -> str:
    return _nfc(name).casefold()


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _caseless(name)))


def _letters_and_digits(name: str) -> str:
    return _words(name).replace(" ", "")
