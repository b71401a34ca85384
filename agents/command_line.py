"""Command lines as each system writes them."""

import ctypes
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

_USUAL_FOLDERS = ("~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin")
"""Where agents are installed. A Blender that is started from the desktop may lack them in its PATH."""
_PLAIN_ON_WINDOWS = re.compile(r"[\w\\/:.+-]+")


def split(command: str) -> list[str]:
    """The command's words. Raises ValueError for an unclosed quote."""
    if sys.platform != "win32":
        return shlex.split(command)
    if not command.strip():
        return []
    if command.replace('\\"', "").count('"') % 2 and command.count('"') % 2:
        raise ValueError("No closing quotation")
    parse, count = ctypes.WinDLL("shell32").CommandLineToArgvW, ctypes.c_int()
    parse.restype = ctypes.POINTER(ctypes.c_wchar_p)
    array = parse(command.strip(), ctypes.byref(count))
    words = array[: count.value]
    ctypes.WinDLL("kernel32").LocalFree(array)
    return words


def join(words: list[str]) -> str:
    """For the user to paste into a shell. Windows's cmd knows no single quotes."""
    return " ".join(map(_quote_for_windows, words)) if os.name == "nt" else shlex.join(words)


def _quote_for_windows(word: str) -> str:
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # Backslashes escape only before a quote. A doubled quote, unlike \", keeps cmd inside the quotation.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'


def find_program(name: str) -> Path | None:
    """On Windows, npm puts a script for other shells beside its `.cmd`, under the bare name."""
    suffixes = [".exe", ".cmd", ".bat", ""] if os.name == "nt" and not Path(name).suffix else [""]
    path = os.pathsep.join([*os.get_exec_path(), *map(os.path.expanduser, _USUAL_FOLDERS)])
    found = next(filter(None, (shutil.which(name + suffix, path=path) for suffix in suffixes)), None)
    return Path(found).absolute() if found else None


def for_launching(words: list[str]) -> tuple[list[str] | str, dict[str, str]]:
    """What to start, and with which environment, so that every word arrives as it is.

    Windows runs a batch file through cmd, which would act on a & or a % in a folder's name. It does not
    read again what a variable expands to, so the words travel in one.
    """
    if os.name != "nt" or Path(words[0]).suffix.lower() not in (".cmd", ".bat"):
        return words, dict(os.environ)
    shell = _quote_for_windows(os.environ["COMSPEC"])
    return f'{shell} /d /v:off /s /c "%DESIGN_LOOP_WORDS%"', os.environ | {"DESIGN_LOOP_WORDS": join(words)}
