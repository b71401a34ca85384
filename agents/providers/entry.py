"""What an entry of the registry can say about a provider.

Every default is the strict one, so an entry that leaves a field out skips neither consent, the online check
nor the cost cap. The preferences and `--help` import this module, so it uses the standard library only.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

Ability = Literal["text", "image", "mesh"]
Billing = Literal["per_token", "per_mesh", "external", "free"]

IN_KEYCHAIN = "keychain"
"""Stands for a key that the system's keychain holds, until the agent worker fetches it."""


@dataclass(frozen=True, kw_only=True)
class ApiKey:
    variable: str
    """The environment variable that is read if none is pasted. It also names the key in the keychain."""
    field: str = "api_key"
    """The field of `Connection`, and the preference, that holds it."""
    label: str = "API key"
    """As in "There is no API key"."""
    required: bool = True
    """Whether the provider's own host wants it. A server at another address may not."""
    https_prefixes: tuple[str, ...] = ("",)
    """A key that starts with one of these never goes to another machine over plain http."""


class ListPrice(NamedTuple):
    """USD per million tokens; see `catalog.Price`."""

    input: float
    output: float
    cache_write_factor: float = 1


class Fallback(NamedTuple):
    """A request that is refused with 400 was not run, so it is sent again in a form that may suit."""

    complaint: str
    """A regular expression for the server's message."""
    change: Mapping[str, Any]
    """Fields of `Dialect`."""


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """A server's quirks."""

    protocol: str = "openai_api"
    """The module of `protocols` that words its requests."""
    image_protocol: str = ""
    """The module for requests that are answered with an image, if it is another."""
    limit_field: str = "max_tokens"
    """What it calls the limit on output tokens. If empty, none is sent."""
    max_output_tokens: int = 128_000
    chat_fields: Mapping[str, Any] = field(default_factory=dict)
    """Added to the body of each chat request."""
    picture_fields: Mapping[str, Any] = field(default_factory=dict)
    """Added to each picture in one."""
    header_variables: Mapping[str, str] = field(default_factory=dict)
    """Headers that are sent if these environment variables are set."""
    largest_png_bytes: int | None = None
    """A larger picture is sent as a JPEG."""
    takes_schema: bool = True
    takes_bounds: bool = True
    """Whether a schema may limit numbers and the lengths of lists."""
    max_unions: int | None = None
    """A schema with more is not sent. The prompt describes the reply in any case."""
    small_context: bool = False
    """Whether the user sets the context's size, so that a prompt or a reply may silently not fit."""
    context_advice: str = "give the model a longer context, or choose another"
    busy_statuses: tuple[int, ...] = (429,)
    """The HTTP statuses with which it turns a request away, unrun, for the time being."""
    fallbacks: tuple[Fallback, ...] = ()
    timeout_seconds: float = 600
    key_path: str = ""
    """What the connection test asks for first, if its list of models needs no key."""
    serves_any_name: bool = False
    """Whether, holding one model, it may answer with that whichever is asked for."""


@dataclass(frozen=True, kw_only=True)
class Provider:
    name: str
    """As in `--provider` and in stored runs."""
    label: str
    description: str = ""
    backend: str | None = "server"
    """The module of this package that answers its requests; see `worker.Backend`."""
    abilities: tuple[Ability, ...] = ("text",)
    """The kinds of reply that it can give."""
    remote: bool = True
    """Whether requests go to a server, which needs online access and the user's consent to the plan."""
    billing: Billing = "per_token"
    """Per token or per mesh at the catalog's prices, by a program that does not tell us, or free."""
    base_url: str = ""
    """Its address, unless the user gives another."""
    base_url_variable: str = ""
    """The environment variable that gives another."""
    key: ApiKey | None = None
    dialect: Dialect = field(default_factory=Dialect)
    default_model: str = ""
    """For the roles that answer in text, unless `role_models` or the user names another."""
    role_models: Mapping[str, str] = field(default_factory=dict)
    image_model: str = ""
    """For the roles that answer with an image."""
    prices: Mapping[str, ListPrice] = field(default_factory=dict)
    image_prices: Mapping[str, ListPrice] = field(default_factory=dict)
    settings: tuple[str, ...] = ("base_url", "model")
    """The fields of `Connection` that configure it, besides its key."""
    private_variables: tuple[str, ...] = ()
    """Other environment variables that may hold its secrets. No worker inherits them."""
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

    def needs_key(self, base_url: str) -> bool:
        """At this address, or with none at its own."""
        try:
            at_home = urlsplit(base_url or self.base_url).hostname == urlsplit(self.base_url).hostname
        except ValueError:
            return False
        return bool(self.key and self.key.required and at_home)

    def model_for(self, role: str, *, image: bool) -> str:
        return self.role_models.get(role) or (self.image_model if image else self.default_model)
