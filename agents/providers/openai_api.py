"""OpenAI, or any compatible server. A request is resent only when it surely was not run."""

import base64
import hashlib
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import openai

from ...schemas.base import write_atomic
from ...schemas.calls import CUT_OFF, PROMPT, Connection, Outcome
from ...schemas.jobs import AskJob, Probe
from ..catalog import Catalog
from ..roles import ROLES

TIMEOUT_SECONDS = 600
CONNECT_SECONDS = 15
TRIES = 3
"""Of a request that surely was not run: one that could not connect, or met a rate limit."""
RECONNECT_WAIT_SECONDS, RATE_LIMIT_WAIT_SECONDS = 0.5, 2
"""Before the second try, unless the server names a time. The third waits twice as long."""
LONGEST_WAIT_SECONDS = 60
"""If a server asks for more, the run stops instead."""
QUOTED_CHARACTERS = 300
"""Of the server's own words, in a message."""
MAX_TEXT_BYTES, MAX_IMAGE_BYTES = 4 * 2**20, 64 * 2**20
# The SDK does not validate replies, so one of the wrong shape fails where it is first used.
_FAILURES = (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError)


class Usage(NamedTuple):
    input_tokens: int
    output_tokens: int
    cache_write_tokens: int = 0


class _BoundedStream(httpx2.SyncByteStream):
    """The SDK reads a reply whole, however long it is and however slowly it trickles in."""

    def __init__(self, stream: Any, limit: int) -> None:
        self._stream, self._limit = stream, limit

    def __iter__(self) -> Iterator[bytes]:
        size, deadline = 0, time.monotonic() + TIMEOUT_SECONDS
        for chunk in self._stream:
            size += len(chunk)
            if size > self._limit:
                raise openai.OpenAIError(f"sent a reply over the limit of {self._limit // 2**20} MB")
            if time.monotonic() > deadline:
                raise openai.OpenAIError("did not finish its reply in time")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _client(connection: Connection, limit: int, seconds: float) -> openai.OpenAI:
    def drop_telemetry(request: httpx2.Request) -> None:
        """The SDK would describe the user's machine."""
        for name in [name for name in request.headers if name.startswith("x-stainless-")]:
            del request.headers[name]

    def limit_stream(response: httpx2.Response) -> None:
        response.stream = _BoundedStream(response.stream, limit)

    # A redirect would send the images to a host that the plan did not name.
    hooks: Any = {"request": [drop_telemetry], "response": [limit_stream]}
    return openai.OpenAI(
        api_key=connection.key_for_host or "none",  # Local servers need none, but the SDK insists.
        base_url=connection.base_url,
        max_retries=0,
        timeout=httpx2.Timeout(seconds, connect=CONNECT_SECONDS),
        default_headers={"Accept-Encoding": "identity"},
        http_client=httpx2.Client(follow_redirects=False, event_hooks=hooks),
    )


def answer(job: AskJob, connection: Connection) -> Outcome:
    prompt = Path(job.folder, PROMPT).read_bytes().decode()
    limit = MAX_IMAGE_BYTES if job.request.image_size else MAX_TEXT_BYTES
    with _client(connection, limit, TIMEOUT_SECONDS) as client:
        for attempt in range(1, TRIES + 1):
            try:
                return _send(client, job, prompt, connection)
            except _FAILURES as error:
                outcome, wait = _failure(error, job.ceiling, connection)
            if wait is None or attempt == TRIES:
                break
            time.sleep(wait * attempt)
    return outcome


def probe(connection: Connection) -> Probe:
    """Listing the models is free, and tries the address and the key."""
    try:
        with _client(connection, MAX_TEXT_BYTES, CONNECT_SECONDS) as client:
            offered = sorted(str(model.id) for model in client.models.list().data)
    except _FAILURES as error:
        return Probe(works=False, message=_failure(error, 0, connection)[0].problem)
    catalog = Catalog(connection)
    wanted = {catalog.model(role) for role in ROLES.values() if role.reply}
    # A server that holds one model answers with it whatever is asked for, or lists it with a tag.
    missing = sorted(wanted - {*offered, *(name.removesuffix(":latest") for name in offered)})
    if missing and len(offered) != 1:
        message = f"{connection.host} answers, but has no model {', '.join(missing)}: choose one that it has."
        return Probe(works=False, message=message, models=offered)
    return Probe(works=True, message=f"Connected to {connection.host}.", models=offered)


def _send(client: openai.OpenAI, job: AskJob, prompt: str, connection: Connection) -> Outcome:
    request = _generate_image if job.request.image_size else _chat
    content, usage, problem = request(client, job, prompt)
    outcome = Outcome(status="accepted", cost_usd=job.ceiling, problem=problem)
    if isinstance(content, str):
        content = connection.without_keys(content).encode(errors="replace")
    if content:
        write_atomic(Path(job.folder, job.request.reply_name), content)
        outcome.reply_sha256 = hashlib.sha256(content).hexdigest()
    if usage and _is_plausible(usage):
        outcome.input_tokens, outcome.output_tokens = usage.input_tokens, usage.output_tokens
        outcome.cost_usd = Catalog(connection).price(ROLES[job.request.role]).of(*usage)
    return outcome


def _is_plausible(usage: Usage) -> bool:
    if not all(isinstance(count, int) for count in usage):
        return False
    return usage.input_tokens > 0 and usage.output_tokens > 0 and usage.cache_write_tokens >= 0


def _chat_usage(reported: Any) -> Usage:
    """A server with no prompt cache reports no details."""
    written = getattr(reported.prompt_tokens_details, "cache_write_tokens", None)
    return Usage(reported.prompt_tokens, reported.completion_tokens, written or 0)


def _chat(client: openai.OpenAI, job: AskJob, prompt: str) -> tuple[str, Usage | None, str]:
    """The reply, the tokens used, and why the reply is unusable, if it is."""
    role = ROLES[job.request.role]
    parts: list[Any] = [{"type": "text", "text": prompt}]
    for picture in job.request.pictures:
        data = base64.b64encode(Path(job.folder, picture.file).read_bytes()).decode()
        parts.append({"type": "text", "text": picture.file})
        parts.append(
            {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}", "detail": "high"}}
        )
    schema: Any = {"name": role.name, "strict": True, "schema": role.service_schema}
    completion = client.chat.completions.create(
        model=job.request.model,
        messages=[{"role": "user", "content": parts}],
        response_format={"type": "json_schema", "json_schema": schema},
        max_completion_tokens=job.request.max_tokens or role.max_tokens,
        store=False,
    )
    choice = completion.choices[0]
    usage = _chat_usage(completion.usage) if completion.usage else None
    if choice.message.refusal:
        return "", usage, f"The model declined: {choice.message.refusal[:QUOTED_CHARACTERS]}"
    if choice.finish_reason == "length":
        return "", usage, CUT_OFF
    if choice.finish_reason == "content_filter":
        return "", usage, "The service's content filter withheld the reply."
    # Servers that take the schema as a hint put thoughts, prose or a code fence around the object.
    text = (choice.message.content or "").rpartition("</think>")[2]
    text = text[text.find("{") : text.rfind("}") + 1] if "{" in text and "}" in text else text
    return text, usage, "" if text.strip() else "The reply was empty."


def _generate_image(client: openai.OpenAI, job: AskJob, prompt: str) -> tuple[bytes, Usage | None, str]:
    size: Any = "x".join(map(str, job.request.image_size or ()))
    images = [(p.file, Path(job.folder, p.file).read_bytes(), "image/png") for p in job.request.pictures]
    if images:
        result = client.images.edit(
            model=job.request.model, prompt=prompt, size=size, image=images, quality="medium", store=False
        )
    else:
        result = client.images.generate(model=job.request.model, prompt=prompt, size=size, quality="medium")
    usage = Usage(result.usage.input_tokens, result.usage.output_tokens) if result.usage else None
    encoded = result.data[0].b64_json if result.data else None
    return base64.b64decode(encoded or ""), usage, "" if encoded else "The service returned no image."


def _failure(error: Exception, ceiling: float, connection: Connection) -> tuple[Outcome, float | None]:
    """What is known of the call, and how long to wait if it is safe to send again."""
    host = connection.host
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
        problem = f"Cannot connect to {host}: check the base URL and your network."
        return Outcome(problem=problem), RECONNECT_WAIT_SECONDS
    if not isinstance(error, openai.APIStatusError) or error.status_code >= 500:
        if isinstance(error, openai.APIStatusError):
            what = f"failed with HTTP {error.status_code}"
        elif isinstance(error, openai.APITimeoutError):
            what = "did not answer in time"
        elif isinstance(error, openai.APIConnectionError):
            what = "did not answer"
        elif type(error) is openai.OpenAIError:
            what = str(error)
        else:
            what = "answered, but not as an OpenAI-compatible server does"
        return Outcome(status="unknown", cost_usd=ceiling, problem=f"{host} {what}."), None
    wait = None
    if error.status_code < 400:
        problem = (
            f"{host} redirects elsewhere, which is never followed: give the final address as the base URL."
        )
    elif error.status_code == 401 and connection.api_key != connection.key_for_host:
        problem = f"{host} wants a key, and an OpenAI key is not sent over plain http: use https."
    elif error.status_code == 401:
        problem = f"{host} refused the API key: check OPENAI_API_KEY or the key in the preferences."
    elif "insufficient_quota" in (error.type, error.code):
        problem = f"Your account at {host} is out of credit."
    elif error.status_code == 429:
        problem = f"{host} is limiting your rate of requests: wait a little."
        asked = error.response.headers.get("retry-after", "")
        wait = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else RATE_LIMIT_WAIT_SECONDS
    else:
        said = error.body.get("message") if isinstance(error.body, dict) else error.message
        detail = connection.without_keys(str(said))[:QUOTED_CHARACTERS].rstrip(".")
        problem = f"{host} refused the request (HTTP {error.status_code}): {detail}."
    if wait is not None and wait > LONGEST_WAIT_SECONDS:
        wait = None
    return Outcome(status="rejected", problem=problem), wait
