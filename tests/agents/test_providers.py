"""Paid calls are never repeated by accident, keys go nowhere, and the mailbox works."""

import json
import shlex
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest
from design_loop.agents import roles, worker
from design_loop.agents.catalog import Catalog
from design_loop.agents.providers import registry
from design_loop.schemas.calls import Connection, Request
from design_loop.schemas.jobs import AskJob
from support.service import completion, drop, http_error, lift, verdict

KEY = "sk-test-0123456789abcdef"
RUN = ["--tier", "pro", "--yes", "--note", "plain"]


def trickle(handler):
    handler.send_response(200)
    handler.end_headers()
    while True:
        handler.wfile.write(b" ")
        time.sleep(0.05)


def ask(folder, url):
    request = Request(step="s", role="judge", model="gpt-6.2-sol")
    job = AskJob(
        folder=str(folder),
        provider="openai",
        request=request,
        prompt="Judge.",
        sources=[],
        ceiling=0.5,
        repeat=0,
    )
    return worker.ask(job, Connection(provider="openai", base_url=url, api_key=KEY))


@pytest.mark.parametrize(
    ("script", "status", "cost", "words"),
    [
        ([drop], "unknown", 0.5, "did not answer"),
        ([lambda handler: time.sleep(2)], "unknown", 0.5, "did not answer in time"),
        ([trickle], "unknown", 0.5, "did not finish its reply in time"),
        (
            [lambda handler: handler.answer(b'{"choices": [{"mess')],
            "unknown",
            0.5,
            "not as a model's server",
        ),
        ([completion("x" * 5 * 2**20)], "unknown", 0.5, "over the limit of 4 MB"),
        ([http_error(307, headers=[("Location", "/v2/chat/completions")])], "rejected", 0, "never followed"),
        ([completion("", "content_filter")], "accepted", 0.003, "content filter"),
        ([http_error(500)], "unknown", 0.5, "HTTP 500"),
        ([lambda handler: handler.answer({"hello": 1})], "unknown", 0.5, "not as a model's server"),
        ([http_error(401, message=KEY)], "rejected", 0, "refused the API key"),
        ([http_error(404, message=f"No model for {KEY}")], "rejected", 0, "No model for [key]"),
        ([http_error(429, "insufficient_quota")], "rejected", 0, "out of credit"),
        ([http_error(429, headers=[("Retry-After", "0")])] * 3, "rejected", 0, "limiting your rate"),
        ([http_error(429, headers=[("Retry-After", "0")]), verdict(5)], "accepted", 0.003, ""),
        ([completion(refusal="Not this.")], "accepted", 0.003, "declined"),
        ([completion('{"reas', "length")], "accepted", 0.003, "cut off"),
    ],
)
def test_each_ending_of_a_call_has_its_state(tmp_path, service, monkeypatch, script, status, cost, words):
    usual = registry.lookup("openai")
    hasty = replace(usual.dialect, timeout_seconds=1 if "in time" in words else 60)
    monkeypatch.setitem(registry.CHOICES, "openai", replace(usual, dialect=hasty))
    service.script += script
    outcome = ask(tmp_path, service.url)
    assert (outcome.status, outcome.cost_usd) == (status, pytest.approx(cost))
    assert words in outcome.problem and KEY not in outcome.problem
    assert len(service.requests) == len(script)
    assert json.loads(service.requests[0][2])["store"] is False


def test_no_connection_means_not_sent(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        outcome = ask(tmp_path, f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
    assert (outcome.status, outcome.cost_usd) == ("not_sent", 0)


@pytest.mark.parametrize(
    "form", ["```json\n%s\n```", "Here you are: %s Anything else?", "<think>{hm}</think>%s"]
)
def test_a_reply_from_a_server_that_ignores_the_schema_is_unwrapped(tmp_path, service, form):
    service.script.append(completion(form % json.dumps(verdict(5))))
    ask(tmp_path, service.url)
    assert roles.JUDGE.reply.read(tmp_path / "reply.json").total == 5


@pytest.mark.parametrize(
    ("fields", "usd"),
    [
        ({}, 40),
        ({"base_url": "http://localhost:1/v1"}, 0),
        ({"base_url": "http://localhost:1/v1", "api_key": KEY}, 40),
        ({"price_out": 3}, 3),
        ({"models": {"judge": "anthropic/claude-opus-5.6"}}, 20),
        ({"price_out": 3, "models": {"judge": "gpt-6-luna"}}, 0.5),
    ],
)
def test_an_unknown_model_counts_as_the_dearest_unless_it_is_surely_free(fields, usd):
    assert Catalog(Connection(provider="openai", model="new", **fields)).price(roles.JUDGE).output == usd


def test_the_cap_holds_for_a_model_with_no_known_price(project, service, online, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    service.script += [verdict(5), lift(2)]
    ending = project.match(*RUN, *online, "--model", "new", "--max-cost", 1.5)
    assert (ending["exit_reason"], len(service.requests), ending["cost_usd"]) == ("cost_cap", 1, 0.012)


def models(*names):
    return lambda handler: handler.answer({"data": [{"id": name} for name in names]})


@pytest.mark.parametrize(
    ("answer", "works", "words"),
    [
        (models("gpt-6.2-sol", "gpt-6-luna"), True, "Connected"),
        (models("llava", "gpt-6-luna"), False, "has no model gpt-6.2-sol"),
        (http_error(401), False, "refused the API key"),
        (lambda handler: handler.answer(b"<html>"), False, "not as a model's server"),
    ],
)
def test_the_connection_test_explains_itself(service, answer, works, words):
    service.script.append(answer)
    found = worker.probe(Connection(provider="openai", base_url=service.url, api_key=KEY))
    assert found.works == works and words in found.message
    assert [path for path, _, _ in service.requests] == ["/v1/models"]


def test_a_call_in_flight_when_the_process_dies_is_resent_only_on_request(
    project, service, online, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    arrived, killed = threading.Event(), threading.Event()
    service.script += [lambda handler: (arrived.set(), killed.wait(60)), verdict(9)]
    words = ["match", project.scene, "--target", project.target, "--out", project.out, *RUN, *online]
    with subprocess.Popen([Path(sys.executable).with_name("design-loop"), *words]) as process:
        assert arrived.wait(120)
        assert "open in another process" in project.cli("resume", *online)["message"]
        process.kill()
    killed.set()
    assert project.cli("status")["exit_reason"] == "interrupted"

    assert "Name the provider again" in project.cli("resume")["message"]
    waiting = project.cli("resume", "--yes", *online)
    assert (waiting["code"], waiting["exit_reason"], len(service.requests)) == (3, "unknown_call", 1)
    assert waiting["cost_usd"] > 0.05
    finished = project.cli("resume", "--resend", *online)
    assert (finished["code"], finished["model_calls"]) == (0, 2)
    assert finished["cost_usd"] > waiting["cost_usd"]
    assert service.requests[1][1]["Authorization"] == f"Bearer {KEY}"
    assert not [
        path for path in project.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_the_mailbox_waits_for_each_reply(project):
    result = project.match("--provider", "mailbox", "--tier", "pro", "--note", "plain")
    for reply in (verdict(5), lift(2), verdict(9)):
        assert (result["code"], result["exit_reason"]) == (3, "reply")
        request = Path(result["request"])
        assert {"prompt.md", "reply.schema.json", "target.png", "screenshot.png"} <= {
            p.name for p in request.iterdir()
        }
        # As Notepad saves it.
        (request / "reply.json").write_text(json.dumps(reply, indent=1), encoding="utf-8-sig", newline="\r\n")
        result = project.cli("resume")
    assert (result["code"], result["model_calls"], project.height_of_ball()) == (0, 3, 2)

    project.out.write_bytes(b"the user's later work")
    assert "has changed since" in project.cli("resume")["message"]
    assert project.out.read_bytes() == b"the user's later work"


def test_an_agent_command_is_launched_in_the_requests_folder(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    code = "import os, sys; assert 'OPENAI_API_KEY' not in os.environ; assert 'gaps' in sys.stdin.read(); open('reply.json', 'w').write('{\"gaps\": []}')"
    command = ["--provider", "mailbox", "--agent-command", shlex.join([sys.executable, "-c", code])]
    assert project.match(*command)["exit_reason"] == "plan"
    assert project.cli("approve", *command)["exit_reason"] == "no_gaps"
