"""The backend of every model server. A request is sent again only when it surely was not run."""

import contextlib
import hashlib
import io
import json
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PIL import Image

from ...schemas.base import write_atomic
from ...schemas.calls import OUT_OF_CONTEXT, PROMPT, Connection, Outcome
from ...schemas.jobs import AskJob, Probe
from .. import reply_format
from ..catalog import Catalog
from ..roles import ROLES
from . import registry
from .entry import Dialect
from .protocols import exchange
from .protocols.exchange import Attachment, Completion, FailedReplyError, Query, Usage
from .transport import ExchangeError, ModelServer

TRIES = 3
"""Of a request that could not connect or found the server busy. Each wait is longer than the last."""
MAX_TEXT_CHARACTERS = 4 * 2**20
JPEG_QUALITY = 92
MOST_CHARACTERS_PER_TOKEN = 6
"""The prompts take 3 to 4. A server that counts fewer tokens than this allows has not read all of one."""
FULL_REPLY_SHARE = 0.9
"""Of the output limit. A reply that is cut off sooner has run out of context, which no higher limit cures."""


def answer(job: AskJob, connection: Connection) -> Outcome:
    provider = registry.lookup(job.provider)
    dialect, tries = provider.dialect, 1
    name = dialect.image_protocol if job.request.image_size else ""
    server = ModelServer(connection, provider, exchange.load(name or dialect.protocol))
    while True:
        try:
            return _send(server, job, dialect)
        except ExchangeError as error:
            if adapted := _adapted(dialect, error.complaint):
                dialect = adapted
            elif error.wait is not None and tries < TRIES:
                time.sleep(error.wait * tries)
                tries += 1
            else:
                cost = job.ceiling if error.status == "unknown" else 0
                return Outcome(status=error.status, cost_usd=cost, problem=error.problem)


def probe(connection: Connection) -> Probe:
    """Listing the models is free, and tries the address and the key."""
    provider, base_url = registry.lookup(connection.provider), connection.base_url.rstrip("/")
    dialect, protocol = provider.dialect, exchange.load(provider.dialect.protocol)
    server = ModelServer(connection, provider, protocol)
    try:
        if dialect.key_path:
            server.get(base_url + dialect.key_path)
        listing = server.get(protocol.models_url(base_url))
        with _understood(server):
            offered = sorted(map(str, protocol.model_names(json.loads(listing))))
    except ExchangeError as error:
        return Probe(works=False, message=error.problem)
    catalog = Catalog(connection)
    wanted = {catalog.model(role) for role in ROLES.values() if role.reply}
    # A server may list a model with a tag or a date that a request can leave out.
    missing = sorted(wanted - {*offered, *(re.sub(r"(:latest|-\d{8})$", "", name) for name in offered)})
    if missing and not (dialect.serves_any_name and len(offered) == 1):
        advice = "choose one that it has" if offered else "download one that can see images"
        message = f"{connection.host} answers, but has no model {', '.join(missing)}: {advice}."
        return Probe(works=False, message=message, models=offered)
    return Probe(works=True, message=f"Connected to {connection.host}.", models=offered)


def _adapted(dialect: Dialect, complaint: str) -> Dialect | None:
    """The dialect with the first fallback that answers the complaint, which is then used up."""
    for fallback in dialect.fallbacks:
        if re.search(fallback.complaint, complaint, re.IGNORECASE):
            others = tuple(other for other in dialect.fallbacks if other is not fallback)
            return replace(dialect, fallbacks=others, **fallback.change)
    return None


@contextlib.contextmanager
def _understood(server: ModelServer) -> Iterator[None]:
    try:
        yield
    except FailedReplyError as error:
        raise server.in_doubt(f"failed while it answered: {server.quoted(error)}") from None
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise server.in_doubt("answered, but not as a model's server does; check the base URL") from None


def _send(server: ModelServer, job: AskJob, dialect: Dialect) -> Outcome:
    query, connection = query_for(job, dialect), server.connection
    body = server.post(server.protocol.encode(query, connection.base_url.rstrip("/"), dialect))
    with _understood(server):
        completion = server.protocol.decode(body)
        content = completion.content
        if not isinstance(content, bytes):
            if len(content) > MAX_TEXT_CHARACTERS:
                raise server.in_doubt(f"sent a reply over the limit of {MAX_TEXT_CHARACTERS // 2**20} MB")
            content = connection.without_keys(reply_format.unwrapped(content)).encode(errors="replace")
    outcome = Outcome(status="accepted", cost_usd=job.ceiling, problem=completion.problem)
    if usage := _plausible(completion.usage):
        outcome.input_tokens, outcome.output_tokens = usage.input_tokens, usage.output_tokens
        outcome.cost_usd = Catalog(connection).price(ROLES[query.role]).of(*usage)
        outcome.problem = _context_problem(query, completion, usage, dialect) or outcome.problem
    if server.provider.metered and isinstance(completion.cost_usd, float) and completion.cost_usd > 0:
        outcome.cost_usd = completion.cost_usd
    if not (outcome.problem or content.strip()):
        outcome.problem = "The service returned no image." if query.image_size else "The reply was empty."
    if not outcome.problem:
        write_atomic(Path(job.folder, job.request.reply_name), content)
        outcome.reply_sha256 = hashlib.sha256(content).hexdigest()
    return outcome


def query_for(job: AskJob, dialect: Dialect) -> Query:
    request, role, folder = job.request, ROLES[job.request.role], Path(job.folder)
    schema = role.service_schema if dialect.takes_bounds else reply_format.unbounded(role.service_schema)
    fits = dialect.max_unions is None or reply_format.count_unions(schema) <= dialect.max_unions
    return Query(
        role=role.name,
        model=request.model,
        prompt=(folder / PROMPT).read_bytes().decode(),
        pictures=[_attachment(folder / picture.file, dialect) for picture in request.pictures],
        max_tokens=request.max_tokens or role.max_tokens,
        schema=schema if role.reply and dialect.takes_schema and fits else None,
        image_size=request.image_size,
    )


def _attachment(path: Path, dialect: Dialect) -> Attachment:
    if dialect.largest_png_bytes is None or path.stat().st_size <= dialect.largest_png_bytes:
        return Attachment(path.name, "image/png", path.read_bytes())
    with Image.open(path) as image:
        image.convert("RGB").save(packed := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return Attachment(path.name, "image/jpeg", packed.getvalue())


def _plausible(usage: Usage | None) -> Usage | None:
    if not usage or not all(isinstance(count, int) for count in usage):
        return None
    return (
        usage
        if usage.input_tokens > 0 and usage.output_tokens > 0 and usage.cache_write_tokens >= 0
        else None
    )


def _context_problem(query: Query, completion: Completion, usage: Usage, dialect: Dialect) -> str:
    if not (dialect.small_context or completion.small_context):
        return ""
    if usage.input_tokens < len(query.prompt) / MOST_CHARACTERS_PER_TOKEN:
        what = f"the server read only {usage.input_tokens:,} tokens of the prompt"
    elif completion.cut_off and usage.output_tokens < FULL_REPLY_SHARE * query.max_tokens:
        what = f"it was full after {usage.input_tokens + usage.output_tokens:,} tokens"
    else:
        return ""
    return f"{OUT_OF_CONTEXT}: {what}. To make room, {dialect.context_advice}."
