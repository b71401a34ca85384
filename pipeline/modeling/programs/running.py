"""Running a program, from its text to its commands."""

from pathlib import Path

from pydantic import ValidationError

from ....schemas.base import explain
from ....schemas.programs import CompiledProgram, SceneSnapshot
from ..array_files import ArrayBatch
from . import sandbox
from .call_sites import numbered
from .compiler import Compiler
from .dispatch import Dispatcher, all_entries
from .source import ProgramError, normalized
from .state import ProgramState


def run(program: str, scene: SceneSnapshot, folder: Path) -> CompiledProgram:
    """Array files go into `folder`, the run's. Raises a `ProgramError`, and has then written nothing.

    It blocks for seconds, so a window leaves it to a worker.
    """
    text, state, arrays = normalized(program), ProgramState(scene, folder), ArrayBatch()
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
