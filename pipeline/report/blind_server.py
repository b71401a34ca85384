"""Serves a blind rating to one browser on this machine."""

import contextlib
import json
import math
import secrets
import selectors
import socket
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from ...schemas.errors import InputError
from ...schemas.rating import Mark
from . import html
from .blind import RatingSession

HOST = "127.0.0.1"
MAX_BODY_BYTES = 1024
RESULT_SECONDS = 120
"""How long the result can still be reloaded."""
RELOAD_SECONDS = 2
"""A page that left and is not back by then has been closed."""
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class RatingServer:
    def __init__(self, session: RatingSession, port: int) -> None:
        self.session, self.secret, self.deadline = session, secrets.token_urlsafe(24), math.inf
        self.page = html.render(html.PAGES / "blind.html", scripts=("blind.js",), served=True)
        if not 0 <= port < 2**16:
            raise InputError(f"There is no port {port}.")
        try:
            self._listener = socket.create_server((HOST, port))
        except OSError:
            raise InputError(
                f"Port {port} is in use or reserved: choose another, or leave --port out."
            ) from None
        port = self._listener.getsockname()[1]
        self.hosts = (f"{HOST}:{port}", f"localhost:{port}")
        self.address = f"http://{self.hosts[0]}/{self.secret}/"

    def serve(self) -> None:
        """Returns once the ratings are locked and the page is closed."""
        # Browsers open spare connections and leave them silent, so only one that has spoken is handled.
        with selectors.DefaultSelector() as waiting:
            waiting.register(self._listener, selectors.EVENT_READ)
            try:
                while time.monotonic() < self.deadline:
                    for key, _ in waiting.select(0.1):
                        with contextlib.suppress(ConnectionError, TimeoutError):
                            self._accept_or_handle(waiting, key)
            finally:
                for key in waiting.get_map().values():
                    key.fileobj.close()  # type: ignore[union-attr]

    def _accept_or_handle(self, waiting: selectors.BaseSelector, key: Any) -> None:
        if key.fileobj is self._listener:
            connection, peer = self._listener.accept()
            waiting.register(connection, selectors.EVENT_READ, peer)
            return
        waiting.unregister(key.fileobj)
        with key.fileobj as connection:
            _Handler(connection, key.data, self)  # type: ignore[arg-type]


class _Handler(BaseHTTPRequestHandler):
    server: Any
    timeout = 5

    def do_GET(self) -> None:
        session, name = self.server.session, self._name()
        if name == "":
            self._send(self.server.page, "text/html; charset=utf-8")
        elif name == "state":
            self._send_state()
        elif name in session.images:
            self._send(session.images[name], "image/jpeg")
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not (len(length) < 9 and length.isdecimal() and int(length) <= MAX_BODY_BYTES):
            return self._refuse(HTTPStatus.BAD_REQUEST, "The request is too long.")
        body, session, name = self.rfile.read(int(length)), self.server.session, self._name()
        if "Origin" not in self.headers or name not in ("lock", "leave", *session.images):
            return self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        try:
            if name == "lock":
                session.lock()
            elif name != "leave":
                session.mark(name, Mark.model_validate_json(body))
        except InputError as error:
            return self._refuse(HTTPStatus.CONFLICT, str(error))
        except ValueError:
            return self._refuse(HTTPStatus.BAD_REQUEST, 'A mark is 1 to 5, and "agent" or "studio".')
        return self._send_state(RELOAD_SECONDS if name == "leave" else RESULT_SECONDS)

    def _name(self) -> str | None:
        """What is asked for, unless the secret is missing or another site's page is asking."""
        host, prefix = self.headers.get("Host"), f"/{self.server.secret}/"
        own = f"http://{host}"
        if host not in self.server.hosts or self.headers.get("Origin", own) != own:
            return None
        known = secrets.compare_digest(self.path[: len(prefix)].encode(), prefix.encode())
        return self.path[len(prefix) :] if known else None

    def _send_state(self, stay: float = RESULT_SECONDS) -> None:
        if self.server.session.sitting:
            self.server.deadline = time.monotonic() + stay
        self._send(json.dumps(self.server.session.for_browser()).encode(), "application/json")

    def _refuse(self, status: HTTPStatus, sentence: str) -> None:
        self._send(sentence.encode(), "text/plain; charset=utf-8", status)

    def _send(self, body: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response_only(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body)), **HEADERS}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
