"""Errors whose message is a sentence for the user."""

import os

WINDOWS_PATH_LIMIT = 247
"""Characters in a folder's path, unless long paths are enabled. A file's may have 12 more."""
SHORTEN = "move the project to a shorter path, or enable long paths in Windows"


class LoopError(Exception):
    """Something went wrong that the user can read about and act on."""

    exit_code = 1


class InputError(LoopError):
    """The user's input cannot be used. Nothing has been changed."""

    exit_code = 2


class CommandError(InputError):
    """A scene command was refused. `code` is one of `transactions.ErrorCode`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def from_system(error: OSError, place: object = "a file") -> LoopError:
    path = error.filename2 or error.filename or place
    sentence = f"Cannot use {path}: {error.strerror or error}."
    if os.name == "nt" and isinstance(error, PermissionError):
        sentence += " If another program has it open, close it there."
    elif os.name == "nt" and isinstance(error, FileNotFoundError) and len(str(path)) > WINDOWS_PATH_LIMIT:
        sentence += f" Its path may be too long: {SHORTEN}."
    return LoopError(sentence)
