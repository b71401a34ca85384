"""A stage with fewer free properties."""

from collections.abc import Callable
from typing import Any, cast

from .protocol import FreeProperty, PropertyKey, Stage

Filter = Callable[[PropertyKey, FreeProperty], bool]


class RestrictedStage:
    """Passes everything else on to the stage that it wraps."""

    def __init__(self, stage: Stage, free: Filter) -> None:
        self._stage = stage
        self.settings = {key: setting for key, setting in stage.settings.items() if free(key, setting)}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stage, name)


def restricted_stage(stage: Stage, free: Filter) -> Stage:
    return cast(Stage, RestrictedStage(stage, free))
