"""`design-loop mcp SCENE.blend`, as a client meets it."""

import io
import json
import re
import subprocess

import anyio
import bpy
import psutil
import pytest
from design_loop.pipeline.api import Host
from design_loop.pipeline.blender import files
from design_loop.pipeline.cli.main import main
from design_loop.pipeline.mcp.catalog import TOOLS
from support.mcp_client import COMMAND, STOOL, build_fit_and_revert, connected
from support.project import Project

DIM = [{"op": "set", "name": "Key", "property": "light.energy", "value": 90}]
USERS_OWN = {"provider": "openai", "agent_command": "sh", "max_cost": 99, "resend": True, "spec": "spec.json", "yes": True}  # fmt: skip


def test_the_official_client_builds_looks_fits_and_reverts(tmp_path):
    project = Project(tmp_path, DIM)
    original = project.scene.read_bytes()

    async def work():
        async with connected(project.scene, "--lock", "Ball") as agent:
            assert [tool.name for tool in (await agent.client.list_tools()).tools] == list(TOOLS)
            (resource,) = (await agent.client.list_resources()).resources
            assert "cylinder(" in (await agent.client.read_resource(resource.uri)).contents[0].text
            await build_fit_and_revert(agent, project.target)

            assert "locked" in await agent.refused("run_program", program="hide('Ball')")
            assert "Line 1" in await agent.refused("run_program", program="import bpy")
            for name, value in USERS_OWN.items():
                assert name in await agent.refused("start_run", target="target.png", **{name: value})
                assert name in await agent.refused("answer_run", **{name: value})
            assert "never saves over" in await agent.refused("save_copy", path="scene.blend")
            for _ in range(2):
                await agent("save_copy", path="out.blend")
            project.out.write_bytes(b"the user's work")
            assert "choose another name" in await agent.refused("save_copy", path="out.blend")

    anyio.run(work)
    assert project.scene.read_bytes() == original and project.out.read_bytes() == b"the user's work"


class RawClient:
    def __init__(self, *words):
        self.server = subprocess.Popen([*COMMAND, *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}  # fmt: skip
        self.send({"id": 0, "method": "initialize", "params": hello})
        self.reply(0)
        self.send({"method": "notifications/initialized"})

    def write(self, content):
        self.server.stdin.write(content)
        self.server.stdin.flush()

    def send(self, message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def reply(self, number):
        """Every line on stdout must be a message."""
        while (message := json.loads(self.server.stdout.readline())).get("id") != number:
            assert message["jsonrpc"] == "2.0"
        return message

    def call(self, name, **arguments):
        self.send({"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
        result = self.reply(1)["result"]
        return result.get("isError", False), result["content"][0]["text"]


def test_bad_calls_and_a_client_that_dies_mid_call_lose_nothing(project):
    original = project.scene.read_bytes()
    client = RawClient(project.scene)
    failed, text = client.call("run_program", program=STOOL)
    assert not failed
    kept = re.search(r"kept in (.+)\.$", text)[1]

    client.write(
        b'not JSON\n\xff\xfe\n{"jsonrpc": "2.0", "id": 7, "method": "tools/ca\n' + b"[" * 100_000 + b"\n"
    )
    assert client.call("run_program", program="#" * 5_000_000) == (True, "The arguments of run_program: program: String should have at most 400000 characters.")  # fmt: skip
    for name, arguments in [("exec", {}), ("screenshot", {"size": 10**9}), ("fit", {"target": 5}), ("fit", {"target": "scene.blend"}), ("revert", {"x" * 10**6: 1})]:  # fmt: skip
        failed, text = client.call(name, **arguments)
        assert failed and len(text) <= 2_000 and "has a fault" not in text

    assert "Still running" in client.call("fit", target="target.png", wait_seconds=0)[1]
    assert "still in progress" in client.call("revert")[1]
    workers = psutil.Process(client.server.pid).children()
    while not project.state.target:
        client.call("run_status", wait_seconds=0)
    client.send({"id": 2, "method": "tools/call", "params": {"name": "run_status"}})
    client.write(b'{"jsonrpc": "2.0", "id": 3, "meth')
    client.server.stdout.close()
    client.server.stdin.close()
    assert client.server.wait(60) == 0
    assert workers and not psutil.wait_procs(workers, 10)[1]
    assert project.scene.read_bytes() == original and project.state.status == "cancelled"
    files.open_blend(project.root / kept)
    assert "Stool" in bpy.data.objects


@pytest.mark.parametrize(
    ("words", "problem"), [(["missing.blend"], "does not exist"), (["--lock", "Ball"], "need a SCENE.blend")]
)
def test_a_server_that_cannot_start_says_why_on_stderr(words, problem, capsys):
    stdout = io.StringIO()
    assert main(["mcp", *words], stdout, Host()) == 2
    assert not stdout.getvalue() and problem in capsys.readouterr().err
