"""OpenRouter's images, which are asked for and returned in a chat."""

import base64
import json

from ..entry import Dialect
from . import openai_api
from .exchange import Completion, HttpPost, Query

headers = openai_api.headers


def encode(query: Query, base_url: str, dialect: Dialect) -> HttpPost:
    chat = openai_api.chat_request(query, base_url, dialect)
    image = {"modalities": ["image", "text"], "image_config": {"aspect_ratio": query.aspect_ratio}}
    return HttpPost(chat.url, chat.fields | image)


def decode(body: bytes) -> Completion:
    reply = json.loads(body)
    completion = openai_api.chat_completion(reply)
    images = reply["choices"][0]["message"].get("images")
    data_url = images[-1]["image_url"]["url"] if images else ""
    completion.content = base64.b64decode(data_url.partition(";base64,")[2])
    return completion
