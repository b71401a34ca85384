"""What must hold for each provider that has a server, against a stand-in that enforces its rules."""

import io
import json
import os

import pytest
from design_loop.agents import roles, worker
from design_loop.agents.catalog import Catalog
from design_loop.agents.providers import readiness, registry
from design_loop.agents.providers.transport import key_to_send
from design_loop.pipeline.api import Host, RunRequest
from design_loop.pipeline.runtime.calls import plan
from design_loop.pipeline.runtime.context import StopRun
from design_loop.pipeline.runtime.control import request_options
from design_loop.pipeline.runtime.workers.process import Worker
from design_loop.schemas.errors import InputError, LoopError
from PIL import Image
from support.service import drop, verdict
from support.vendors import KEY, Vendor

TEXT_ROLES = [role for role in roles.ROLES.values() if role.reply]


def only(*names):
    return pytest.mark.parametrize("vendor", names, indirect=True)


def failing(*arguments):
    return lambda handler: handler.fail(*arguments)


def stops(action):
    with pytest.raises(StopRun) as stop:
        action()
    return stop.value.reason


def test_every_roles_request_is_accepted_with_room_for_reasoning(run, vendor):
    run.state.limits.max_cost = 5
    for role in TEXT_ROLES:
        vendor.script.append({"role": role.name})
        call = run.call(role)
        assert json.loads((run.folder / call.folder / "reply.json").read_text()) == {"role": role.name}
        assert vendor.limits[-1] >= roles.REASONING_TOKENS + role.typical_tokens[1]
        assert call.outcome.output_tokens == 300
        assert bool(call.outcome.cost_usd) == registry.lookup(vendor.name).metered
    assert (vendor.refusals, len(vendor.requests)) == ([], len(TEXT_ROLES))


def test_it_paints_or_says_beforehand_that_it_cannot(run, vendor):
    if vendor.name not in ("openai", "gemini", "openrouter"):
        with pytest.raises(InputError, match="cannot: choose OpenAI, Gemini or OpenRouter"):
            readiness.require_images(run.options.connection, "Dreaming")
        return
    readiness.require_images(run.options.connection, "Dreaming")
    for role in (roles.DREAM, roles.ISOLATE):
        vendor.script.append(b"an image")
        call = run.call(role, image_size=[1536, 1024])
        assert (run.folder / call.folder / "reply.png").read_bytes() == b"an image"
        assert 0 < call.outcome.cost_usd < 0.05


def test_it_needs_online_access_and_consent(run):
    readiness.check(run.options.connection, online=True)
    with pytest.raises(InputError, match="Online access is off"):
        readiness.check(run.options.connection, online=False)
    assert (
        stops(lambda: plan.agree(run, "images", once=[], each_round=[roles.JUDGE], mesh_services=[]))
        == "plan"
    )


def test_the_cap_stops_any_call_that_could_pass_it(run, vendor):
    run.state.limits.max_cost = 0.05
    vendor.script.append(verdict(5))
    if registry.lookup(vendor.name).metered:
        assert (stops(run.judge), vendor.requests) == ("cost_cap", [])
    else:
        assert (run.judge().total, run.state.cost) == (5, 0)


def test_a_reply_is_paid_for_once(run, vendor):
    vendor.script += [verdict(5), verdict(6)]
    assert (run.judge().total, run.judge().total, len(vendor.requests)) == (5, 5, 1)


@pytest.mark.parametrize("loss", [drop, failing(500, "Oops"), lambda handler: handler.answer(b"data: {}\n")])
def test_a_lost_call_counts_as_spent_and_is_not_sent_again(run, vendor, loss):
    vendor.script += [loss, verdict(5)]
    assert (stops(run.judge), stops(run.judge), len(vendor.requests)) == ("unknown_call", "unknown_call", 1)
    assert (run.state.cost > 0.1) == registry.lookup(vendor.name).metered


def test_a_busy_server_is_tried_again(run, vendor):
    vendor.script += [failing({"anthropic": 529, "gemini": 503}.get(vendor.name, 429), "Busy"), verdict(5)]
    assert (run.judge().total, len(run.state.calls)) == (5, 1)


def test_a_key_goes_to_its_own_server_and_nowhere_else(run, vendor):
    has_key = bool(registry.lookup(vendor.name).key)
    echo = KEY if has_key else "none"
    vendor.script += [failing(400, "x" * 290 + echo), verdict(5) | {"reasoning": f"Your key is {echo}."}]
    with pytest.raises(LoopError, match="refused the request") as refusal:
        run.judge()
    run.judge()
    files = b"".join(path.read_bytes() for path in run.folder.rglob("*") if path.is_file())
    environment = Worker("agent", run.folder, dict)._environment()
    assert KEY[:9] not in f"{files} {refusal.value} {run.options} {environment}"
    for path, headers, body in vendor.requests:
        assert (KEY in str(headers), "foreign" in str(headers), KEY in f"{path}{body}") == (
            has_key,
            False,
            False,
        )


def test_a_cut_off_reply_is_never_asked_for_at_the_same_limit_even_after_a_resume(run, vendor):
    run.state.limits.max_cost = 100
    vendor.script += [Vendor.CUT] * 9
    for _ in range(3):
        with pytest.raises(LoopError) as failure:
            run.judge()
    assert "highest limit" in str(failure.value)
    assert len(vendor.limits) >= 3 and vendor.limits == sorted(set(vendor.limits)) and not vendor.refusals


def test_the_connection_test_is_free_and_finds_what_is_wrong(run, vendor):
    connection = run.options.connection
    vendor.models += ["one", "two"]
    lacking = worker.probe(connection)
    assert (lacking.works, lacking.models) == (False, ["one", "two"]) and "has no model" in lacking.message
    vendor.models += [Catalog(connection).model(role) for role in TEXT_ROLES]
    assert worker.probe(connection).works
    if key := registry.lookup(vendor.name).key:
        assert (
            f"check {key.variable}"
            in worker.probe(connection.model_copy(update={"api_key": "wrong"})).message
        )
    assert not any(body for _, _, body in vendor.requests)


def test_its_name_alone_gives_an_address_models_and_prices(vendor, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.invalid/v1")
    provider = registry.lookup(vendor.name)
    preferred = {
        "provider": "other",
        "base_url": "https://other.invalid",
        "api_key": "foreign",
        "model": "foreign",
    }
    connection = request_options.connection(RunRequest(provider=vendor.name), Host(defaults=preferred))
    assert connection.base_url == os.environ.get(provider.base_url_variable, provider.base_url)
    assert connection.api_key == (KEY if provider.key else "")
    models = {Catalog(connection).model(role) for role in TEXT_ROLES}
    assert all(models) and "foreign" not in models
    assert connection.local or (models <= set(provider.prices) and provider.needs_key(""))
    assert ("image" in provider.abilities) == (provider.image_model in provider.image_prices)


@only("anthropic", "gemini", "openrouter")
def test_a_vendors_key_never_crosses_a_network_in_the_clear(run, vendor):
    elsewhere = run.options.connection.model_copy(update={"base_url": "http://gateway.invalid"})
    assert key_to_send(elsewhere, registry.lookup(vendor.name)) == ""


@only("ollama", "lmstudio", "compatible")
def test_a_prompt_that_was_cut_stops_the_run_until_there_is_room(run, vendor):
    vendor.script += [verdict(4), verdict(5)]
    vendor.prompt_tokens = 2_048
    with pytest.raises(LoopError, match=r"read only 2,048 tokens of the prompt. To make room"):
        run.judge()
    vendor.prompt_tokens = None
    assert (run.judge().total, len(vendor.requests)) == (5, 2)


@only("ollama")
def test_a_model_that_ollama_stopped_is_asked_again(run, vendor):
    vendor.script += [
        lambda handler: handler.answer({"message": {"content": "{"}, "done": False}),
        verdict(5),
    ]
    assert run.judge().total == 5


@only("lmstudio")
def test_a_reply_that_filled_the_context_is_not_asked_for_again(run, vendor):
    choices, usage = (
        [{"message": {}, "finish_reason": "length"}],
        {"prompt_tokens": 8_000, "completion_tokens": 192},
    )
    vendor.script += [lambda handler: handler.answer({"choices": choices, "usage": usage}), verdict(5)]
    with pytest.raises(LoopError, match=r"full after 8,192 tokens.*Context Length"):
        run.judge()


@only("compatible")
@pytest.mark.parametrize(
    ("complaint", "gone", "added"),
    [
        ("'max_tokens' or 'max_completion_tokens' is too large. This model's maximum context length is 32768", "max_tokens", set()),
        ("'max_tokens' is not supported with this model. Use 'max_completion_tokens'", "max_tokens", {"max_completion_tokens"}),
        ("Invalid schema for response_format: over 100 properties", "response_format", set()),
    ],
)  # fmt: skip
def test_a_refused_request_is_reworded_once(run, vendor, complaint, gone, added):
    vendor.script += [failing(400, complaint), verdict(5)]
    assert run.judge().total == 5
    first, second = (set(json.loads(body)) for _, _, body in vendor.requests)
    assert (first - second, second - first) == ({gone}, added)


@only("anthropic")
def test_a_picture_that_is_too_large_goes_as_a_jpeg(run, vendor):
    Image.frombytes("RGB", (1200, 1200), os.urandom(1200 * 1200 * 3)).save(run.picture, compress_level=0)
    vendor.script.append(verdict(5))
    assert run.judge().total == 5


@only("openrouter")
def test_the_charge_that_a_server_reports_is_the_one_counted(run, vendor):
    choices = [{"message": {"content": json.dumps(verdict(5))}}]
    usage = {"prompt_tokens": 6_000, "completion_tokens": 100, "cost": 0.123}
    vendor.script.append(lambda handler: handler.answer({"choices": choices, "usage": usage}))
    assert (run.judge().total, run.state.cost) == (5, 0.123)


@only("gemini")
def test_a_whole_run_dreams_a_target_that_comes_as_a_jpeg_and_judges_it(project, vendor):
    Image.open(project.target).convert("RGB").save(dreamed := io.BytesIO(), "JPEG")
    vendor.script += [dreamed.getvalue(), verdict(9)]
    words = ["--prompt", "a ball", "--out", project.out, "--tier", "pro", "--note", "plain", "--yes"]
    ending = project.cli("match", project.scene, *words, "--provider", "gemini", "--base-url", vendor.url)
    assert (ending["exit_reason"], ending["model_calls"], vendor.refusals) == ("score", 2, [])
