"""A program's text: reading it, parsing it, and errors that point into it."""

import ast
import io
import re
import tokenize
import warnings
from pathlib import Path
from typing import NamedTuple

from ....schemas.errors import CommandError, InputError

MAX_CHARACTERS = 400_000
MAX_QUOTED = 100
"""Characters of the line that an error shows."""
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Replacement(NamedTuple):
    line: int
    start: int
    end: int
    """In bytes of UTF-8."""
    text: str


class ProgramError(CommandError):
    """A program failed or passed a limit. The message is one sentence, after the line that it is about."""

    def __init__(self, reason: str, text: str = "", line: int | None = None, code: str = "bad_value") -> None:
        lines = text.split("\n")
        message = reason
        if line and line <= len(lines):
            quoted = lines[line - 1].strip()
            quoted = quoted if len(quoted) <= MAX_QUOTED else f"{quoted[:MAX_QUOTED]}…"
            message = f"Line {line} (`{quoted}`): {reason}"
        super().__init__(code, message)
        self.reason, self.line = reason, line


def read(path: Path) -> str:
    """In the encoding that the file declares, by a byte order mark or a comment, or else in UTF-8."""
    try:
        with path.open("rb") as file:
            content = file.read(4 * MAX_CHARACTERS + 4)
        if content.startswith(_UTF_16_MARKS):
            return content.decode("utf-16")
        return content.decode(tokenize.detect_encoding(io.BytesIO(content).readline)[0])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (SyntaxError, UnicodeError):
        raise InputError(f"{path} is not text in UTF-8: save it with that encoding.") from None


def normalized(text: str) -> str:
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))


def parse(text: str) -> ast.Module:
    if len(text) > MAX_CHARACTERS:
        raise ProgramError(f"A program may have at most {MAX_CHARACTERS:,} characters.", code="too_large")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        raise ProgramError(
            f"This is not valid Python: {error.msg.rstrip('.')}.", text, error.lineno
        ) from None
    except ValueError:
        raise ProgramError("The program holds characters that are not text.") from None
    except (RecursionError, MemoryError):
        raise ProgramError("The program is nested too deeply.", code="too_large") from None


def refuse_endless_loops(module: ast.Module, text: str) -> None:
    """Only the plainest, but at once. The sandbox's limits stop the rest."""
    for loop in (node for node in ast.walk(module) if isinstance(node, ast.While)):
        always = isinstance(loop.test, ast.Constant) and loop.test.value
        if always and not any(isinstance(n, ast.Break | ast.Return | ast.Raise) for n in ast.walk(loop)):
            raise ProgramError("This loop never ends.", text, loop.lineno, "too_large")


def called_name(node: ast.AST) -> str | None:
    """The function's name, if this is a call of a plain name."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None
