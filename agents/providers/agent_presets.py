"""How each coding agent is launched, with the least rights that let it see the images and answer.

Each takes the prompt on standard input and prints its reply, so none may write a file or run a command. The
preferences and `--help` import this module, so it uses the standard library only.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class AgentPreset:
    name: str
    """As in `--agent`. It is also the program's name."""
    label: str
    arguments: tuple[str, ...]
    image_argument: str = ""
    """Added for each image, with its name for `{}`. Without it, the agent opens the images itself."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Written to its working folder, by name."""

    def words(self, images: list[str], model: str) -> list[str]:
        attached = [self.image_argument.format(image) for image in images if self.image_argument]
        return [self.name, *self.arguments, *([f"--model={model}"] if model else []), *attached]


CLAUDE = AgentPreset(
    name="claude",
    label="Claude Code",
    arguments=(
        "--print",
        "--tools=Read",
        "--restricted",  # Confines Read to the working folder, and loads no settings or hooks.
        "--permission-mode=dontAsk",
        "--strict-mcp-config",
        "--no-session-persistence",
    ),
)
CODEX = AgentPreset(
    name="codex",
    label="Codex",
    arguments=(
        "exec",
        "--sandbox=read-only",
        "--disable=shell_tool",
        "--config=web_search=disabled",
        "--ignore-user-config",  # With its MCP servers. The sign-in is kept elsewhere.
        "--skip-git-repo-check",
        "--ephemeral",
    ),
    image_argument="--image={}",
)
# It must read the images with this tool: version 0.72 silently drops one that a prompt attaches with @.
_GEMINI_POLICY = """\
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = "read_file"
decision = "allow"
priority = 999
"""
GEMINI = AgentPreset(
    name="gemini",
    label="Gemini CLI",
    arguments=(
        "--approval-mode=default",
        "--policy=read-only.toml",
        "--extensions=none",
        "--allowed-mcp-server-names=none",
        "--skip-trust",  # Its working folder is new, and holds only what we put there.
        "--output-format=text",
    ),
    files={"read-only.toml": _GEMINI_POLICY},
)

PRESETS = {preset.name: preset for preset in (CLAUDE, CODEX, GEMINI)}
"""Add at the end: Blender saves the preference as a position."""
