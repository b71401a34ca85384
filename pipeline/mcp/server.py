"""The protocol, by the official SDK, on stdin and stdout. This does not load Blender."""

import contextlib
import os
import time
import tomllib
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any, Protocol, TextIO

import anyio
from mcp import MCPError, stdio_server, types
from mcp.server.lowlevel import Server

from ...schemas.errors import LoopError, from_system
from .. import api
from ..runtime.tasks import Task
from .catalog import INSTRUCTIONS, TOOLS, ReferenceTool, ToolCall, ToolReply

REFERENCE = "design-loop://reference"
POLL_SECONDS = 0.02
PROGRESS_SECONDS = 5
"""An unchanged stage is reported again after this long, since that keeps some clients waiting."""
MAX_PROBLEM_CHARACTERS = 2_000
"""An error may quote the call, which can be of any size."""


class Backend(Protocol):
    """Where the calls go: to a file that this process has open, or over the link to a window."""

    def call(self, call: ToolCall, on_stage: Callable[[str], None]) -> Task[ToolReply]: ...

    def step(self) -> None:
        """Called all the time, for work that goes on between calls."""

    def close(self) -> None: ...


def serve(backend: Backend, stdout: TextIO) -> None:
    """Until the client closes stdin or dies. `stdout` must be out of Blender's reach."""
    try:
        anyio.run(_serve, backend, stdout)
    except* (OSError, anyio.BrokenResourceError):
        # The client died while it was being written to, and what is still buffered must go nowhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
    finally:
        backend.close()


async def _serve(backend: Backend, stdout: TextIO) -> None:
    async def keep_stepping() -> None:
        while True:
            backend.step()
            await anyio.sleep(POLL_SECONDS)

    server = make_server(backend)
    async with stdio_server(stdout=anyio.wrap_file(stdout)) as streams, anyio.create_task_group() as tasks:
        tasks.start_soon(keep_stepping)
        await server.run(*streams, server.create_initialization_options())
        tasks.cancel_scope.cancel()


def make_server(backend: Backend) -> Server[Any]:
    one_at_a_time = anyio.Lock()

    async def call_tool(context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        call = ToolCall(name=request.name, arguments=request.arguments or {})
        try:
            if isinstance(call.parsed(), ReferenceTool):
                return _result(ToolReply(text=api.program_reference()))
            async with one_at_a_time:
                return _result(await _carry_out(backend, call, context.session))
        except LoopError as error:
            return _result(ToolReply(text=str(error), failed=True))
        except OSError as error:
            return _result(ToolReply(text=str(from_system(error)), failed=True))

    return Server(
        "design-loop",
        version=_version(),
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
        on_list_resources=_list_resources,
        on_read_resource=_read_resource,
    )


async def _carry_out(backend: Backend, call: ToolCall, session: Any) -> ToolReply:
    """A cancelled call closes its task. That happens between steps, so never inside a transaction."""
    stages, reported, reported_at, started = [""], "", 0.0, time.monotonic()

    def show(stage: str) -> None:
        stages[0] = stage

    with contextlib.closing(backend.call(call, show)) as task:
        while True:
            try:
                next(task)
            except StopIteration as end:
                return end.value
            seconds = time.monotonic() - started
            if stages[0] != reported or seconds > reported_at + PROGRESS_SECONDS:
                reported, reported_at = stages[0], seconds
                await session.report_progress(seconds, message=reported)
            await anyio.sleep(POLL_SECONDS)


def _result(reply: ToolReply) -> types.CallToolResult:
    text = reply.text[:MAX_PROBLEM_CHARACTERS] if reply.failed else reply.text
    content: list[Any] = [types.TextContent(type="text", text=text)]
    if reply.jpeg:
        content.append(types.ImageContent(type="image", data=reply.jpeg, mime_type="image/jpeg"))
    return types.CallToolResult(content=content, is_error=reply.failed)


async def _list_tools(context: Any, request: Any) -> types.ListToolsResult:
    tools = []
    for name, tool in TOOLS.items():
        schema = {key: value for key, value in tool.model_json_schema().items() if key != "description"}
        hints = types.ToolAnnotations(read_only_hint=tool.read_only)
        tools.append(
            types.Tool(name=name, description=tool.description(), input_schema=schema, annotations=hints)
        )
    return types.ListToolsResult(tools=tools)


async def _list_resources(context: Any, request: Any) -> types.ListResourcesResult:
    description = ReferenceTool.description()
    resource = types.Resource(
        uri=REFERENCE, name="reference", description=description, mime_type="text/markdown"
    )
    return types.ListResourcesResult(resources=[resource])


async def _read_resource(context: Any, request: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    if str(request.uri) != REFERENCE:
        raise MCPError(types.INVALID_PARAMS, f"The only resource is {REFERENCE}.")
    contents = types.TextResourceContents(
        uri=REFERENCE, text=api.program_reference(), mime_type="text/markdown"
    )
    return types.ReadResourceResult(contents=[contents])


def _version() -> str:
    """The extension has a manifest, and the pip package its metadata."""
    if (manifest := Path(__file__).parents[2] / "blender_manifest.toml").exists():
        return str(tomllib.loads(manifest.read_text(encoding="utf-8"))["version"])
    return metadata.version("design-loop")
