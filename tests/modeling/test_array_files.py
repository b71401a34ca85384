"""An array file may be a stranger's."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest
from design_loop.pipeline.modeling import array_files
from design_loop.schemas.errors import CommandError
from support.sections import cube, row

CUBE = cube()


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ({"corners": CUBE.corners + 1}, "not there"),
        ({"corners": CUBE.corners - 1}, "not there"),
        ({"corners": CUBE.corners // 2}, "twice"),
        ({"face_sizes": np.full(6, 5)}, "add up"),
        ({"face_sizes": np.full(12, 2)}, "from 3"),
        ({"face_sizes": np.zeros(0)}, "no faces"),
        ({"vertices": CUBE.vertices * np.nan}, "not finite"),
        ({"uvs": np.zeros((8, 2))}, "UVs"),
        ({"tints": np.zeros((24, 3))}, "tints"),
    ],
)
def test_a_malformed_mesh_is_refused(tmp_path, wrong, reason):
    with pytest.raises(CommandError, match=reason):
        array_files.read_geometry(tmp_path, array_files.write_geometry(tmp_path, replace(CUBE, **wrong)))


def test_a_file_that_is_missing_changed_miscounted_or_huge_is_refused(tmp_path, monkeypatch):
    def refused(digest, reason):
        with pytest.raises(CommandError, match=reason):
            array_files.read_geometry(tmp_path, digest)

    good = array_files.write_geometry(tmp_path, CUBE)
    assert (array_files.read_geometry(tmp_path, good).corners == CUBE.corners).all()
    content = (tmp_path / "arrays" / f"{good}.bin").read_bytes()
    refused("0" * 32, "missing")
    refused(array_files.write_placements(tmp_path, row(2)), "not hold a mesh")
    for forged, reason in ((content[:8] + b"\xff" * 4 + content[12:], "shorter"), (content + b"x", "longer")):
        digest = hashlib.sha256(forged).hexdigest()[:32]
        (tmp_path / "arrays" / f"{digest}.bin").write_bytes(forged)
        refused(digest, reason)
    (tmp_path / "arrays" / f"{good}.bin").write_bytes(content[:-1])
    refused(good, "changed")
    monkeypatch.setattr(array_files, "MAX_BYTES", 10)
    refused(good, "larger")
