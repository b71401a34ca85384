"""Anthropic's Messages. Replies are streamed, since a connection that is silent for long may be dropped."""

import json
from typing import Any

from ....schemas.calls import CUT_OFF
from ..entry import Dialect
from .exchange import WITHHELD, Completion, FailedReplyError, HttpPost, Query, Usage

_VERSION = "2023-06-01"
_PROBLEMS = {"max_tokens": CUT_OFF, "model_context_window_exceeded": CUT_OFF, "refusal": WITHHELD}


def headers(key: str) -> dict[str, str]:
    return {"anthropic-version": _VERSION} | ({"x-api-key": key} if key else {})


def models_url(base_url: str) -> str:
    return f"{base_url.removesuffix('/v1')}/v1/models?limit=1000"


def model_names(listing: Any) -> list[str]:
    return [model["id"] for model in listing["data"]]


def encode(query: Query, base_url: str, dialect: Dialect) -> HttpPost:
    parts: list[dict[str, Any]] = []
    for picture in query.pictures:  # Anthropic advises images before the text.
        source = {"type": "base64", "media_type": picture.media_type, "data": picture.base64}
        parts += [{"type": "text", "text": picture.name}, {"type": "image", "source": source}]
    messages = [{"role": "user", "content": [*parts, {"type": "text", "text": query.prompt}]}]
    fields = {"model": query.model, "max_tokens": query.max_tokens, "messages": messages, "stream": True}
    if query.schema:
        fields["output_config"] = {"format": {"type": "json_schema", "schema": query.schema}}
    return HttpPost(f"{base_url.removesuffix('/v1')}/v1/messages", fields)


def decode(body: bytes) -> Completion:
    """A gateway may answer with the whole message instead of a stream."""
    message = json.loads(body) if body.lstrip().startswith(b"{") else _from_events(body)
    reported = message["usage"]
    written, read = (reported.get(f"cache_{kind}_input_tokens") or 0 for kind in ("creation", "read"))
    return Completion(
        content="".join(block["text"] for block in message["content"] if block["type"] == "text"),
        usage=Usage(reported["input_tokens"] + written + read, reported["output_tokens"], written),
        problem=_PROBLEMS.get(message["stop_reason"], ""),
    )


def _from_events(body: bytes) -> dict[str, Any]:
    message: dict[str, Any] = {}
    for event in (json.loads(line[5:]) for line in body.splitlines() if line.startswith(b"data:")):
        match event["type"]:
            case "message_start":
                message = event["message"]
            case "content_block_delta" if event["delta"]["type"] == "text_delta":
                message["content"].append({"type": "text", "text": event["delta"]["text"]})
            case "message_delta":
                message["stop_reason"] = event["delta"]["stop_reason"]
                message["usage"] |= {name: count for name, count in event["usage"].items() if count}
            case "message_stop":
                return message
            case "error":
                raise FailedReplyError(event["error"]["message"])
    raise FailedReplyError("its stream ended early")
