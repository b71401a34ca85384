"""The result that a run has handed to the user, and whether it is still there."""

from dataclasses import dataclass
from pathlib import Path

from ...schemas.base import full_path
from ...schemas.state import State
from .integrity import output_changes
from .job_description import describe
from .wording import some

MOST_FILES_NAMED = 4


@dataclass(frozen=True)
class Delivery:
    path: Path
    complete: bool
    warnings: list[str]


def has_delivered(state: State) -> bool:
    """Until then, whatever lies at its output was there before."""
    if not (state.output and state.output.fingerprint) or state.result is None:
        return False
    return describe(state).has_written_result(state)


def delivery(folder: Path, state: State) -> Delivery | None:
    if not (state.output and has_delivered(state)):
        return None
    path = full_path(folder / state.output.path)
    if not path.exists():
        return Delivery(path, False, [f"The result {path} has been deleted or moved."])
    try:
        found = output_changes(folder, state.output)
    except OSError as error:
        return Delivery(path, True, [f"The result {path} cannot be read: {error.strerror}."])
    warnings = []
    if found.replaced:
        warnings.append(f"Another run has since exported to {path}.")
    if found.missing:
        warnings.append(f"Files of the result are missing: {some(found.missing, MOST_FILES_NAMED)}.")
    if found.edited:
        warnings.append(
            f"The result has been changed since the run wrote it: {some(found.edited, MOST_FILES_NAMED)}."
        )
    return Delivery(path, not found.missing, warnings)
