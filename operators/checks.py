"""The Check button, and selecting what a check complains of."""

CLASSES: tuple[type, ...] = ()


def register() -> None:
    pass


def unregister() -> None:
    pass
