"""A request and its reply in no server's words, and what a module of this package must offer."""

import base64
import importlib
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, cast

from ....schemas.calls import CUT_OFF
from ..entry import Dialect

QUOTED_CHARACTERS = 300
"""Of the server's own words, in a message."""
WITHHELD = "The service's content filter withheld the reply."
ASPECT_RATIOS = ((1, 1), (2, 3), (3, 2), (3, 4), (4, 3), (4, 5), (5, 4), (9, 16), (16, 9), (21, 9))
"""Those in which Gemini's models paint."""


class Attachment(NamedTuple):
    name: str
    media_type: str
    content: bytes

    @property
    def base64(self) -> str:
        return base64.b64encode(self.content).decode()


@dataclass(frozen=True, kw_only=True)
class Query:
    role: str
    model: str
    prompt: str
    pictures: list[Attachment]
    max_tokens: int
    schema: dict[str, Any] | None
    """Of the reply, if the server can take it."""
    image_size: list[int] | None
    """For a reply that is an image."""

    @property
    def aspect_ratio(self) -> str:
        """The nearest that a model with fixed shapes offers."""
        width, height = self.image_size or (1, 1)
        nearest = min(ASPECT_RATIOS, key=lambda ratio: abs(math.log(ratio[0] / ratio[1] * height / width)))
        return f"{nearest[0]}:{nearest[1]}"


@dataclass(frozen=True)
class HttpPost:
    url: str
    fields: dict[str, Any]
    """Sent as JSON, or as a form if there are files."""
    files: list[tuple[str, tuple[str, bytes, str]]] = field(default_factory=list)


class Usage(NamedTuple):
    input_tokens: int
    output_tokens: int
    """With the model's reasoning."""
    cache_write_tokens: int = 0


@dataclass(kw_only=True)
class Completion:
    content: str | bytes = ""
    usage: Usage | None = None
    problem: str = ""
    """Why the content is unusable, if it is."""
    cost_usd: float | None = None
    """If the server says what it charged."""
    small_context: bool = False
    """Whether the reply shows that it came from such a server; see `Dialect`."""

    @property
    def cut_off(self) -> bool:
        return self.problem == CUT_OFF


class FailedReplyError(Exception):
    """The server began to answer, and then reported this."""


class WireProtocol(Protocol):
    """Replies are not validated: one of the wrong shape raises where it is first used."""

    def headers(self, key: str) -> dict[str, str]: ...

    def encode(self, query: Query, base_url: str, dialect: Dialect) -> HttpPost: ...

    def decode(self, body: bytes) -> Completion: ...


class ChatProtocol(WireProtocol, Protocol):
    """One that a dialect names as its `protocol`."""

    def models_url(self, base_url: str) -> str: ...

    def model_names(self, listing: Any) -> list[str]: ...


def load(name: str) -> ChatProtocol:
    return cast(ChatProtocol, importlib.import_module(f".{name}", __package__))


def declined(words: str) -> str:
    return f"The model declined: {words[:QUOTED_CHARACTERS]}"
