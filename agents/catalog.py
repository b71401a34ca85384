"""Which model plays which role, and what a call costs."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat

from ..schemas.base import Model
from ..schemas.calls import Connection
from .providers import registry
from .providers.entry import ListPrice, Provider
from .roles import MESHES, Role

TOKENS_PER_PICTURE = 3_000
CHARACTERS_PER_TOKEN = 2
"""Both err on the dear side, since they bound a call's cost before it is sent."""

Endpoint = Annotated[str, Field(pattern=r"^[\w.-]+(/[\w.-]+)+$")]


class Price(Model):
    """USD per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_write_factor: float = Field(1.25, ge=1)
    """How many times the input price a token costs that the service writes to its prompt cache."""

    def of(self, input_tokens: float, output_tokens: float, cache_write_tokens: float = 0) -> float:
        """The tokens written to the cache are among the input tokens."""
        billed_input = input_tokens + cache_write_tokens * (self.cache_write_factor - 1)
        return (billed_input * self.input + output_tokens * self.output) / 1e6

    def expected(self, input_tokens: float, output_tokens: float) -> float:
        """Before a call. Every prompt is new to the service, which may write all of it to its cache."""
        return self.of(input_tokens, output_tokens, cache_write_tokens=input_tokens)


class MeshService(Model):
    """One image-to-3D model at fal."""

    endpoint: Endpoint
    price: float = Field(ge=0)
    """USD for one mesh, before surcharges."""
    arguments: dict[str, Any] = {}
    surcharges: dict[str, NonNegativeFloat] = {}
    """USD more for each of these arguments that is sent, unless it is false."""
    image_argument: str = "image_url"
    result: str = "model_mesh"
    """The key under which the result has its file."""
    turn: float = 0
    """Degrees about Z that bring its meshes' front to -Y."""

    @property
    def cost(self) -> float:
        return self.price + sum(usd for name, usd in self.surcharges.items() if self.arguments.get(name))


class CatalogFile(Model):
    """`catalog.json`, or the user's file that overrides its meshes and the registry's models and prices."""

    meshes: dict[str, MeshService] = {}
    roles: dict[str, str] = {}
    """The default model of each role."""
    prices: dict[str, Price] = {}


def _list_price(provider: Provider, model: str) -> ListPrice | None:
    """A gateway passes on a maker's price, and may spell claude-opus-5-6 as anthropic/claude-opus-5.6."""
    bare = model.rpartition("/")[2]
    for name in (model, bare, bare.replace(".", "-")):
        for seller in (provider, *registry.CHOICES.values()):
            if listed := seller.prices.get(name) or seller.image_prices.get(name):
                return listed
    return None


def _dearest(provider: Provider, *, image: bool) -> ListPrice:
    """Of the provider's own models, or of everyone's if it lists none."""
    sellers = [provider] if provider.prices else list(registry.CHOICES.values())
    prices = [price for seller in sellers for price in seller.prices.values()]
    if image:
        prices += [price for seller in sellers for price in seller.image_prices.values()]
    return max(prices, key=lambda price: price.output)


class Catalog:
    """The provider, model and price of each role, for one connection."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.data = CatalogFile.read(Path(__file__).with_suffix(".json"))
        self.overrides = CatalogFile.read(Path(connection.catalog)) if connection.catalog else CatalogFile()

    def mesh_service(self, name: str) -> MeshService:
        return (self.data.meshes | self.overrides.meshes)[name]

    def provider(self, role: Role) -> Provider:
        chosen = self.connection.provider
        return registry.for_meshes(chosen) if role.name in MESHES else registry.lookup(chosen)

    def model(self, role: Role) -> str:
        if role.name in MESHES:
            return role.name
        provider = self.provider(role)
        if "model" not in provider.settings:
            return provider.default_model
        name = role.played_by or role.name
        chosen = self.connection.models.get(name) or (self.connection.model if role.reply else "")
        chosen = chosen or self.overrides.roles.get(name, "")
        return chosen or provider.model_for(name, image=not role.reply)

    def price(self, role: Role) -> Price:
        connection, provider = self.connection, self.provider(role)
        if provider.billing != "per_token":
            return Price(input=0, output=0)
        model = self.model(role)
        if known := self.overrides.prices.get(model):
            return known
        if listed := _list_price(provider, model):
            return Price(**listed._asdict())
        # So that the cap still holds, an unknown model counts as the dearest. Only a server on this machine
        # that is given no key is surely free: one with a key may be a gateway to a paid service.
        guess = Price(**_dearest(provider, image=not role.reply)._asdict())
        if "base_url" in provider.settings and connection.local and not connection.api_key:
            guess = Price(input=0, output=0)
        given = {"input": connection.price_in, "output": connection.price_out}
        return guess.model_copy(update={side: usd for side, usd in given.items() if usd is not None})

    def ceiling(self, role: Role, characters: int, pictures: int) -> float:
        """The most that one call can cost."""
        if self.provider(role).billing == "per_mesh":
            return self.typical(role)
        tokens = characters / CHARACTERS_PER_TOKEN + pictures * TOKENS_PER_PICTURE + role.schema_tokens
        return self.price(role).expected(tokens, role.max_tokens)

    def typical(self, role: Role) -> float:
        """What a call usually costs, for the plan."""
        if self.provider(role).billing == "per_mesh":
            return self.mesh_service(role.name).cost
        return self.price(role).expected(*role.typical_tokens)
