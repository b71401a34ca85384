"""Running a program, from its text to its commands."""

from pathlib import Path
from typing import NoReturn

from pydantic import ValidationError

from ....schemas.base import explain
from ....schemas.errors import CommandError
from ....schemas.programs import AssetKind, CompiledProgram, SceneSnapshot
from ..array_files import ArrayBatch
from . import sandbox
from .call_sites import numbered
from .compiler import Compiler
from .dispatch import Dispatcher, all_entries
from .source import ProgramError, normalized
from .state import AssetSource, ProgramState


def _no_library(kind: AssetKind, name: str) -> NoReturn:
    raise CommandError("not_found", f'No asset library has the {kind} "{name}".')


def run(
    program: str, scene: SceneSnapshot, folder: Path, library: AssetSource = _no_library
) -> CompiledProgram:
    """Array files go into `folder`, the run's. Raises a `ProgramError`, and has then written none.

    It blocks for seconds, so a window leaves it to a worker.
    """
    text, state, arrays = normalized(program), ProgramState(scene, folder, library), ArrayBatch()
    calls = numbered(text, all_entries())
    printed = sandbox.execute(text, calls, Dispatcher(state, calls.sites).answer)
    try:
        compiled = Compiler(state, arrays).program(printed)
    except ValidationError as error:
        raise ProgramError(
            f"Something is far too large, too small or too distant ({explain(error)})."
        ) from None
    arrays.write(folder)
    return compiled
