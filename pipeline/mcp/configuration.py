"""What an MCP client needs in order to start the server with Blender's own Python and the zip's wheels."""

import json
import os
from pathlib import Path

from ..runtime.workers.process import PACKAGES, python_command
from .link import FOLDER_VARIABLE, link_folder


def client_configuration() -> str:
    """In the JSON that most clients share. It holds no secret."""
    command, *arguments = python_command("mcp")
    packages = [Path(PACKAGES)]
    if os.name == "nt":  # The SDK imports pywin32, whose .pth file is not read from PYTHONPATH.
        packages += [Path(PACKAGES, "win32"), Path(PACKAGES, "win32", "lib")]
    environment = {"PYTHONPATH": os.pathsep.join(map(str, packages)), FOLDER_VARIABLE: str(link_folder())}
    server = {"command": command, "args": arguments, "env": environment}
    return json.dumps({"mcpServers": {"design-loop": server}}, indent=2)
