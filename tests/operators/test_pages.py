"""The sidebar's two buttons, with their real workers."""

import bpy
import design_loop
import pytest
from design_loop.operators import pages, session
from design_loop.operators.state.ui_state import ui_state
from support.rater import Rater
from support.runs import stored_run


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A run that the sidebar is showing."""
    design_loop.register()
    folder = stored_run(tmp_path, [{}, {}])
    monkeypatch.setattr(session, "refresh", lambda: setattr(ui_state, "folder", folder))
    yield folder
    design_loop.unregister()


def test_open_report_writes_it_afresh(folder, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    (folder / "report.html").write_text("A stranger's page.")
    assert bpy.ops.design_loop.open_report() == {"FINISHED"}
    assert opened == [(folder / "report.html").as_uri()]
    assert "not rated" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_rating_is_served_by_a_process_that_ends_with_the_add_on(folder, references, monkeypatch):
    raters = []

    def rate(address):
        raters.append(rater := Rater(address))
        rater.mark_all(3)
        rater.ask("lock", {})
        pages.unregister()

    monkeypatch.setattr("webbrowser.open", rate)
    with pytest.raises(RuntimeError, match="no usable image"):
        bpy.ops.design_loop.blind_rating(directory=str(folder.parent))
    assert bpy.ops.design_loop.blind_rating(directory=str(references)) == {"FINISHED"}
    assert "3/5" in (folder / "report.html").read_text(encoding="utf-8")
    with pytest.raises(ConnectionError):
        raters[0].state()
