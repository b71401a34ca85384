"""Refusing what cannot work, before anything is changed."""

from ....agents.providers import readiness
from ....schemas.state import State
from ..context import RunOptions


def check_connection(state: State | None, run_options: RunOptions) -> None:
    generated_meshes = state is not None and state.meshes == "fal"
    readiness.check(run_options.connection, online=run_options.online, generated_meshes=generated_meshes)
