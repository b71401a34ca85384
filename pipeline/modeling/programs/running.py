"""Running a program, from its text to its commands."""

from pathlib import Path

from ....schemas.programs import CompiledProgram, SceneSnapshot


def run(program: str, scene: SceneSnapshot, folder: Path) -> CompiledProgram:
    """Array files go into `folder`, the run's. Raises a `ProgramError`, and has then written nothing.

    It blocks for seconds, so a window leaves it to a worker. `blender/snapshot.py` has
    `take(scene, folder, size) -> SceneSnapshot`, and `reference.py` here has `compact_reference() -> str`.
    """
    raise NotImplementedError
