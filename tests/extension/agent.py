"""An outside agent, run by Blender's Python with the zip's own SDK. It stops wherever the story must look.

Its arguments: the configuration that the sidebar copied, and the target.
"""

import json
import sys
from pathlib import Path

import anyio

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.mcp_client import build_fit_and_revert, connected

server, target = json.loads(sys.argv[1]), Path(sys.argv[2])


def stop_at(name):
    target.with_name(name).touch()
    sys.stdin.readline()


async def work():
    async with connected(command=[server["command"], *server["args"]], env=server["env"]) as agent:
        assert "No Blender is linked" in await agent.refused("inspect")
        stop_at("refused")
        await build_fit_and_revert(agent, target, stop_at)


anyio.run(work)
