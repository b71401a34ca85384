"""What the rest of the program knows about each provider. Nothing else tests a provider's name.

Consent, the online check, the cost cap, the command line and the preferences all read these entries. Every
default of `Provider` is the strict one, so an entry that leaves a field out, or a name that has no entry,
skips none of them.

The preferences and `--help` import this module, so it uses the standard library only.
"""

from dataclasses import dataclass
from typing import Literal

Ability = Literal["text", "image", "mesh"]
Billing = Literal["per_token", "per_mesh", "external", "free"]


@dataclass(frozen=True, kw_only=True)
class ApiKey:
    field: str
    """The field of `Connection`, and the preference, that holds it."""
    variable: str
    """The environment variable that is read if none is pasted."""
    label: str
    """As in "There is no API key"."""


@dataclass(frozen=True, kw_only=True)
class Provider:
    name: str
    """As in `--provider` and in stored runs."""
    label: str
    description: str = ""
    backend: str | None = None
    """The module of this package that answers its requests; see `worker.Backend`."""
    abilities: tuple[Ability, ...] = ("text",)
    """The kinds of reply that it can give."""
    remote: bool = True
    """Whether requests go to a server, which needs online access and the user's consent to the plan."""
    billing: Billing = "per_token"
    """Per token or per mesh at the prices in `catalog.json`, by a program that does not tell us, or free."""
    default_model: str = ""
    """For every role that the user gives no model. If empty, `catalog.json` names one for each role."""
    key: ApiKey | None = None
    host: str = ""
    """Its own server, which always wants the key. One at another `base_url` may not."""
    settings: tuple[str, ...] = ()
    """The fields of `Connection` that configure it, besides its key."""
    private_variables: tuple[str, ...] = ()
    """Environment variables with which its SDK would override the key or log it. No worker inherits them."""
    uses_mailbox: bool = False
    """Whether someone else reads each request's folder and leaves the reply there."""
    resumes_unasked: bool = False
    """Whether a run folder, which may be a stranger's, is enough to choose it again."""
    ready_message: str = ""
    """What Test Connection says of a provider that has no server to try."""

    @property
    def has_model(self) -> bool:
        return bool(self.abilities)

    @property
    def metered(self) -> bool:
        """Whether its calls count towards the cost cap and a batch's rate limit."""
        return self.billing in ("per_token", "per_mesh")


NONE = Provider(
    name="none",
    label="None",
    description="Fit the scene by measurement alone, with no account and no network",
    abilities=(),
    remote=False,
    billing="free",
    resumes_unasked=True,
)
OPENAI = Provider(
    name="openai",
    label="OpenAI",
    description="Use OpenAI, or a compatible server such as Ollama or LM Studio",
    backend="openai_api",
    abilities=("text", "image"),
    key=ApiKey(field="api_key", variable="OPENAI_API_KEY", label="API key"),
    host="api.openai.com",
    settings=("base_url", "model"),
    private_variables=("OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS", "OPENAI_LOG"),
)
MAILBOX = Provider(
    name="mailbox",
    label="Mailbox",
    description="Leave each request in a folder, for a coding agent or a person to answer",
    backend="mailbox",
    abilities=("text", "image"),
    remote=False,
    billing="external",
    settings=("agent_command",),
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
    key=ApiKey(field="fal_key", variable="FAL_KEY", label="fal key"),
)

CHOICES = {provider.name: provider for provider in (NONE, OPENAI, MAILBOX, REPLAY)}
"""What a user can choose. Add at the end: Blender saves the preference as a position in this list."""
MESH_SERVICE = FAL
"""Sells the meshes that the chosen provider cannot make."""
SUGGESTED = OPENAI
"""What the Connect dialog opens with."""

_ALL = (*CHOICES.values(), MESH_SERVICE)
KEY_VARIABLES = {provider.key.field: provider.key.variable for provider in _ALL if provider.key}
"""For each key's field, its environment variable."""
SECRET_VARIABLES = (*KEY_VARIABLES.values(), *(name for one in _ALL for name in one.private_variables))


def lookup(name: str) -> Provider:
    """A name that has no entry counts as a paid, remote service that cannot be called."""
    if name == MESH_SERVICE.name:
        return MESH_SERVICE
    return CHOICES.get(name) or Provider(name=name, label=name)


def for_meshes(name: str) -> Provider:
    """Who supplies generated meshes when this provider is chosen."""
    chosen = lookup(name)
    return chosen if "mesh" in chosen.abilities else MESH_SERVICE


def resume_option(name: str) -> list[str]:
    """What a command line needs in order to resume a run of this provider."""
    return [] if lookup(name).resumes_unasked else ["--provider", name]
