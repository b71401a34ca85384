"""OpenAI, or any compatible server. A request is resent only when it surely was not run."""

import base64
import re
import time
from pathlib import Path
from typing import Any

import httpx2
import openai

from ...schemas.base import write_atomic
from ...schemas.calls import Connection, Outcome
from ...schemas.jobs import AskJob
from .. import reply_format
from ..catalog import Catalog
from ..roles import ROLES

TIMEOUT = httpx2.Timeout(600, connect=15)
TRIES = 3
LONGEST_WAIT = 60


def answer(job: AskJob, prompt: str, connection: Connection) -> Outcome:
    key = connection.api_key or "none"  # Local servers need none, but the SDK insists.
    with openai.OpenAI(api_key=key, base_url=connection.base_url, max_retries=0, timeout=TIMEOUT) as client:
        for attempt in range(1, TRIES + 1):
            try:
                outcome, wait = _send(client, job, prompt, connection), None
            except openai.APIError as error:
                outcome, wait = _failure(error, job, connection)
            except (AttributeError, IndexError, TypeError, ValueError):
                problem = f"{connection.host} answered, but not as an OpenAI-compatible server does."
                outcome, wait = Outcome(status="unknown", cost_usd=job.ceiling, problem=problem), None
            if wait is None or attempt == TRIES:
                break
            time.sleep(wait * attempt)
    if connection.api_key:
        outcome.problem = outcome.problem.replace(connection.api_key, "[key]")
    return outcome


def _send(client: openai.OpenAI, job: AskJob, prompt: str, connection: Connection) -> Outcome:
    content, usage, problem = (_paint if job.request.image_size else _chat)(client, job, prompt)
    if content:
        write_atomic(Path(job.folder, job.request.reply_name), content)
    outcome = Outcome(status="accepted", cost_usd=job.ceiling, problem=problem)
    if usage:
        outcome.input_tokens, outcome.output_tokens = usage
        outcome.cost_usd = Catalog(connection).price(ROLES[job.request.role]).of(*usage)
    return outcome


def _chat(client: openai.OpenAI, job: AskJob, prompt: str) -> tuple[bytes, tuple[int, int] | None, str]:
    role = ROLES[job.request.role]
    parts: list[Any] = [{"type": "text", "text": prompt}]
    for picture in job.request.pictures:
        data = base64.b64encode(Path(job.folder, picture.file).read_bytes()).decode()
        parts.append({"type": "text", "text": picture.file})
        parts.append(
            {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}", "detail": "high"}}
        )
    schema: Any = {"name": role.name, "strict": True, "schema": reply_format.strict(role.schema)}
    completion = client.chat.completions.create(
        model=job.request.model,
        messages=[{"role": "user", "content": parts}],
        response_format={"type": "json_schema", "json_schema": schema},
        max_completion_tokens=role.max_tokens,
        store=False,
    )
    choice = completion.choices[0]
    usage = (completion.usage.prompt_tokens, completion.usage.completion_tokens) if completion.usage else None
    if choice.message.refusal:
        return b"", usage, f"The model declined: {choice.message.refusal[:300]}"
    if choice.finish_reason == "length":
        return b"", usage, "The reply was cut off at the length limit; it must be shorter."
    # Servers that take the schema as a hint often wrap the object in a code fence.
    text = re.sub(r"\A\s*```\w*|```\s*\Z", "", choice.message.content or "")
    return text.encode(), usage, "" if text else "The reply was empty."


def _paint(client: openai.OpenAI, job: AskJob, prompt: str) -> tuple[bytes, tuple[int, int] | None, str]:
    size: Any = "x".join(map(str, job.request.image_size or ()))
    images = [(p.file, Path(job.folder, p.file).read_bytes(), "image/png") for p in job.request.pictures]
    if images:
        result = client.images.edit(
            model=job.request.model, prompt=prompt, size=size, image=images, quality="medium", store=False
        )
    else:
        result = client.images.generate(model=job.request.model, prompt=prompt, size=size, quality="medium")
    usage = (result.usage.input_tokens, result.usage.output_tokens) if result.usage else None
    encoded = result.data[0].b64_json if result.data else None
    return base64.b64decode(encoded or ""), usage, "" if encoded else "The service returned no image."


def _failure(error: openai.APIError, job: AskJob, connection: Connection) -> tuple[Outcome, float | None]:
    """What is known of the call, and how long to wait if it is safe to send again."""
    host = connection.host
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
        return Outcome(problem=f"Cannot connect to {host}: check the base URL and your network."), 0.5
    if not isinstance(error, openai.APIStatusError) or error.status_code >= 500:
        what = (
            f"failed with HTTP {error.status_code}"
            if isinstance(error, openai.APIStatusError)
            else "did not answer"
        )
        return Outcome(status="unknown", cost_usd=job.ceiling, problem=f"{host} {what}."), None
    wait = None
    if error.status_code == 401:
        problem = f"{host} refused the API key: check OPENAI_API_KEY or the key in the preferences."
    elif "insufficient_quota" in (error.type, error.code):
        problem = f"Your account at {host} is out of credit."
    elif error.status_code == 429:
        problem = f"{host} is limiting your rate of requests: wait a little."
        asked = error.response.headers.get("retry-after", "")
        wait = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else 2
    else:
        detail = error.body.get("message") if isinstance(error.body, dict) else error.message
        problem = f"{host} refused the request (HTTP {error.status_code}): {str(detail)[:300].rstrip('.')}."
    return Outcome(status="rejected", problem=problem), None if wait is None or wait > LONGEST_WAIT else wait
