"""What a run's transactions did to the scene, in a few plain sentences."""

from pathlib import Path
from typing import Any

from ...schemas import commands as c
from ...schemas.errors import InputError
from ...schemas.transactions import Transaction
from .html import stored_file
from .wording import some

MOST_NAMED = 5
BUILT, LIT, CAMERA = "Built", "Changed the lighting:", "Changed the camera"
SURFACED, MOVED, RESHAPED, HID = "Changed the surface of", "Moved", "Reshaped", "Hid or showed"
TEXTURED = "Took textures from the target for"
VERBS = (BUILT, CAMERA, LIT, TEXTURED, SURFACED, MOVED, RESHAPED, HID)
_BY_PROPERTY = {"light": LIT, "camera": CAMERA, "location": MOVED, "rotation": MOVED, "visible": HID}


def sentences(folder: Path, request_ids: list[str]) -> list[str]:
    """A transaction whose file is missing or damaged is left out."""
    commands = [command for request_id in request_ids for command in _commands(folder, request_id)]
    deeds: dict[str, list[str]] = {verb: [] for verb in VERBS}
    for verb, names in map(_deed, commands):
        deeds[verb] += names
    # Nothing more is said of what the run made, nor that a camera or a light which it changed has moved.
    made = {command.name for command in commands if isinstance(command, c.NewObject | c.Material | c.Section)}
    for verb in (SURFACED, MOVED, RESHAPED, HID):
        covered = {*made, *deeds[LIT], *deeds[CAMERA]}
        deeds[verb] = [name for name in deeds[verb] if name not in covered]
    return [
        f"{verb}." if verb == CAMERA else f"{verb} {some(list(dict.fromkeys(names)), MOST_NAMED)}."
        for verb, names in deeds.items()
        if names
    ]


def _commands(folder: Path, request_id: str) -> list[Any]:
    path = stored_file(folder, f"rounds/{request_id.partition('-')[0]}/{request_id}.json")
    try:
        return Transaction.read(path).commands if path else []
    except InputError:
        return []


def _deed(command: Any) -> tuple[str, list[str]]:
    """A verb, and what it was done to."""
    match command:
        case c.Camera():
            return CAMERA, [command.name]
        case c.PhotoCamera():
            return CAMERA, [""]
        case c.Light():
            return LIT, [command.name]
        case c.World() | c.Set(kind="world"):
            return LIT, ["the world"]
        case c.Set(kind="scene"):
            return LIT, ["the exposure"]
        case c.Set(kind="material"):
            return SURFACED, [str(command.name)]
        case c.Set():
            return _BY_PROPERTY.get(command.property.partition(".")[0], RESHAPED), [str(command.name)]
        case c.Section() | c.NewObject(parent=None):  # A section's pieces are not named one by one.
            return BUILT, [command.name]
        case c.ImageTexture():
            return TEXTURED, [command.object]
        case c.Assign():
            return SURFACED, command.objects
        case c.LookAt() | c.StandOn() | c.PlaceAtPixel():
            return MOVED, [command.object]
    return BUILT, []
