"""Both ends of the link to a window, in one process."""

import os
import sys

import bpy
import pytest
from design_loop.pipeline.mcp import link
from design_loop.pipeline.mcp.catalog import ToolCall, ToolReply
from design_loop.schemas.errors import LoopError
from support.mcp_client import STOOL

BUILD = ToolCall(name="run_program", arguments={"program": STOOL})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(link.FOLDER_VARIABLE, str(tmp_path / "link"))
    return tmp_path / "link"


def send(call):
    task = link.LinkCaller().call(call, lambda stage: None)
    next(task)
    return task


def test_it_is_off_until_turned_on_and_belongs_to_one_blender(open_file, monkeypatch):
    monkeypatch.setattr(link, "BEAT_SECONDS", -1)
    with pytest.raises(LoopError, match="No Blender is linked"):
        send(BUILD)
    listener = link.LinkListener(open_file().call)
    with pytest.raises(LoopError, match="Another Blender"):
        link.LinkListener(None)
    unanswered = send(BUILD)
    listener.close()
    again = link.LinkListener(None)
    assert not again.step()
    again.close()
    with pytest.raises(LoopError, match="turned off"):
        next(unanswered)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_a_folder_that_others_can_open_is_refused_by_both_ends(folder):
    link.LinkListener(None).close()
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o770)
    for end in (lambda: link.LinkListener(None), lambda: send(BUILD)):
        with pytest.raises(LoopError, match="Other accounts"):
            end()


def test_a_dead_server_s_call_is_dropped_and_a_damaged_one_is_answered(open_file, folder):
    listener = link.LinkListener(open_file().call)
    dying = send(BUILD)
    assert listener.step()
    os.utime(next(folder.glob("*.alive")), (0, 0))
    assert not listener.step() and "Stool" not in bpy.data.objects
    assert [path.name for path in folder.iterdir()] == [link.LOCK]
    dying.close()

    (folder / "1.alive").touch()
    (folder / "1.call").write_text('{"name": "rev')
    assert not listener.step()
    assert "not valid JSON" in ToolReply.read(folder / "1.reply").text
    listener.close()
