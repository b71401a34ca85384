"""fal's image-to-3D queue. A mesh is bought once: from its request id on, it is only collected."""

import base64
import json
import os
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import fal_client
import httpx
import requests

from ...schemas.base import write_atomic
from ...schemas.calls import Connection, Outcome
from ...schemas.errors import LoopError
from ...schemas.jobs import AskJob
from ..catalog import Catalog

POLL_SECONDS, SUBMIT_SECONDS = 0.5, 120
DEADLINE_SECONDS = 1_800
MAX_BYTES = 256 * 2**20
PRIVATE = {
    "X-Fal-Store-IO": "0",
    "X-Fal-Object-Lifecycle-Preference": json.dumps({"expiration_duration_seconds": 7 * 24 * 3600}),
}


def submit(job: AskJob, connection: Connection) -> Outcome:
    service = Catalog(connection).mesh_service(job.request.model)
    # As a data URI, since an upload would get a public address.
    image = base64.b64encode(Path(job.folder, job.request.pictures[0].file).read_bytes()).decode()
    arguments = service.arguments | {service.image_argument: f"data:image/png;base64,{image}"}
    headers = PRIVATE | {"Authorization": f"Key {connection.fal_key}"}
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
                else connection.without_keys(response.text)[:200]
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
    service = Catalog(connection).mesh_service(job.request.model)
    handle = fal_client.SyncClient(key=connection.fal_key).get_handle(
        service.endpoint, str(bought.request_id)
    )
    deadline = time.monotonic() + DEADLINE_SECONDS
    try:
        while not isinstance(status := handle.status(), fal_client.Completed):
            if time.monotonic() > deadline:
                raise LoopError("fal is still working on a mesh. Resume later; it is not bought again.")
            time.sleep(POLL_SECONDS)
        problem = status.error or _download(
            handle.get().get(service.result), Path(job.folder, "reply.glb"), deadline
        )
    except fal_client.client.FalClientHTTPError as error:
        if error.status_code not in (404, 410, 422):
            raise LoopError(f"fal answered HTTP {error.status_code}. Resume to collect the mesh.") from None
        problem = f"it has no result (HTTP {error.status_code})"
    except (httpx.HTTPError, requests.RequestException, AttributeError, KeyError, TypeError, ValueError):
        raise LoopError(
            "fal's answer was lost or garbled. Resume to collect the mesh; it is not bought again."
        ) from None
    problem = connection.without_keys(str(problem))
    return bought.model_copy(
        update={"problem": f"fal made no mesh: {problem[:200].rstrip('.')}." if problem else ""}
    )


def _download(file: Any, path: Path, deadline: float) -> str:
    """Returns what is wrong, if anything. The key is not sent: the file is on another host."""
    url = file.get("url") if isinstance(file, dict) else None
    if not isinstance(url, str) or urlsplit(url).scheme != "https":
        return "its answer names no secure download"
    content = bytearray()
    # Trust what the SDK's calls trust; requests alone would ignore this variable.
    with requests.get(url, stream=True, timeout=60, verify=os.environ.get("SSL_CERT_FILE", True)) as response:
        if response.status_code in (403, 404, 410):
            return "its download has expired"
        response.raise_for_status()
        for chunk in response.iter_content(2**20):
            content += chunk
            if max(len(content), int(response.headers.get("Content-Length", 0))) > MAX_BYTES:
                return f"it is over the limit of {MAX_BYTES // 2**20} MB"
            if time.monotonic() > deadline + DEADLINE_SECONDS:
                raise requests.Timeout
    write_atomic(path, bytes(content))
    return ""
