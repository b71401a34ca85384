"""Errors whose message is a sentence for the user."""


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
    return LoopError(f"Cannot use {error.filename or place}: {error.strerror or error}.")
