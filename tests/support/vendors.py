"""Loopback servers that answer as each provider does, and refuse what its documentation rules out."""

import base64
import json
import re

from .service import QuietHandler, Service, strictness_faults

KEY = "secret-0123456789abcdef"
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "maxItems")
CHAT_FIELDS = {"model", "messages", "response_format"}
HIGHEST_LIMITS = {"gemini": 65_536}
PATHS = {"anthropic": "", "ollama": "", "gemini": "/v1beta/openai", "openrouter": "/api/v1"}


class RefusalError(Exception):
    """Its arguments are the HTTP status and the message."""


def require(condition, message, status=400):
    if not condition:
        raise RefusalError(status, message)


def nodes(schema):
    if schema:
        yield schema
        inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        for one in [*inner, schema.get("items"), *schema.get("anyOf", ())]:
            yield from nodes(one)


def check_for_claude(schema):
    require(not strictness_faults(schema), "schema: not strict")
    require(not any(bound in node for node in nodes(schema) for bound in BOUNDS), "schema: has bounds")
    require(all(node.get("minItems", 0) <= 1 for node in nodes(schema)), "schema: minItems over 1")
    require(sum("anyOf" in node for node in nodes(schema)) <= 16, "schema: too many unions")


def check_for_llama(schema):
    bounds = [node.get(name, 0) for node in nodes(schema) for name in ("maxItems", "minItems", "maxLength")]
    require(max(bounds, default=0) <= 64, "failed to parse grammar", 500)


class Vendor(Service):
    """A step of its script is a reply, a function of the handler, or `CUT`."""

    CUT = object()

    def __init__(self, name):
        super().__init__(_VendorHandler)
        self.name, self.refusals, self.limits, self.models = name, [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}{PATHS.get(name, '/v1')}"
        self.prompt_tokens = None
        """What it says that it read, if not the whole prompt."""


class _VendorHandler(QuietHandler):
    def do_GET(self):
        self.serve(b"", self.listing)

    def do_POST(self):
        self.serve(self.rfile.read(int(self.headers["Content-Length"])), self.generate)

    def serve(self, body, act):
        self.server.requests.append((self.path, self.headers, body))
        try:
            self.check_key()
            act(body)
        except RefusalError as refusal:
            self.server.refusals.append(refusal.args[1])
            self.fail(*refusal.args)

    def fail(self, status, message, headers=()):
        error = {"error": message if self.server.name in ("ollama", "lmstudio") else {"message": message}}
        self.answer([error] if self.server.name == "gemini" else error, status, headers)

    def check_key(self):
        name, bearer = self.server.name, self.headers["Authorization"] == f"Bearer {KEY}"
        if name == "anthropic":
            require(self.headers["x-api-key"] == KEY, "invalid x-api-key", 401)
            require(self.headers["anthropic-version"] == "2023-06-01", "anthropic-version is required")
        elif name == "gemini":
            given = bearer if "/openai/" in self.path else self.headers["x-goog-api-key"] == KEY
            require(given, "API key not valid. Please pass a valid API key.")
        elif name not in ("ollama", "lmstudio") and self.path != "/api/v1/models":
            require(bearer, "Incorrect API key", 401)

    def listing(self, _):
        name, models = self.server.name, self.server.models
        if name == "ollama":
            require(self.path == "/api/tags", "not found", 404)
            return self.answer({"models": [{"name": model} for model in models]})
        require(re.fullmatch(rf"{PATHS.get(name) or '/v1'}/(models(\?.*)?|key)", self.path), "not found", 404)
        return self.answer({"data": [{"id": f"models/{one}" if name == "gemini" else one} for one in models]})

    def generate(self, body):
        routes = {
            "openai": {"/v1/chat/completions": self.chat, "/v1/images/(generations|edits)": self.images},
            "anthropic": {"/v1/messages": self.messages},
            "gemini": {"/v1beta/openai/chat/completions": self.chat, "/v1beta/models/[^/]+:generateContent": self.content},
            "openrouter": {"/api/v1/chat/completions": self.chat},
            "ollama": {"/api/chat": self.ollama},
        }.get(self.server.name, {"/v1/chat/completions": self.chat})  # fmt: skip
        route = next((route for path, route in routes.items() if re.fullmatch(path, self.path)), None)
        require(route, "not found", 404)
        respond = route(json.loads(body) if "json" in self.headers["Content-Type"] else body)
        require(self.server.script, "The script has no more answers")
        step = self.server.script.pop(0)
        step(self) if callable(step) else respond(step)

    def turn(self, step, texts, limit):
        """The reply's text, whether it is cut off, and the tokens in and out."""
        self.server.limits.append(limit)
        sent = self.server.prompt_tokens or 100 + sum(map(len, texts)) // 4
        return ('{"reas', True, sent, limit) if step is Vendor.CUT else (json.dumps(step), False, sent, 300)

    def chat(self, body):
        name, parts = self.server.name, body["messages"][0]["content"]
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        own = {
            "openai": {"max_completion_tokens", "store"},
            "compatible": {"max_tokens", "max_completion_tokens"},
            "openrouter": {"max_tokens", "provider", "modalities", "image_config"},
        }.get(name, {"max_tokens"})
        require(set(body) <= CHAT_FIELDS | own, f"Unknown name among {list(body)}")
        limit = body.get("max_tokens") or body.get("max_completion_tokens")
        require((limit or 0) <= HIGHEST_LIMITS.get(name, 128_000), "The limit is too high")
        urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
        require(all(re.match("data:image/(png|jpeg);base64,", url) for url in urls), "Bad image")
        if name == "openai":
            require(not strictness_faults(schema), "Invalid schema")
        elif name == "openrouter":
            check_for_claude(schema)
        elif name == "gemini":
            require(not any(bound in node for node in nodes(schema) for bound in BOUNDS), "too many states")
        else:
            check_for_llama(schema)

        def respond(step):
            image = isinstance(step, bytes)
            text, cut, sent, written = self.turn(
                "" if image else step, [p.get("text", "") for p in parts], limit
            )
            message = {"content": text}
            if image and "image" in body["modalities"]:
                message["images"] = [{"image_url": {"url": f"data:image/png;base64,{encoded(step)}"}}]
            # Gemini leaves a model's thoughts out of `completion_tokens`.
            usage = {"prompt_tokens": sent, "completion_tokens": 10 if name == "gemini" else written, "total_tokens": sent + written}  # fmt: skip
            self.answer({"choices": [{"message": message, "finish_reason": "length" if cut else "stop"}], "usage": usage})  # fmt: skip

        return respond

    def images(self, body):
        require(isinstance(body, dict) == self.path.endswith("generations"), "Wrong form")
        require(not re.search("response_format|input_fidelity", str(body)), "Unknown parameter")
        usage = {"input_tokens": 100, "output_tokens": 300}
        return lambda step: self.answer({"data": [{"b64_json": encoded(step)}], "usage": usage})

    def content(self, body):
        settings = body["generationConfig"]
        require("IMAGE" in settings["responseModalities"], "No image was asked for")
        require(settings["imageConfig"]["aspectRatio"] in ("1:1", "3:2", "4:3", "16:9"), "Bad aspect ratio")

        def respond(step):
            parts = [{"inlineData": {"data": "", "mimeType": "image/png"}, "thought": True}, {"inlineData": {"data": encoded(step)}}]  # fmt: skip
            usage = {"promptTokenCount": 100, "totalTokenCount": 400}
            self.answer({"candidates": [{"content": {"parts": parts}}], "usageMetadata": usage})

        return respond

    def messages(self, body):
        require(set(body) <= {"model", "max_tokens", "messages", "stream", "output_config"}, "Extra inputs")
        require(body["stream"] or body["max_tokens"] <= 21_333, "A long request must be streamed")
        check_for_claude(body.get("output_config", {}).get("format", {}).get("schema"))
        parts = body["messages"][0]["content"]
        require({part["type"] for part in parts} <= {"text", "image"}, "Unknown block")
        sizes = [len(part["source"]["data"]) for part in parts if part["type"] == "image"]
        require(max(sizes, default=0) <= 5 * 2**20, "image exceeds 5 MB maximum")

        def respond(step):
            text, cut, sent, written = self.turn(step, [p.get("text", "") for p in parts], body["max_tokens"])
            events = [
                {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": sent, "output_tokens": 1}}},
                {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "{hm}"}},
                {"type": "ping"},
                *({"type": "content_block_delta", "delta": {"type": "text_delta", "text": half}} for half in (text[:4], text[4:])),
                {"type": "message_delta", "delta": {"stop_reason": "max_tokens" if cut else "end_turn"}, "usage": {"output_tokens": written}},
                {"type": "message_stop"},
            ]  # fmt: skip
            self.answer(
                "".join(f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in events).encode()
            )

        return respond

    def ollama(self, body):
        check_for_llama(body["format"])
        prompt, options = body["messages"][0]["content"], body["options"]
        require(len(prompt) / 4 < options.get("num_ctx", 4096), "the input length exceeds the context length")

        def respond(step):
            text, cut, sent, written = self.turn(step, [prompt], options["num_predict"])
            ending = {"done": True, "done_reason": "length" if cut else "stop"}
            self.answer(
                {"message": {"content": text}, "prompt_eval_count": sent, "eval_count": written} | ending
            )

        return respond


def encoded(content):
    return base64.b64encode(content).decode()
