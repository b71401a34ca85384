"""OpenAI's Chat Completions and Images, which most other servers speak too."""

import base64
import json
from typing import Any

from ....schemas.calls import CUT_OFF
from ..entry import Dialect
from .exchange import WITHHELD, Completion, FailedReplyError, HttpPost, Query, Usage, declined

_OLLAMA_FINGERPRINT = "fp_ollama"


def headers(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def models_url(base_url: str) -> str:
    return f"{base_url}/models"


def model_names(listing: Any) -> list[str]:
    """Gemini lists each under `models/`."""
    return [model["id"].removeprefix("models/") for model in listing["data"]]


def encode(query: Query, base_url: str, dialect: Dialect) -> HttpPost:
    return _image_request(query, base_url) if query.image_size else chat_request(query, base_url, dialect)


def chat_request(query: Query, base_url: str, dialect: Dialect) -> HttpPost:
    pictures: list[dict[str, Any]] = []
    for picture in query.pictures:
        image = {"url": f"data:{picture.media_type};base64,{picture.base64}", **dialect.picture_fields}
        pictures += [{"type": "text", "text": picture.name}, {"type": "image_url", "image_url": image}]
    prompt = {"type": "text", "text": query.prompt}
    # A service caches the start of a request, whereas a server that is short of context drops it.
    parts = [*pictures, prompt] if dialect.small_context else [prompt, *pictures]
    fields = {"model": query.model, "messages": [{"role": "user", "content": parts}], **dialect.chat_fields}
    if dialect.limit_field:
        fields[dialect.limit_field] = query.max_tokens
    if query.schema:
        schema = {"name": query.role, "strict": True, "schema": query.schema}
        fields["response_format"] = {"type": "json_schema", "json_schema": schema}
    return HttpPost(f"{base_url}/chat/completions", fields)


def _image_request(query: Query, base_url: str) -> HttpPost:
    size = "x".join(map(str, query.image_size or ()))
    fields = {"model": query.model, "prompt": query.prompt, "size": size, "quality": "medium"}
    if not query.pictures:
        return HttpPost(f"{base_url}/images/generations", fields)
    files = [("image[]", (one.name, one.content, one.media_type)) for one in query.pictures]
    return HttpPost(f"{base_url}/images/edits", fields | {"store": "false"}, files)


def decode(body: bytes) -> Completion:
    reply = json.loads(body)
    return _image(reply) if "data" in reply else chat_completion(reply)


def chat_completion(reply: Any) -> Completion:
    # OpenRouter has sent its status line by the time that a model fails.
    if error := reply.get("error") or reply["choices"][0].get("error"):
        raise FailedReplyError(error["message"])
    choice, reported = reply["choices"][0], reply.get("usage") or {}
    message, ending = choice["message"], choice.get("finish_reason") or ""
    problem = ""
    if message.get("refusal"):
        problem = declined(message["refusal"])
    elif ending == "length":
        problem = CUT_OFF
    elif ending.startswith("content_filter"):
        problem = WITHHELD
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return Completion(
        content=content,
        usage=_chat_usage(reported),
        problem=problem,
        cost_usd=reported.get("cost"),
        small_context=reply.get("system_fingerprint") == _OLLAMA_FINGERPRINT,
    )


def _chat_usage(reported: dict[str, Any]) -> Usage | None:
    """Gemini counts a model's thoughts in the total only. A server with no cache reports no details."""
    try:
        sent = reported["prompt_tokens"]
        written = max(reported["completion_tokens"], (reported.get("total_tokens") or 0) - sent)
    except (KeyError, TypeError):
        return None
    return Usage(sent, written, (reported.get("prompt_tokens_details") or {}).get("cache_write_tokens") or 0)


def _image(reply: Any) -> Completion:
    encoded, reported = reply["data"] and reply["data"][0].get("b64_json"), reply.get("usage")
    usage = Usage(reported.get("input_tokens"), reported.get("output_tokens")) if reported else None
    return Completion(content=base64.b64decode(encoded or ""), usage=usage)
