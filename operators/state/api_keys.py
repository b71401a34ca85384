"""The keys that the user pasted, and which ones the system's keychain holds.

A key is kept outside Blender's data, which is saved, and is never shown again, not even in a tooltip. Each
goes by the name of its environment variable.
"""

import os
from typing import Any

from ...agents.providers.entry import IN_KEYCHAIN

MASK = "*" * 12
pasted: dict[str, str] = {}
keychain_problems: dict[str, str] = {}
"""Why a key could not be remembered or forgotten."""
in_transit: set[str] = set()
"""The keys for which the keychain has yet to answer."""


def forget_pasted() -> None:
    pasted.clear()
    keychain_problems.clear()


def paste(variable: str, value: str) -> None:
    if value != MASK:
        pasted[variable] = value.strip()
        keychain_problems.pop(variable, None)


def remembered(chosen: Any) -> set[str]:
    """The preferences keep the names, since asking the keychain could make Blender wait for a password."""
    return set(chosen.remembered_keys.split())


def set_remembered(chosen: Any, variable: str, is_remembered: bool) -> None:
    others = remembered(chosen) - {variable}
    chosen.remembered_keys = " ".join(sorted(others | {variable} if is_remembered else others))


def for_runs(chosen: Any) -> dict[str, str]:
    in_keychain = dict.fromkeys(remembered(chosen), IN_KEYCHAIN)
    return in_keychain | {variable: key for variable, key in pasted.items() if key}


def exists(chosen: Any, variable: str) -> bool:
    return variable in for_runs(chosen) or bool(os.environ.get(variable))
