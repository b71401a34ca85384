"""Opening a run's report, and starting a blind rating."""

CLASSES: tuple[type, ...] = ()


def register() -> None:
    pass


def unregister() -> None:
    pass
