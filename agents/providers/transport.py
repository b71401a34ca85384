"""One HTTP exchange with a model's server, and what each way of failing says about the charge."""

import functools
import json
import os
import re
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2

from ...schemas.calls import CallStatus, Connection
from .entry import Provider
from .protocols.exchange import QUOTED_CHARACTERS, HttpPost, WireProtocol

CONNECT_SECONDS = 15
RECONNECT_WAIT_SECONDS, BUSY_WAIT_SECONDS = 0.5, 2
"""Before another try, unless the server names a time."""
LONGEST_WAIT_SECONDS = 60
"""If a server asks for more, the run stops instead."""
MAX_REPLY_BYTES = 64 * 2**20
_BAD_KEY = re.compile(r"API key not valid|valid API key|API_KEY_INVALID", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_NO_CONTEXT = re.compile(r"context (length|size|window)|prompt is too long", re.IGNORECASE)


@dataclass
class ExchangeError(Exception):
    status: CallStatus
    problem: str
    wait: float | None = None
    """Seconds, if the request surely was not run and may be sent again."""
    complaint: str = ""
    """The server's own words, if it found fault with the request."""


def key_to_send(connection: Connection, provider: Provider) -> str:
    """A vendor's key, which may simply be in the environment, never crosses a network unencrypted."""
    exposed = not connection.local and urlsplit(connection.base_url).scheme != "https"
    if not provider.key or (exposed and connection.api_key.startswith(provider.key.https_prefixes)):
        return ""
    return connection.api_key


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@dataclass(frozen=True)
class ModelServer:
    connection: Connection
    provider: Provider
    protocol: WireProtocol

    def get(self, url: str) -> bytes:
        return self._exchange("GET", url, CONNECT_SECONDS)

    def post(self, post: HttpPost) -> bytes:
        body = {"data": post.fields, "files": post.files} if post.files else {"json": post.fields}
        return self._exchange("POST", post.url, self.provider.dialect.timeout_seconds, **body)

    def in_doubt(self, what: str) -> ExchangeError:
        return ExchangeError("unknown", f"{self.connection.host} {what}.")

    def quoted(self, words: object) -> str:
        return " ".join(self.connection.without_keys(str(words)).split())[:QUOTED_CHARACTERS].rstrip(".")

    def _headers(self) -> dict[str, str]:
        variables = self.provider.dialect.header_variables
        extra = {name: os.environ[variable] for name, variable in variables.items() if os.getenv(variable)}
        own = {"User-Agent": "design-loop", "Accept-Encoding": "identity"}
        return own | extra | self.protocol.headers(key_to_send(self.connection, self.provider))

    def _exchange(self, method: str, url: str, seconds: float, **body: Any) -> bytes:
        timeout, deadline = httpx2.Timeout(seconds, connect=CONNECT_SECONDS), time.monotonic() + seconds
        # A redirect, or a proxy for a local server, would take the images to a host not in the plan.
        options: dict[str, Any] = {"follow_redirects": False, "timeout": timeout, "headers": self._headers()}
        if self.connection.local:
            options["transport"] = httpx2.HTTPTransport(verify=_tls())
        try:
            with (
                httpx2.Client(verify=_tls(), **options) as client,
                client.stream(method, url, **body) as response,
            ):
                content = self._read(response, deadline)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL):
            raise ExchangeError("not_sent", self._no_connection(), RECONNECT_WAIT_SECONDS) from None
        except httpx2.TimeoutException:
            raise self.in_doubt("did not answer in time") from None
        except httpx2.HTTPError:
            raise self.in_doubt("did not answer") from None
        if not response.is_success:
            raise self._refusal(response.status_code, response.headers, content.decode(errors="replace"))
        return content

    def _read(self, response: httpx2.Response, deadline: float) -> bytes:
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                raise self.in_doubt(f"sent a reply over the limit of {MAX_REPLY_BYTES // 2**20} MB")
            if time.monotonic() > deadline:
                raise self.in_doubt("did not finish its reply in time")
        return bytes(content)

    def _no_connection(self) -> str:
        if self.connection.local:
            address = urlsplit(self.connection.base_url).netloc.rpartition("@")[2]
            return f"Cannot connect to {address}: start the server, or check the base URL."
        return f"Cannot connect to {self.connection.host}: check the base URL and your network."

    def _refusal(self, status: int, headers: Mapping[str, str], body: str) -> ExchangeError:
        host, dialect, said = self.connection.host, self.provider.dialect, self.quoted(_message(body))
        if status < 400:
            advice = "give the final address as the base URL"
            return ExchangeError(
                "rejected", f"{host} redirects elsewhere, which is never followed: {advice}."
            )
        if status == 401 or (status == 400 and _BAD_KEY.search(body)):
            return ExchangeError("rejected", self._bad_key())
        if status == 402 or (status < 500 and _NO_CREDIT.search(body)):
            return ExchangeError("rejected", f"Your account at {host} is out of credit.")
        if status in dialect.busy_statuses:
            asked = headers.get("retry-after", "")
            wait = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else BUSY_WAIT_SECONDS
            why = "is limiting your rate of requests" if status == 429 else "is overloaded"
            problem = f"{host} {why}: wait a little."
            return ExchangeError("rejected", problem, wait if wait <= LONGEST_WAIT_SECONDS else None)
        if status >= 500:
            return self.in_doubt(f"failed with HTTP {status}: {said}")
        problem = f"{host} refused the request (HTTP {status}): {said}."
        if _NO_CONTEXT.search(said):
            problem += f" To make room, {dialect.context_advice}."
        return ExchangeError("rejected", problem, complaint=body if status in (400, 422) else "")

    def _bad_key(self) -> str:
        host, key = self.connection.host, self.provider.key
        if not key:
            return f"{host} wants a key: choose the provider compatible, which can send one."
        if self.connection.api_key != key_to_send(self.connection, self.provider):
            return f"{host} wants a key, and {self.provider.label}'s is not sent over plain http: use https."
        return f"{host} refused the API key: check {key.variable} or the key in the preferences."


def _message(body: str) -> object:
    """Servers give their words as the error, inside it or beside it, and Gemini puts that in a list."""
    try:
        found = json.loads(body)
    except ValueError:
        return body
    found = found[0] if isinstance(found, list) and found else found
    for name in ("error", "message"):
        found = found.get(name, found) if isinstance(found, dict) else found
    return found
