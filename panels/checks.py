"""The Checks sub-panel."""

CLASSES: tuple[type, ...] = ()


def register() -> None:
    pass


def unregister() -> None:
    pass
