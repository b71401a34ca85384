"""The Python API, as its manual shows it."""

import re
import runpy
from pathlib import Path

import pytest
from design_loop.pipeline import api, examples
from PIL import Image

MANUAL = Path(__file__).parents[1] / "docs" / "python-api.md"


def test_the_manuals_examples_run(project, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    assert len(blocks) == 4
    monkeypatch.chdir(project.root)
    Image.open(examples.PHOTO).reduce(2).save("photo.jpg")
    Path("examples.py").write_text("\n".join(blocks), encoding="utf-8")
    assert runpy.run_path("examples.py")["fit"].view


def test_every_name_is_there_and_in_the_manual():
    manual = MANUAL.read_text(encoding="utf-8")
    assert all(getattr(api, name) for name in api.__all__) and not hasattr(api, "nothing")
    assert [name for name in api.__all__ if name not in manual] == []


def test_a_request_that_lacks_its_file_is_bad_input():
    with pytest.raises(api.InputError, match="result goes to"):
        api.match(api.MatchRequest(target="target.png"))
    with pytest.raises(api.InputError, match="file to check"):
        api.check(api.CheckRequest())
