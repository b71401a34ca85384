"""Gemini's images, through its own `generateContent`."""

import base64
import json
from typing import Any
from urllib.parse import quote

from ..entry import Dialect
from .exchange import Completion, HttpPost, Query, Usage


def headers(key: str) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def encode(query: Query, base_url: str, dialect: Dialect) -> HttpPost:
    parts: list[dict[str, Any]] = [{"text": query.prompt}]
    parts += [{"inlineData": {"mimeType": one.media_type, "data": one.base64}} for one in query.pictures]
    settings = {
        "responseModalities": ["IMAGE"],
        "imageConfig": {"aspectRatio": query.aspect_ratio},
        "maxOutputTokens": query.max_tokens,
    }
    model = quote(query.model.removeprefix("models/"), safe="")
    url = f"{base_url.removesuffix('/openai')}/models/{model}:generateContent"
    return HttpPost(url, {"contents": [{"role": "user", "parts": parts}], "generationConfig": settings})


def decode(body: bytes) -> Completion:
    """A prompt that was blocked has no candidates. A model's thoughts may hold drafts of the image."""
    reply = json.loads(body)
    reported, candidate = reply["usageMetadata"], (reply.get("candidates") or [{}])[0]
    parts = candidate.get("content", {}).get("parts", [])
    images = [
        part["inlineData"]["data"] for part in parts if "inlineData" in part and not part.get("thought")
    ]
    sent = reported.get("promptTokenCount", 0)
    usage = Usage(sent, reported.get("totalTokenCount", 0) - sent)
    return Completion(content=base64.b64decode(images[-1]) if images else b"", usage=usage)
