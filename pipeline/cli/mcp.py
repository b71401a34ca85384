"""`mcp`: the server for an outside agent, on a file or linked to the user's open Blender."""

import importlib.util
from argparse import Namespace

from ...agents import processes
from ...schemas.errors import InputError
from .. import api
from ..api import Host
from . import main


def mcp(args: Namespace, host: Host) -> main.Result:
    if importlib.util.find_spec("mcp") is None:
        raise InputError('This needs the MCP SDK: pip install "design-loop[mcp]".')
    from ..mcp import link, server

    settings = api.MatchRequest.from_options(vars(args))
    if settings.scene:
        from ..mcp.on_file import OpenFile  # It loads Blender.

        server.serve(OpenFile(settings, host), args.stdout)
    elif settings != api.MatchRequest(lock=[]):
        raise InputError("These options need a SCENE.blend: an open Blender goes by its own settings.")
    else:
        server.serve(link.LinkCaller(), args.stdout)
    return main.Result("", {})


def serve(kind: str) -> None:
    """For `workers/boot.py`, which Blender's own Python can run where there is no pip command."""
    processes.exit_now(main.main([kind], main.private_stdout(), Host()))
