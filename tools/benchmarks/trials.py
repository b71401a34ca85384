"""Tabulates finished runs with a real model, with what their calls would cost at the default models' prices.

python tools/benchmarks/trials.py RUN...

The mailbox counts no tokens, so they are estimated: 3 characters of prompt, schema or reply to a token, and
1.2 tokens for each 32-pixel patch of an image. A model's hidden reasoning is not included.
"""

import json
import math
import statistics
import sys
from pathlib import Path

from design_loop.agents.catalog import Catalog
from design_loop.agents.roles import ROLES
from design_loop.pipeline.runtime.storage.folder import read_state
from design_loop.schemas.calls import Connection, Request
from design_loop.schemas.checks import tally
from PIL import Image

CATALOG = Catalog(Connection(provider="openai"))


def usage(call: Path) -> tuple[float, float, float]:
    """Tokens in, tokens out, and USD."""
    request = Request.read(call / "request.json")
    role = ROLES[request.role]
    sizes = [Image.open(call / picture.file).size for picture in request.pictures]
    patches = sum(math.ceil(width / 32) * math.ceil(height / 32) for width, height in sizes)
    sent = (call / "prompt.md").stat().st_size + len(json.dumps(role.service_schema))
    tokens = sent / 3 + 1.2 * patches, (call / "reply.json").stat().st_size / 3
    return *tokens, CATALOG.price(role).of(*tokens)


if __name__ == "__main__":
    calls, costs = [], []
    for run in map(Path, sys.argv[1:]):
        state = read_state(run)
        calls.append(state.model_calls)
        folders = [run / call.folder for call in state.calls]
        answered = [usage(folder) for folder in folders if (folder / "reply.json").exists()]
        sent, received, usd = map(sum, zip(*answered, strict=True))
        costs.append(usd)
        scores = ", ".join(f"{round_.total:g}" for round_ in state.rounds if round_.score)
        checks = tally(state.rounds[state.result or 0].checks)
        spent = f"{calls[-1]} | {sent:,.0f} in, {received:,.0f} out | {usd:.2f}"
        print(f"| {run} | {scores} | {spent} | {state.exit_reason} | {checks} |")
    print(f"Medians: {statistics.median(calls):g} calls, {statistics.median(costs):.2f} USD")
