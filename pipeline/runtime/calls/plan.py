"""The plan that the user agrees to before anything leaves the machine."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ....agents import command_line
from ....agents.catalog import Catalog
from ....agents.providers import registry
from ....agents.providers.agent_presets import PRESETS
from ....agents.roles import MESHES, Role
from ..context import Run


def agree(
    run: Run,
    sent: str,
    *,
    once: list[Role[Any]],
    each_round: list[Role[Any]],
    mesh_services: list[str],
    at_most: Sequence[Role[Any]] = (),
    on_request: bool = False,
) -> None:
    """Show the plan once for each set of destinations, and again if the model changes.

    `sent` says in words what the job sends. `once` are the roles that it still has to call before the first
    round, and `mesh_services` the keys in `MESHES` of those from which it may buy. `at_most` are further
    calls that one of the rounds may make. With `on_request` the user asks for each round, and their number
    has no limit.
    """
    connection, limits = run.options.connection, run.state.limits
    provider, mesh_provider = registry.lookup(connection.provider), registry.for_meshes(connection.provider)
    sentences = {}
    if provider.remote:
        host = connection.host if "base_url" in provider.settings else provider.label
        catalog = Catalog(connection)
        models = ", ".join(f"{role.name} {catalog.model(role)}" for role in once + each_round)
        per_round, first = (sum(map(catalog.typical, roles)) for roles in (each_round, once))
        price = f"{per_round:.2f} USD a {'request' if on_request else 'round'}"
        if once:
            price += f", and {first:.2f} USD before the first"
        if at_most:
            price += f". One round may cost {sum(map(catalog.typical, at_most)):.2f} USD more"
        cost = "It costs nothing." if provider.billing == "free" else f"Expect about {price}."
        sentences[f"{catalog.model(each_round[0])} at {host}"] = (
            f"This run sends {sent} to {host} ({models}). {cost}"
        )
    elif provider.uses_mailbox and (preset := PRESETS.get(connection.agent)):
        sentences[preset.name] = f"This run sends {sent} to {preset.label}, whose costs are not counted."
    elif "agent_command" in provider.settings and connection.agent_command:
        program = Path(command_line.split(connection.agent_command)[0]).name
        sentences[program] = f'This run sends {sent} to the program "{program}", whose costs are not counted.'
    if run.state.meshes == "fal" and mesh_provider.remote:
        sentences[mesh_provider.name] = (
            f"For each generated mesh it sends an image of that object to {mesh_provider.label}, "
            f"at {_mesh_prices(run, mesh_services)} each."
        )
    if sentences and not run.state.finishing:
        minutes = f", {limits.max_minutes:g} minutes" if limits.max_minutes else ""
        rounds = "1 round" if limits.max_rounds == 1 else f"{limits.max_rounds} rounds"
        counted = "" if on_request else f"{rounds}, "
        caps = f"Limits: {counted}{limits.max_cost:.2f} USD{minutes}."
        run.decide("plan", " and ".join(sentences), " ".join([*sentences.values(), caps]))


def _mesh_prices(run: Run, services: list[str]) -> str:
    catalog = Catalog(run.options.connection)
    costs = [catalog.typical(MESHES[service]) for service in services]
    return f"up to {max(costs):.2f} USD"
