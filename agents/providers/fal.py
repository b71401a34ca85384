"""fal's image-to-3D queue. A mesh is bought once: from its request id on, it is only collected."""

import base64
import hmac
import json
import os
import time
from pathlib import Path
from urllib.parse import urlsplit

import fal_client
import httpx
import requests

from ...schemas.base import Model, write_atomic
from ...schemas.calls import ORDER, Connection, Outcome
from ...schemas.errors import LoopError
from ...schemas.jobs import AskJob
from ..catalog import Catalog, Endpoint

POLL_SECONDS, SUBMIT_SECONDS = 0.5, 120
DEADLINE_SECONDS = 1_800
"""For a job to finish. Its download gets as long again."""
STALL_SECONDS = 60
"""For a download that sends nothing."""
QUOTED_CHARACTERS = 200
"""Of the service's own words, in a message."""
MAX_BYTES = 256 * 2**20
EXPIRED = "fal no longer has a mesh that was ordered."
# With no history, fal answers for a finished job for an hour at most. The mesh's own URL lasts for 7 days.
PRIVATE = {
    "X-Fal-Store-IO": "0",
    "X-Fal-Object-Lifecycle-Preference": json.dumps({"expiration_duration_seconds": 7 * 24 * 3600}),
}


class FalOrder(Model):
    """`order.json` in a call's folder: where its mesh is collected, whatever the catalog says by then."""

    endpoint: Endpoint
    result: str
    url: str = ""
    signature: str = ""
    """Of the URL, by the user's key, so that someone else's run folder cannot choose what is downloaded."""

    def sign(self, key: str) -> None:
        self.signature = self._digest(key)

    def is_signed(self, key: str) -> bool:
        return self.signature == self._digest(key)

    def _digest(self, key: str) -> str:
        return hmac.new(key.encode(), self.url.encode(), "sha256").hexdigest()


class _NoMeshError(Exception):
    """The job failed, for the reason given."""


class _ExpiredError(Exception):
    """fal no longer knows the job or its file."""


def answer(job: AskJob, connection: Connection) -> Outcome:
    """Place the order. `collect` fetches the mesh."""
    service = Catalog(connection).mesh_service(job.request.model)
    # As a data URI, since an upload would get a public address.
    image = base64.b64encode(Path(job.folder, job.request.pictures[0].file).read_bytes()).decode()
    arguments = service.arguments | {service.image_argument: f"data:image/png;base64,{image}"}
    headers = PRIVATE | {"Authorization": f"Key {connection.fal_key}"}
    _order(job, connection).write(Path(job.folder, ORDER))
    unknown = Outcome(status="unknown", cost_usd=job.ceiling, problem="fal did not confirm the order.")
    try:
        # One plain POST: the SDK would send it up to ten times.
        response = httpx.post(
            fal_client.client.QUEUE_URL_FORMAT + service.endpoint,
            json=arguments,
            headers=headers,
            timeout=SUBMIT_SECONDS,
        )
        if response.is_client_error:
            why = (
                "check FAL_KEY and your balance"
                if response.status_code in (401, 403)
                else connection.without_keys(response.text)[:QUOTED_CHARACTERS]
            )
            problem = f"fal refused the order (HTTP {response.status_code}): {why}."
            return Outcome(status="rejected", problem=problem)
        request_id = response.raise_for_status().json()["request_id"]
        return Outcome(status="accepted", cost_usd=job.ceiling, request_id=request_id)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        return Outcome(problem="Cannot connect to fal: check your network.")
    except (httpx.HTTPError, ValueError, KeyError, TypeError):
        return unknown


def collect(job: AskJob, bought: Outcome, connection: Connection) -> Outcome:
    """Wait for the mesh and download it. Raises if it may yet be had, so that the run can be resumed."""
    folder, deadline = Path(job.folder), time.monotonic() + DEADLINE_SECONDS
    order = FalOrder.read(folder / ORDER) if (folder / ORDER).exists() else _order(job, connection)
    problem = ""
    try:
        if not order.is_signed(connection.fal_key):
            order.url = _mesh_url(order, str(bought.request_id), connection, deadline)
            order.sign(connection.fal_key)
            order.write(folder / ORDER, durable=True)
        _download(order.url, folder / "reply.glb", deadline)
    except _ExpiredError:
        return bought.model_copy(update={"status": "unknown", "problem": EXPIRED})
    except _NoMeshError as error:
        problem = f"fal made no mesh: {connection.without_keys(str(error))[:QUOTED_CHARACTERS].rstrip('.')}."
    except (httpx.HTTPError, requests.RequestException, AttributeError, KeyError, TypeError, ValueError):
        raise LoopError(
            "fal's answer was lost or garbled. Resume to collect the mesh; it is not bought again."
        ) from None
    return bought.model_copy(update={"status": "accepted", "problem": problem})


def _order(job: AskJob, connection: Connection) -> FalOrder:
    service = Catalog(connection).mesh_service(job.request.model)
    return FalOrder(endpoint=service.endpoint, result=service.result)


def _mesh_url(order: FalOrder, request_id: str, connection: Connection, deadline: float) -> str:
    handle = fal_client.SyncClient(key=connection.fal_key).get_handle(order.endpoint, request_id)
    try:
        while not isinstance(status := handle.status(), fal_client.Completed):
            if time.monotonic() > deadline:
                raise LoopError("fal is still working on a mesh. Resume later; it is not bought again.")
            time.sleep(POLL_SECONDS)
        if status.error:
            raise _NoMeshError(status.error)
        file = handle.get().get(order.result)
    except fal_client.client.FalClientHTTPError as error:
        if error.status_code in (404, 410):
            raise _ExpiredError from None
        if error.status_code == 422:
            raise _NoMeshError("it has no result (HTTP 422)") from None
        raise LoopError(f"fal answered HTTP {error.status_code}. Resume to collect the mesh.") from None
    url = file.get("url") if isinstance(file, dict) else None
    if not isinstance(url, str) or urlsplit(url).scheme != "https":
        raise _NoMeshError("its answer names no secure download")
    return url


def _download(url: str, path: Path, deadline: float) -> None:
    """The key is not sent: the file is on another host."""
    content = bytearray()
    # Trust what the SDK's calls trust; requests alone would ignore this variable.
    certificates = os.environ.get("SSL_CERT_FILE", True)
    with requests.get(url, stream=True, timeout=STALL_SECONDS, verify=certificates) as response:
        if response.status_code in (403, 404, 410):
            raise _ExpiredError
        response.raise_for_status()
        for chunk in response.iter_content(2**20):
            content += chunk
            if max(len(content), int(response.headers.get("Content-Length", 0))) > MAX_BYTES:
                raise _NoMeshError(f"it is over the limit of {MAX_BYTES // 2**20} MB")
            if time.monotonic() > deadline + DEADLINE_SECONDS:
                raise requests.Timeout
    write_atomic(path, bytes(content))
