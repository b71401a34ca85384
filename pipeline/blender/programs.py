"""Running a scene program in Blender, and applying one outside any run."""

import shutil
import tempfile
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...schemas.base import inside
from ...schemas.commands import Graph, Import
from ...schemas.programs import CompiledProgram, SceneSnapshot
from ...schemas.replies import Order
from ...schemas.transactions import Failure, Reply, Transaction
from ..modeling import array_files
from ..modeling.programs import running
from ..modeling.programs.changes import ProgramChanges, changes
from ..modeling.programs.reference import compact_reference
from ..modeling.programs.source import ProgramError, normalized
from . import asset_libraries, snapshot
from .commands import recipes
from .garbage import with_rare_collections
from .transactions import execution, prepared, revisions
from .transactions.deferred import DeferredWork
from .transactions.edit import Workspace


def run(program: str, scene: SceneSnapshot, folder: Path) -> CompiledProgram:
    """With the user's asset libraries at hand."""
    return running.run(program, scene, folder, partial(asset_libraries.fetch, folder))


def reference(without: Collection[str] = ()) -> str:
    """For a builder: the functions that it can use, and what the asset libraries hold."""
    held = {"asset": asset_libraries.names("object"), "asset_material": asset_libraries.names("material")}
    without = [*without, *(function for function, names in held.items() if not names)]
    lists = [f"{function}() has: {names}" for function, names in held.items() if names]
    heading = ["", "## The user's asset libraries", "Prefer what is here, if it looks like the target's."]
    return "\n".join([compact_reference(without), *(heading + lists if lists else [])])


def apply(scene: Any, program: str, workspace: Workspace) -> Reply:
    """Whole or not at all. Its files go into a temporary folder, so the workspace's is only read."""
    program = normalized(program)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary,
        array_files.in_memory(folder := Path(temporary)),
        with_rare_collections(),
    ):
        try:
            compiled = run(program, snapshot.take(scene, folder, workspace.frame), folder)
            wanted = changes(None, compiled)
            refuse_orders(wanted, program)
            _copy_named_files(wanted, workspace.folder, folder)
            transaction = Transaction.model_validate({"commands": wanted.commands})
            # Nothing here looks at the result, so Blender need not evaluate its modifiers.
            work = DeferredWork()
            for recipe in recipes(transaction.commands, folder):
                if recipe.kind == "materials":  # Like ones are then copied from each other.
                    execution.prepare(recipe)
            reply = execution.apply(scene, transaction, replace(workspace, folder=folder), deferred=work)
            work.finish()
            bpy.data.batch_remove(prepared.unused())
            if reply.error:
                raise wanted.error(reply.error, program)
        except ProgramError as error:
            failure = Failure.model_validate({"code": error.code, "message": str(error)})
            return Reply(revision=revisions.current(scene), error=failure)
    reply.summaries += [compiled.printed.rstrip()] if compiled.printed else []
    return reply


def refuse_orders(wanted: ProgramChanges, program: str) -> None:
    for command, line in zip(wanted.commands, wanted.lines, strict=True):
        if isinstance(command, Order):
            raise ProgramError("Only a run's builder can order a mesh.", program, line)


def _copy_named_files(wanted: ProgramChanges, source: Path, target: Path) -> None:
    names = [command.file for command in wanted.commands if isinstance(command, Import)]
    nodes = (node for command in wanted.commands if isinstance(command, Graph) for node in command.nodes)
    for name in {*names, *(node.image for node in nodes if node.image)}:
        if (original := inside(source, name)).is_file():
            inside(target, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, inside(target, name))
