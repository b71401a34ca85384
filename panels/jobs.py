"""The parts of the sidebar that differ by job. Each job has a module here that draws them."""

from pathlib import Path
from typing import Any, Protocol

from . import asset, edit, match


class JobPanels(Protocol):
    ROUND_COLUMNS: int
    """0 if the job shows its rounds in its own way."""

    def draw_goal(self, form: Any, context: Any, settings: Any) -> None:
        """What the job is to do with the image, above it."""

    def draw_inputs(self, form: Any, context: Any, settings: Any) -> None:
        """The settings below the image."""

    def uses_model(self, settings: Any) -> bool:
        """Whether the provider matters to these settings. It is hidden if not."""

    def draw_model_options(self, form: Any, settings: Any) -> None:
        """The settings below the provider, shown only if that has a model."""

    def buys_meshes(self, settings: Any) -> bool: ...

    def draw_start(self, row: Any, context: Any, settings: Any) -> None: ...

    def draw_needs(self, layout: Any, context: Any, settings: Any) -> None:
        """What keeps a run from starting, each with the button that supplies it."""

    def draw_finished(self, box: Any, context: Any, state: Any) -> None:
        """What can be done with a run that has ended."""

    def draw_advanced(self, layout: Any, form: Any, context: Any) -> None: ...

    def run_name(self, folder: Path, state: Any) -> str:
        """In the list of runs, before its number."""


_PANELS: dict[str, JobPanels] = {"match": match, "asset": asset, "edit": edit}


def panels_of(settings_or_state: Any) -> JobPanels:
    return _PANELS[settings_or_state.job]
