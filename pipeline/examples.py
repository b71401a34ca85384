"""The examples that need no account: a still life to match, and a cabinet to make an asset of."""

import itertools
import json
from pathlib import Path
from typing import Any

import bpy

from ..schemas.errors import LoopError
from ..schemas.transactions import Transaction
from .blender.transactions import execution, journal
from .blender.transactions.edit import Workspace

FOLDER = Path(__file__).parents[1] / "examples"
TARGET, PHOTO = FOLDER / "still_life.jpg", FOLDER / "cabinet.jpg"
SIZE = (640, 480)
CABINET_HEIGHT = 0.9


def build(scene: Any, *examples: str) -> None:
    """Apply these files' commands. A name that the open file has already gets a number."""
    texts = [(FOLDER / f"{example}.json").read_text(encoding="utf-8") for example in examples]
    taken = {*bpy.data.objects.keys(), *bpy.data.materials.keys()}
    for name in taken & {command.get("name") for command in json.loads(texts[0])["commands"]}:
        free = next(new for number in itertools.count(1) if (new := f"{name}.{number:03}") not in taken)
        texts = [text.replace(f'"{name}"', f'"{free}"') for text in texts]
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    for text in texts:
        reply = execution.apply(scene, Transaction.model_validate_json(text), Workspace("example", FOLDER))
        if reply.error:
            raise LoopError(reply.error.sentence())


def remove(scene: Any) -> None:
    """Delete an example's scene, and whatever no other scene uses."""
    objects = [obj for obj in scene.objects if obj.users_scene == (scene,)]
    used = [scene.world, *scene.collection.children_recursive, *(obj.data for obj in objects)]
    used += [slot.material for obj in objects for slot in obj.material_slots]
    bpy.data.batch_remove(objects)
    bpy.data.scenes.remove(scene)
    journal.remove(list({data for data in used if data}), bpy.data.scenes[0])
