"""The tools on a .blend that this process opens. The file itself is never written."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import bpy

from ...schemas.base import full_path
from ...schemas.errors import InputError
from ...schemas.spec import Spec
from .. import api
from ..blender import files
from ..runtime.control import request_options
from ..runtime.driver import Driver
from ..runtime.tasks import Task
from .catalog import ToolCall, ToolReply
from .tools import Toolbox

WORKING_COPY = "scene.blend"
"""In the session's folder: the scene after the latest change."""


class OpenFile:
    """A `Workplace`, and the server's `Backend`."""

    def __init__(self, settings: api.MatchRequest, host: api.Host) -> None:
        assert settings.scene
        path = full_path(settings.scene)
        # The user's mistakes are for the user to read, now, and not for the agent later.
        scope = request_options.scope(settings)
        request_options.connection(settings, host)
        request_options.limits(settings, host.defaults)
        if settings.spec:
            Spec.read(settings.spec)
        scene = files.open_blend(path)
        for name in (*(scope.objects or ()), *scope.locked):
            if name not in scene.objects:
                raise InputError(f'The scene has no object named "{name}".')
        self._settings, self._host = replace(settings, scene=None, dir=settings.dir or path.parent), host
        self._driver: Driver | None = None
        self._tools = Toolbox(self)

    def host(self) -> api.Host:
        return self._host

    def settings(self) -> api.MatchRequest:
        return self._settings

    def follow(self, driver: Driver) -> None:
        self._driver = driver

    def is_running(self) -> bool:
        return self._driver is not None

    def keep(self, folder: Path) -> str:
        files.save_copy(bpy.context.scene, folder / WORKING_COPY)
        return f"The scene is kept in {folder / WORKING_COPY}."

    def call(self, call: ToolCall, on_stage: Callable[[str], None]) -> Task[ToolReply]:
        self._wind_up()
        return self._tools.call(call, on_stage)

    def step(self) -> None:
        if self._driver:
            self._driver.step()
            self._wind_up()

    def close(self) -> None:
        if self._driver:
            self._driver.abort("The agent left. The run can be resumed.")
            self._wind_up()
        self._tools.close()

    def _wind_up(self) -> None:
        """Once a run has ended, write its report and keep the scene."""
        if (driver := self._driver) and driver.finished:
            self._driver = None
            if driver.run.folder.exists():
                self._tools.keep()
                api.finish(driver, bpy.context.scene)
