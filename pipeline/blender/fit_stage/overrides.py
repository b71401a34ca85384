"""Temporary changes to Blender data."""

from contextlib import ExitStack
from typing import Any

from .. import rna


class Overrides(ExitStack):
    """Undoes its changes on exit, last first."""

    def set(self, holder: Any, **values: Any) -> None:
        """Properties that this version of Blender lacks are skipped."""
        for name, value in values.items():
            if hasattr(holder, name):
                self.enter_context(rna.overridden([(holder, {name: value})]))

    def file_format(self, settings: Any, name: str, **values: Any) -> None:
        # A change of format resets the mode and the depth, so those are put back after it.
        self.set(settings, color_mode=settings.color_mode)
        if settings.color_depth:
            self.set(settings, color_depth=settings.color_depth)
        self.set(settings, file_format=settings.file_format)
        self.set(settings, media_type="MULTI_LAYER_IMAGE" if name.endswith("MULTILAYER") else "IMAGE")
        settings.file_format = name
        self.set(settings, color_mode="RGB", **values)
