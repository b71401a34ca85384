"""Where a round keeps its program, and which earlier round's program a new one builds on."""

from pathlib import Path

from ...schemas.base import remove_file, write_atomic
from ...schemas.state import Round, State
from ..modeling.programs import source

PROGRAM = "program.py"
"""The whole program as of that round. It is only ever run as part of a later round's."""
COMPILED = "compiled.json"
"""Its commands by section, from which a later round tells what it has changed."""
SNAPSHOT = "snapshot.json"
"""In the first round with a program: the scene as programs see it."""
DRAFTS = "drafts"
"""The results of trying programs, until the round is recorded."""
FIT = "fit.json"


def round_folder(folder: Path, number: int) -> Path:
    return folder / "rounds" / str(number)


def lineage(state: State) -> list[Round]:
    """The rounds that the next one builds on, oldest first."""
    rounds = [state.rounds[state.current]]
    while (parent := rounds[0].parent) is not None:
        rounds.insert(0, state.rounds[parent])
    return rounds


def programmed(folder: Path, state: State) -> list[Round]:
    """Those of them that have a program."""
    return [round_ for round_ in lineage(state) if (round_folder(folder, round_.number) / PROGRAM).exists()]


def current_program(folder: Path, state: State) -> str:
    rounds = programmed(folder, state)
    return source.read(round_folder(folder, rounds[-1].number) / PROGRAM) if rounds else ""


def store_program(into: Path, program: str, compiled: Path | None) -> None:
    """With no program, clears what an attempt that never became the round has left."""
    if compiled is None:
        remove_file(into / PROGRAM)
    else:
        write_atomic(into / COMPILED, compiled.read_bytes())
        write_atomic(into / PROGRAM, program.encode())
