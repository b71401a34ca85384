"""Keys and metadata go nowhere, and nothing connects unless the user has chosen a provider."""

import base64
import io
import json
import re

import psutil
import pytest
from design_loop.agents.providers.services import OPENAI
from design_loop.agents.providers.transport import key_to_send
from design_loop.pipeline.api import Host
from design_loop.pipeline.cli.main import main
from design_loop.schemas.calls import Connection
from PIL import Image
from support.service import http_error

KEYS = {"OPENAI_API_KEY": "sk-proj-0123456789abcdef", "FAL_KEY": "fal-0123456789:abcdef"}


def test_after_a_whole_run_no_key_is_anywhere_and_no_upload_had_metadata(
    job, project, service, monkeypatch, capfd
):
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    respond, processes = service.respond, []

    def echo(role, prompt):
        processes.extend(
            f"{p.cmdline()} {p.environ()}"
            for p in psutil.Process().children(recursive=True)
            if p.status() != psutil.STATUS_ZOMBIE
        )
        reply = respond(role, prompt)
        return (
            reply | {"reasoning": f"Your key is {KEYS['OPENAI_API_KEY']}."} if "reasoning" in reply else reply
        )

    service.respond = echo
    service.script.append(http_error(400, message="x" * 290 + KEYS["OPENAI_API_KEY"]))
    service.script.append({"not": "the schema"})
    endings = [project.cli(*job.start(project.root)), project.cli("resume", *job.online)]
    assert [ending["code"] for ending in endings] == [1, 0] and len(processes) > 3
    assert (project.run / "report.html").exists()
    files = [path.read_bytes() for path in project.root.rglob("*") if path.is_file()]
    everything = b"".join(files) + str([endings, processes, capfd.readouterr()]).encode()
    assert not [key for key in KEYS.values() if key[:10].encode() in everything]

    uploads = [data for _, _, body in service.requests for data in re.findall(rb"base64,([\w+/=]+)", body)]
    assert len(uploads) > 10
    assert not [path for path, _, body in service.requests if project.root.name.encode() in body]
    assert [
        image.info for data in uploads if (image := Image.open(io.BytesIO(base64.b64decode(data)))).info
    ] == []
    assert not [
        name for _, headers, _ in service.requests for name in headers if name.lower().startswith("x-")
    ]
    assert b"PRIVATE CAMERA" in job.picture.read_bytes()
    assert not [
        path for path in project.run.rglob("*") if path.is_file() and b"PRIVATE CAMERA" in path.read_bytes()
    ]


WATCH = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        open({log!r}, "a").write(event + "\\n")
sys.addaudithook(watch)
"""


@pytest.mark.parametrize(
    ("provider", "online", "connects"),
    [("none", True, False), ("openai", False, False), ("openai", True, True)],
)
def test_a_connection_needs_a_provider_and_online_access(
    project, service, monkeypatch, tmp_path, provider, online, connects
):
    """Every worker starts through a script that logs its sockets; the last case shows that the log works."""
    from design_loop.pipeline.runtime.workers import process

    log, boot = tmp_path / "sockets.log", tmp_path / "boot.py"
    boot.write_text(
        WATCH.format(log=str(log)) + f"import runpy; runpy.run_path({process.BOOT!r}, run_name='__main__')"
    )
    monkeypatch.setattr(process, "BOOT", str(boot))
    monkeypatch.setattr("socket.socket.connect", lambda *_: log.write_text("driver"))
    for name, value in (KEYS | {"OPENAI_BASE_URL": service.url}).items():
        monkeypatch.setenv(name, value)
    words = [
        "match",
        project.scene,
        "--target",
        project.target,
        "--out",
        project.out,
        "--provider",
        provider,
        "--yes",
        "--json",
    ]
    main(list(map(str, words)), out := io.StringIO(), Host(online=online))
    assert (log.exists(), bool(service.requests)) == (connects, connects)
    assert json.loads(out.getvalue())["exit_reason"] == (
        "error" if connects else "converged" if online else "bad_input"
    )


@pytest.mark.parametrize(
    ("url", "key", "sent"),
    [
        ("http://render-box:11434/v1", "sk-proj-abc", False),
        ("http://render-box:8000/v1", "my-vllm-token", True),
        ("https://gateway.example/v1", "sk-proj-abc", True),
        ("http://localhost:4000/v1", "sk-proj-abc", True),
    ],
)
def test_an_openai_key_never_crosses_a_network_in_the_clear(url, key, sent):
    assert key_to_send(Connection(base_url=url, api_key=key), OPENAI) == (key if sent else "")
