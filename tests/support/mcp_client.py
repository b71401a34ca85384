"""The official MCP client, and the work that it must be able to do on a file and in a window alike."""

import base64
import contextlib
import io
import os
import sys

import numpy as np
from mcp import Client, StdioServerParameters
from PIL import Image

COMMAND = [sys.executable, "-c", "from design_loop.pipeline.cli.main import console; console()", "mcp"]
STOOL = "with section('Stool'): cylinder(0.5, 1.2, material='#20c040', at=(1.8, -1, 0))\nprint('built')"


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    async def refused(self, name, **arguments):
        result = await self.client.call_tool(name, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    async def look(self):
        _, picture = (await self.client.call_tool("screenshot", {"size": 48})).content
        return Image.open(io.BytesIO(base64.b64decode(picture.data)))


@contextlib.asynccontextmanager
async def connected(*words, command=COMMAND, env=None):
    arguments = [*command[1:], *map(str, words)]
    server = StdioServerParameters(command=command[0], args=arguments, env=dict(os.environ) | (env or {}))
    async with Client(server) as client:
        yield Agent(client)


def distance(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other.convert("RGB").resize(one.size), float)).mean()


async def build_fit_and_revert(agent, target, after_change=lambda name: None):
    """On a scene that has been spoiled, and no longer matches the target."""
    spoiled = await agent.look()
    built = await agent("run_program", program=STOOL, summary="A green stool")
    assert "Created Stool" in built and "It printed:\nbuilt" in built
    assert "Stool" in await agent("inspect") and distance(await agent.look(), spoiled) > 1
    after_change("built")
    assert 'Reverted "A green stool"' in await agent("revert")
    assert "Status: done" in await agent(
        "fit", target=target.name, scope=["lights", "materials"], wait_seconds=600
    )
    with Image.open(target) as wanted:
        assert distance(await agent.look(), wanted) < 0.4 * distance(spoiled, wanted)
    after_change("fitted")
    assert 'Reverted "Fit"' in await agent("revert")
    assert distance(await agent.look(), spoiled) < 0.1
    assert "no change of yours" in await agent.refused("revert")
