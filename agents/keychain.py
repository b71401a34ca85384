"""Keys in the system's keychain. It may wait for the user to unlock it, so only the agent worker asks."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from typing import Any

from ..schemas.calls import Connection
from ..schemas.errors import LoopError
from .providers import registry
from .providers.entry import IN_KEYCHAIN

SERVICE = "design-loop"
# Named outright, since keyring would otherwise take any plug-in, even one that writes to a file.
_BACKENDS = {"darwin": ("macOS", "Keyring"), "win32": ("Windows", "WinVaultKeyring")}
_OTHER_BACKEND = ("SecretService", "Keyring")


def _backend() -> Any:
    module, name = _BACKENDS.get(sys.platform, _OTHER_BACKEND)
    return getattr(importlib.import_module(f"keyring.backends.{module}"), name)()


@contextlib.contextmanager
def _opened(remedy: str) -> Iterator[Any]:
    try:
        yield _backend()
    except Exception:  # Each system's backend raises errors of its own, whose words might hold the key.
        raise LoopError(f"The system's keychain is locked or missing: {remedy}.") from None


def remember(variable: str, key: str) -> None:
    with _opened(f"the key lasts until Blender closes, or you can set {variable}") as keychain:
        keychain.set_password(SERVICE, variable, key)


def forget(variable: str) -> None:
    with _opened("the key was not removed from it") as keychain:
        if keychain.get_password(SERVICE, variable) is not None:
            keychain.delete_password(SERVICE, variable)


def with_key(connection: Connection, provider_name: str) -> Connection:
    """The connection with this provider's key itself, if it had only `IN_KEYCHAIN` for it."""
    key = registry.lookup(provider_name).key
    if not key or getattr(connection, key.field) != IN_KEYCHAIN:
        return connection
    with _opened("unlock it, or paste the key again") as keychain:
        secret = keychain.get_password(SERVICE, key.variable)
    if not (secret and secret.isascii() and secret.isprintable()):
        raise LoopError(f"The system's keychain has no usable {key.variable}: paste the key again.")
    return connection.model_copy(update={key.field: secret})
