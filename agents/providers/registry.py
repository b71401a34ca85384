"""What the rest of the program knows about each provider. Nothing else tests a provider's name.

Consent, the online check, the cost cap, the command line and the preferences all read these entries. The
preferences and `--help` import this module, so it uses the standard library only.
"""

from .entry import ApiKey, Provider
from .services import OPENAI, SERVICES

NONE = Provider(
    name="none",
    label="None",
    description="Fit the scene by measurement alone, with no account and no network",
    backend=None,
    abilities=(),
    settings=(),
    remote=False,
    billing="free",
    resumes_unasked=True,
)
MAILBOX = Provider(
    name="mailbox",
    label="Coding Agent",
    description="Have Claude Code, Codex, Gemini CLI or a person answer each request, through the mailbox",
    backend="mailbox",
    abilities=("text", "image"),
    remote=False,
    billing="external",
    settings=("agent", "agent_command"),
    uses_mailbox=True,
    resumes_unasked=True,
    ready_message="Ready: each request will be left in the run's folder.",
)
REPLAY = Provider(
    name="replay",
    label="Replay",
    description="Reuse the replies of an earlier run",
    backend="replay",
    abilities=("text", "image", "mesh"),
    remote=False,
    billing="free",
    settings=("replay_from",),
    ready_message="Ready to replay that run.",
)
FAL = Provider(
    name="fal",
    label="fal",
    backend="fal",
    abilities=("mesh",),
    billing="per_mesh",
    settings=(),
    key=ApiKey(field="fal_key", variable="FAL_KEY", label="fal key"),
)

CHOICES = {provider.name: provider for provider in (NONE, OPENAI, MAILBOX, REPLAY, *SERVICES)}
"""What a user can choose. Blender saves the preference as a position in this list."""
MESH_SERVICE = FAL
"""Sells the meshes that the chosen provider cannot make."""
SUGGESTED = OPENAI
"""What the Connect dialog opens with."""

_ALL = (*CHOICES.values(), MESH_SERVICE)
KEY_VARIABLES = tuple(provider.key.variable for provider in _ALL if provider.key)
SECRET_VARIABLES = (*KEY_VARIABLES, *(name for one in _ALL for name in one.private_variables))


def lookup(name: str) -> Provider:
    """A name that has no entry counts as a paid, remote service that cannot be called."""
    if name == MESH_SERVICE.name:
        return MESH_SERVICE
    return CHOICES.get(name) or Provider(name=name, label=name, backend=None, settings=())


def for_meshes(name: str) -> Provider:
    """Who supplies generated meshes when this provider is chosen."""
    chosen = lookup(name)
    return chosen if "mesh" in chosen.abilities else MESH_SERVICE


def keys_of(name: str) -> list[ApiKey]:
    """The keys that a run with this provider may use. It is given no other provider's."""
    return [provider.key for provider in (lookup(name), MESH_SERVICE) if provider.key]


def resume_option(name: str) -> list[str]:
    """What a command line needs in order to resume a run of this provider."""
    return [] if lookup(name).resumes_unasked else ["--provider", name]
