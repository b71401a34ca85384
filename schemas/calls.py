"""Requests to agents, how they ended, and who answers them."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field

from .base import Model

ProviderName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,31}$")]
"""`agents/providers/registry.py` says what a name means, and is strict with one that it does not know."""
CallStatus = Literal["not_sent", "submitting", "accepted", "rejected", "unknown"]

CUT_OFF = "The reply was cut off at the length limit; it must be shorter."
OUT_OF_CONTEXT = "The model's context is too short"
"""How a problem starts that asking again would not mend."""
PROMPT = "prompt.md"
"""In a call's folder: the whole text of its request."""
ORDER = "order.json"
"""In the folder of a call that orders a mesh from fal."""
_LONGEST_PLACEHOLDER_KEY = 8
"""In characters."""


class Connection(Model):
    """From preferences or the command line. Never stored in a run folder or a .blend, nor read from one."""

    provider: ProviderName = "none"
    base_url: str = ""
    api_key: str = Field("", repr=False)
    """That of this provider, and never another's."""
    fal_key: str = Field("", repr=False)
    model: str = ""
    """Replaces every text role's default."""
    models: dict[str, str] = {}
    """For single roles, by name. They outrank `model`."""
    price_in: float | None = Field(None, ge=0)
    price_out: float | None = Field(None, ge=0)
    """USD per million tokens, for models that the catalog does not price."""
    agent: str = ""
    """A coding agent that has a preset, in place of `agent_command`."""
    agent_command: str = ""
    replay_from: str = ""
    catalog: str = ""
    """A file that overrides models and prices."""

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def local(self) -> bool:
        return self.host in ("localhost", "127.0.0.1", "::1")

    @property
    def launches_agent(self) -> bool:
        return bool(self.agent or self.agent_command)

    def without_keys(self, text: str) -> str:
        """Servers echo keys. Short ones, such as "ollama", are placeholders and may be ordinary words."""
        for key in (value for name, value in self if name.endswith("_key")):
            text = text.replace(key, "[key]") if len(key) > _LONGEST_PLACEHOLDER_KEY else text
        return text


class Picture(Model):
    file: str
    caption: str


class Request(Model):
    """`request.json` in a call's folder."""

    step: str
    role: str
    model: str = ""
    pictures: list[Picture] = []
    image_size: list[int] | None = None
    """For a reply that is an image."""
    max_tokens: int | None = None
    """For a reply that is text, if not the role's usual limit."""
    reply_name: Literal["reply.json", "reply.png", "reply.glb"] = "reply.json"


class Outcome(Model):
    """`outcome.json` in a call's folder, written by the agent worker before and after sending."""

    status: CallStatus = "not_sent"
    cost_usd: float = Field(0, ge=0)
    """While the outcome is not known, the most that it can have cost."""
    input_tokens: int = 0
    output_tokens: int = 0
    request_id: str | None = Field(None, pattern=r"^[\w-]+$")
    """Of a queued job, whose result is then only collected."""
    reply_sha256: str | None = None
    """Of a reply that was paid for, so that damage to its file is not taken for the model's mistake."""
    problem: str = ""
    """Why there is no usable reply."""


class Call(Model):
    step: str
    inputs: str
    """A hash of what the request was made from. Empty once the call is given up."""
    folder: str = Field(pattern=r"^calls/[0-9]+-[a-z_]+$")
    provider: ProviderName
    model: str = ""
    outcome: Outcome = Outcome()
