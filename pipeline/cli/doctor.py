"""`doctor`: tries each thing that a run depends on. It opens no connection."""

import importlib.metadata
import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import bpy
from PIL import Image

from ...agents.providers import readiness
from ...schemas.base import full_path
from ...schemas.calls import Connection
from ...schemas.errors import LoopError
from .. import api, examples
from ..api import Host
from ..blender import files
from ..runtime.control import request_options
from ..runtime.storage import folder
from .main import Result

LIBRARIES = ("pydantic", "httpx2", "fal-client", "pillow", "jsonschema", "filelock")


def doctor(args: Namespace, host: Host) -> Result:
    connection = request_options.connection(api.RunRequest.from_options(vars(args)), host)
    trials: dict[str, Callable[[], str]] = {
        "Blender": _blender,
        "Libraries": lambda: ", ".join(f"{name} {importlib.metadata.version(name)}" for name in LIBRARIES),
        "Run folder": lambda: _writable(args.dir or Path()),
        "Workers": _workers,
        "Provider": lambda: _provider(connection, online=host.online),
    }
    findings = []
    for name, trial in trials.items():
        try:
            findings.append({"check": name, "pass": True, "detail": trial()})
        except (LoopError, ImportError) as error:
            findings.append({"check": name, "pass": False, "detail": str(error)})
    healthy = all(finding["pass"] for finding in findings)
    text = "\n".join(f"{'ok  ' if f['pass'] else 'FAIL'} {f['check']}: {f['detail']}" for f in findings)
    return Result(text, {"status": "done" if healthy else "failed", "checks": findings}, 0 if healthy else 1)


def _blender() -> str:
    import _cycles

    return f"{bpy.app.version_string}, {'with' if _cycles.with_openimagedenoise else 'without'} a denoiser"


def _writable(base: Path) -> str:
    folder.discard(folder.create(base, "doctor"))
    return f"{full_path(base)} is writable"


def _workers() -> str:
    """A real run, as far as its first mailbox request, needs both workers and a render."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        target, scene = Path(name, "target.png"), files.empty_scene()
        examples.build(scene, "still_life")
        Image.new("RGB", (32, 24), "gray").save(target)
        # A blank command overrides any that the environment names.
        request = api.MatchRequest(
            dir=Path(name), name="doctor", target=target, provider="mailbox", agent_command=" "
        )
        state = api.finish(api.start_match(request, scene), scene).state
    if state.exit_reason != "reply":
        raise LoopError(state.message)
    return f"both started, and a test render came back, in {state.seconds:.1f} s"


def _provider(connection: Connection, *, online: bool) -> str:
    readiness.check(connection, online=online, generated_meshes=False)
    key = "set" if connection.api_key else "not set"
    return f"{connection.provider}; the API key is {key}; online access is {'on' if online else 'off'}"
