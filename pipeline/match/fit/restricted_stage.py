"""A stage with fewer free properties, or another view transform."""

from collections.abc import Callable
from typing import Any, cast

from ...vision.view_transform import ViewTransform
from .protocol import Key, Setting, Stage


class _Restricted:
    def __init__(self, stage: Stage, settings: dict[Key, Setting], view: ViewTransform) -> None:
        self._stage, self.settings, self.view = stage, settings, view

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stage, name)


def restricted_stage(
    stage: Stage, free: Callable[[Key, Setting], bool], view: ViewTransform | None = None
) -> Stage:
    settings = {key: setting for key, setting in stage.settings.items() if free(key, setting)}
    return cast(Stage, _Restricted(stage, settings, view or stage.view))
