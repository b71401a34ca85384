"""Design Loop. Importing the package loads nothing else, so that workers and `--help` start quickly."""


def register() -> None:
    from . import operators, panels

    panels.register()
    operators.register()


def unregister() -> None:
    from . import operators, panels

    operators.unregister()
    panels.unregister()
