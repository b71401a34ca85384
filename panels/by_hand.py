"""The sub-panels for parts in the viewport."""

CLASSES: tuple[type, ...] = ()


def register() -> None:
    pass


def unregister() -> None:
    pass
