"""Whether a real local server accepts stored requests, with its grammar in force.

    python tools/benchmarks/local_server.py compatible http://localhost:8080/v1 MODEL RUN/calls/001-judge ...

Each request is sent as a run would send it, but for a few output tokens. The grammar is in force if the reply
opens with the schema's first field (llama.cpp's grammar allows a code fence before it).
Use a model that is too small to do so unaided: the control, sent with
no schema, shows whether it is.
"""

import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path

from design_loop.agents.providers import registry, server
from design_loop.agents.providers.protocols import exchange
from design_loop.agents.providers.transport import ModelServer
from design_loop.schemas.calls import Connection, Request
from design_loop.schemas.jobs import AskJob

OUTPUT_TOKENS = 48


def constrained(folder: Path, connection: Connection) -> bool:
    provider, request = registry.lookup(connection.provider), Request.read(folder / "request.json")
    protocol = exchange.load(provider.dialect.protocol)
    request.model, request.max_tokens = connection.model, OUTPUT_TOKENS
    job = AskJob(folder=str(folder), provider=provider.name, request=request)
    query = server.query_for(job, provider.dialect)
    opening = re.compile(rf'\s*(```json)?\s*\{{\s*"{next(iter(query.schema["properties"]))}"\s*:')
    replies = []
    for sent in (query, replace(query, schema=None)):
        post = protocol.encode(sent, connection.base_url, provider.dialect)
        replies.append(protocol.decode(ModelServer(connection, provider, protocol).post(post)))
    in_force, unaided = (bool(opening.match(reply.content)) for reply in replies)
    print(
        f"{request.role}: {len(query.prompt)} characters and {len(query.pictures)} images; "
        f"{[reply.usage.input_tokens for reply in replies]} tokens read; "
        f"grammar {in_force}, control {unaided}: {replies[0].content[:60]!r}",
        flush=True,
    )
    return in_force and not unaided


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("provider", "base_url", "model"):
        parser.add_argument(name)
    parser.add_argument("folders", nargs="+", type=Path)
    args = parser.parse_args()
    chosen = Connection(provider=args.provider, base_url=args.base_url, model=args.model)
    results = [constrained(folder, chosen) for folder in args.folders]
    sys.exit(not all(results))
