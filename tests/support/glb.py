"""A GLB of one triangle, written by hand so that any part of it can be wrong."""

import json
import struct

TRIANGLE = {
    "asset": {"version": "2.0"},
    "scenes": [{"nodes": [0]}],
    "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
    "bufferViews": [{"buffer": 0, "byteLength": 36}],
    "buffers": [{"byteLength": 36}],
}


def write_glb(path, **fields):
    text = json.dumps(TRIANGLE | fields).encode()
    chunks = {
        b"JSON": text + b" " * (-len(text) % 4),
        b"BIN\0": struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0),
    }
    body = b"".join(struct.pack("<I", len(chunk)) + kind + chunk for kind, chunk in chunks.items())
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
