"""Ollama's own chat, in which a request can ask for the context that it needs."""

import json
import math
from typing import Any

from ....schemas.calls import CUT_OFF
from ..entry import Dialect
from . import openai_api
from .exchange import Completion, HttpPost, Query, Usage

CHARACTERS_PER_TOKEN, TOKENS_PER_PICTURE = 3, 1_500
CONTEXT_STEP_TOKENS = 16_384
"""Ollama loads the model again whenever the context's size changes."""

headers = openai_api.headers


def models_url(base_url: str) -> str:
    return f"{base_url.removesuffix('/v1')}/api/tags"


def model_names(listing: Any) -> list[str]:
    return [model["name"] for model in listing["models"]]


def encode(query: Query, base_url: str, dialect: Dialect) -> HttpPost:
    sent = len(query.prompt) / CHARACTERS_PER_TOKEN + len(query.pictures) * TOKENS_PER_PICTURE
    context = math.ceil((sent + query.max_tokens) / CONTEXT_STEP_TOKENS) * CONTEXT_STEP_TOKENS
    message = {"role": "user", "content": query.prompt, "images": [one.base64 for one in query.pictures]}
    fields = {
        "model": query.model,
        "messages": [message],
        "format": query.schema,
        "options": {"num_ctx": context, "num_predict": query.max_tokens},
        "stream": False,
        # Otherwise it drops the start of the prompt, without a word, when the context is full.
        "truncate": False,
        "shift": False,
    }
    return HttpPost(f"{base_url.removesuffix('/v1')}/api/chat", fields)


def decode(body: bytes) -> Completion:
    reply = json.loads(body)
    problem = CUT_OFF if reply.get("done_reason") == "length" else ""
    if not reply["done"]:  # Ollama stops a model that repeats one token.
        problem = "The reply broke off before its end."
    return Completion(
        content=reply["message"]["content"],
        usage=Usage(reply.get("prompt_eval_count", 0), reply.get("eval_count", 0)),
        problem=problem,
    )
