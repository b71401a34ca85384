"""A loopback server that speaks OpenAI's protocol and gives scripted answers."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

GAP = {"subject": "ball", "aspect": "size", "difference": "About 20 px too small in the screenshot."}


def verdict(total, *subjects):
    gaps = [GAP | {"subject": subject} for subject in subjects or ["ball"]]
    scores = dict.fromkeys(("composition", "lighting", "materials"), (total - 0.5) / 3)
    return {"reasoning": "PRIVATE THOUGHTS", **scores, "details": 0.5, "gaps": gaps}


def build(*commands):
    """With a note on the run, `fit: false` keeps these tests quick and their scenes predictable."""
    return {"plan": "A scripted build.", "commands": list(commands), "fit": False}


def program(text="", edits=None):
    """A builder's reply. `edits` has the new text for each old one."""
    changes = [{"old": old, "new": new} for old, new in (edits or {}).items()]
    return {"plan": "A scripted program.", "program": text, "edits": changes, "fit": False}


def lift(height):
    return build({"op": "set", "name": "Ball", "property": "location", "value": [0.7, 0, height]})


def http_error(status, kind="error", message="No.", headers=()):
    return lambda handler: handler.answer({"error": {"message": message, "type": kind}}, status, headers)


def drop(handler):
    handler.connection.close()


def completion(content=None, finish="stop", refusal=None, details=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choices = [{"index": 0, "finish_reason": finish, "message": message}]
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    usage["prompt_tokens_details"] = details
    return lambda handler: handler.answer(
        {"id": "1", "object": "chat.completion", "choices": choices, "usage": usage}
    )


def picture(path):
    data = [{"b64_json": base64.b64encode(path.read_bytes()).decode()}]
    return lambda handler: handler.answer(
        {"created": 1, "data": data, "usage": {"input_tokens": 100, "output_tokens": 1000}}
    )


def strictness_faults(schema):
    """Where a schema breaks the rules of OpenAI's strict mode."""
    if isinstance(schema, list):
        return [fault for item in schema for fault in strictness_faults(item)]
    if not isinstance(schema, dict):
        return []
    faults = [key for key in ("oneOf", "allOf", "not", "prefixItems", "default") if key in schema]
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False
        or set(schema["required"]) != set(schema["properties"])
    ):
        faults.append("open object")
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    return faults + strictness_faults([*inner, schema.get("items"), schema.get("anyOf")])


class Service(ThreadingHTTPServer):
    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or _Handler)
        self.script, self.requests = [], []
        self.respond = None
        """Once the script is used up: from a request's role and prompt to its answer."""
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def prompts(self, role):
        asked = [role_and_prompt(body) for path, _, body in self.requests if "chat" in path]
        return [prompt for name, prompt in asked if name == role]

    def handle_error(self, request, client_address):
        """Clients are killed, and hang up, on purpose."""


def role_and_prompt(body):
    request = json.loads(body)
    return request["response_format"]["json_schema"]["name"], request["messages"][0]["content"][0]["text"]


class QuietHandler(BaseHTTPRequestHandler):
    def answer(self, data, status=200, headers=()):
        body = data if isinstance(data, bytes) else json.dumps(data).encode()
        self.send_response(status)
        for name, value in [("Content-Type", "application/json"), ("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Handler(QuietHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers, b""))
        self.server.script.pop(0)(self)

    def do_POST(self):
        self.body = body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        if "chat" in self.path and (
            faults := strictness_faults(json.loads(body)["response_format"]["json_schema"]["schema"])
        ):
            http_error(400, message=f"Invalid schema: {faults}")(self)
        elif not (self.server.script or self.server.respond):
            http_error(400, message="The script has no more answers")(self)
        else:
            script = self.server.script
            step = script.pop(0) if script else self.server.respond(*role_and_prompt(body))
            (step if callable(step) else completion(json.dumps(step)))(self)
