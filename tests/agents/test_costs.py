"""What is counted, estimated and held back under the cap is what the services bill."""

import json

import pytest
from design_loop.agents import roles, worker
from design_loop.agents.catalog import Catalog, MeshService
from design_loop.schemas.calls import Connection, Request
from design_loop.schemas.jobs import AskJob
from design_loop.schemas.state import Limits
from support.service import completion, verdict


@pytest.mark.parametrize(
    ("details", "usd"),
    [
        ({"cache_write_tokens": 800, "cached_tokens": 0}, (200 * 2 + 800 * 2.5 + 100 * 10) / 1e6),
        ({"cached_tokens": 900}, 0.003),
        (None, 0.003),
        ({"cache_write_tokens": -5000}, 0.5),
    ],
)
def test_cache_writes_are_counted(tmp_path, service, details, usd):
    service.script.append(completion(json.dumps(verdict(5)), details=details))
    request = Request(step="s", role="judge", model="gpt-6.2-sol")
    job = AskJob(folder=str(tmp_path), provider="openai", request=request, prompt="Judge.", ceiling=0.5)
    outcome = worker.ask(job, Connection(provider="openai", base_url=service.url))
    assert outcome.cost_usd == pytest.approx(usd)


def test_the_estimate_and_the_ceiling_allow_for_cache_writes(tmp_path):
    usual = Catalog(Connection(provider="openai"))
    assert usual.typical(roles.JUDGE) == pytest.approx((12_000 * 2.5 + 1_800 * 10) / 1e6)
    assert usual.ceiling(roles.JUDGE, 2_000, 1) == pytest.approx((5_000 * 2.5 + 27_000 * 10) / 1e6)

    prices = {"gpt-6.2-sol": {"input": 2, "output": 10, "cache_write_factor": 2}}
    (own := tmp_path / "catalog.json").write_text(json.dumps({"prices": prices}))
    dearer = Catalog(Connection(provider="openai", catalog=str(own)))
    assert dearer.typical(roles.JUDGE) == pytest.approx((12_000 * 4 + 1_800 * 10) / 1e6)


def test_a_cut_off_reply_is_asked_for_again_with_more_room(project, service, online):
    service.script += [completion('{"reas', "length"), verdict(9)]
    assert project.match("--tier", "pro", "--yes", *online)["exit_reason"] == "score"
    assert [json.loads(body)["max_completion_tokens"] for _, _, body in service.requests] == [27_000, 52_000]


def test_a_mesh_costs_the_surcharges_of_the_arguments_sent():
    catalog = Catalog(Connection(provider="openai"))
    assert catalog.ceiling(roles.MESHES["part"], 0, 1) == pytest.approx(0.525)
    part = catalog.mesh_service("part").model_dump()
    assert MeshService(**part | {"arguments": {}}).cost == pytest.approx(0.375)
    both = {"face_count": 50_000, "enable_pbr": True}
    assert MeshService(**part | {"arguments": both}).cost == pytest.approx(0.675)


def test_three_judged_rounds_that_each_need_a_correction_fit_under_the_default_cap():
    catalog = Catalog(Connection(provider="openai"))
    spent = 3 * (2 * catalog.typical(roles.BUILDER) + catalog.typical(roles.JUDGE))
    assert spent <= 1.5
    assert spent + catalog.ceiling(roles.BUILDER, characters=100_000, pictures=9) <= Limits().max_cost
