"""However a run stops, a mesh that fal has been paid for is neither lost nor bought again unasked."""

import json
import time

import pytest
from design_loop.agents.providers import fal as provider
from design_loop.pipeline.asset.start import start_asset
from design_loop.pipeline.blender import files
from design_loop.pipeline.runtime.context import RunOptions
from design_loop.pipeline.runtime.control import launch
from design_loop.schemas.calls import Connection
from design_loop.schemas.parts import Parts
from design_loop.schemas.state import Limits
from PIL import Image
from support.service import picture

MESH = b"Any bytes will do: these runs stop before they read a mesh."


@pytest.fixture
def order(project, parts, service, fal):
    """Steps a run until fal has its orders, which it keeps in its queue."""
    Image.new("RGB", (128, 128), "white").save(photo := project.root / "photo.png")
    service.script += [picture(photo)] * 4
    fal.mesh_for, fal.hold_until = lambda arguments: MESH, 99
    connection = Connection(provider="openai", base_url=service.url, fal_key=fal.environment["FAL_KEY"])
    present = RunOptions(connection, yes=True, out=project.root / "export")
    state = launch.new_state(present, Limits(max_cost=5), job="asset", meshes="fal")
    driver = start_asset(files.empty_scene(), project.root, photo, state, present, parts=Parts(**parts))
    step_until(driver, lambda: sum(bool(call.outcome.request_id) for call in state.calls) == 2)
    yield driver
    driver.abort()


def step_until(driver, condition):
    while not condition():
        assert not driver.finished, driver.run.state.message
        driver.step()
        time.sleep(0.002)


def meshes(project):
    return [path.read_bytes() for path in project.run.glob("calls/*/reply.glb")]


def resume(driver):
    return launch.resume(files.empty_scene(), driver.run.folder, driver.run.options)


@pytest.mark.parametrize("stop", ["pause", "cancel"])
def test_a_pause_or_a_cancel_waits_for_the_meshes(project, order, fal, stop):
    getattr(order, stop)()
    for _ in range(20):
        order.step()
    assert not order.finished
    fal.hold_until = 0
    order.finish()
    assert (project.state.status, meshes(project)) == ("cancelled", [MESH, MESH])
    assert [call.outcome.cost_usd for call in project.state.calls if call.provider == "fal"] == [0.525] * 2


def test_meshes_are_fetched_after_the_run_has_gone(project, order, fal):
    order.abort()  # As when Blender quits. A crash closes the worker's pipe in the same way.
    fal.hold_until = 0
    for _ in range(1_200):
        if len(meshes(project)) == 2:
            break
        time.sleep(0.1)
    assert (meshes(project), len(fal.orders)) == ([MESH, MESH], 2)


def test_a_saved_url_outlasts_the_job_and_is_used_before_any_limit(project, order, fal):
    fal.hold_until, fal.download_status = 0, 503
    order.finish()
    assert (project.state.status, meshes(project)) == ("failed", [])
    fal.poll_status, fal.download_status = 404, 200
    (project.run / "parts.json").write_text("Not parts, so the run cannot reach its purchases.")
    resume(order).finish()
    assert (meshes(project), len(fal.orders)) == ([MESH, MESH], 2)


def test_an_expired_mesh_is_bought_again_only_when_the_user_says_so(project, order, online, fal):
    fal.poll_status = 404
    order.finish()
    assert "no longer has" in project.state.pause.message
    assert (project.cli("resume", "--yes", *online)["exit_reason"], len(fal.orders)) == ("unknown_call", 2)
    project.cli("resume", "--resend", *online)
    assert len(fal.orders) == 3


def test_a_url_from_someone_elses_folder_is_not_trusted():
    theirs = provider.FalOrder(endpoint="a/b", result="mesh", url="https://127.0.0.1/mesh.glb")
    theirs.sign("their key")
    assert theirs.is_signed("their key") and not theirs.is_signed("my key")
    edited = provider.FalOrder(**json.loads(theirs.model_dump_json()) | {"url": "https://127.0.0.1/other"})
    assert not edited.is_signed("their key")
