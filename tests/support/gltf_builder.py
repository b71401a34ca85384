"""glTF documents put together by hand, so that tests do not depend on what Blender's exporter writes."""

import io
import json
import struct

import numpy as np
from PIL import Image

RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
CLAMP, MIRROR, REPEAT = 33071, 33648, 10497
# A unit square that Blender sees in its XZ plane. Its UVs start at the top left, as glTF's do.
SQUARE = np.array([[0, 1, 0], [0, 0, 0], [1, 0, 0], [1, 1, 0]], "f4")
SQUARE_UVS = np.array([[0, 0], [0, 1], [1, 1], [1, 0]], "f4")
_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def stripes(*colors, format="PNG"):
    """An image file of upright stripes, from left to right."""
    pixels = np.array([colors], np.uint8).repeat(128, 0).repeat(128 // len(colors), 1)
    Image.fromarray(pixels).save(file := io.BytesIO(), format, lossless=True)
    return file.getvalue()


class Gltf:
    def __init__(self):
        self.json, self.binary = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}, b""

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def require(self, extension):
        for key in ("extensionsUsed", "extensionsRequired"):
            self.json.setdefault(key, []).append(extension)

    def data(self, content):
        view = self.add("bufferViews", buffer=0, byteOffset=len(self.binary), byteLength=len(content))
        self.binary += content.ljust(-(-len(content) // 4) * 4, b"\0")
        return view

    def array(self, values, normalized=False):
        values = values if isinstance(values, np.ndarray) else np.array(values, "f4")
        values = values.astype("f4") if values.dtype == float else values
        form = {"componentType": _COMPONENTS[values.dtype.str[1:]], "type": _TYPES[values[0].size]}
        view = self.data(values.tobytes())
        return self.add("accessors", bufferView=view, count=len(values), normalized=normalized, **form)

    def texture(self, file, wrap=(REPEAT, REPEAT), extension=None, **info):
        source = {"source": self.add("images", bufferView=self.data(file), mimeType="image/png")}
        source = {"extensions": {extension: source}} if extension else source
        sampler = self.add("samplers", wrapS=wrap[0], wrapT=wrap[1])
        return {"index": self.add("textures", sampler=sampler, **source), **info}

    def material(self, texture=None, color=(1, 1, 1, 1), pbr=(), **fields):
        pbr = {"baseColorFactor": list(color), "metallicFactor": 0, **dict(pbr)}
        pbr |= {"baseColorTexture": texture} if texture else {}
        return self.add("materials", pbrMetallicRoughness=pbr, **fields)

    def square(self, material=None, **attributes):
        """A primitive. An attribute is an array, or the number of an accessor."""
        attributes = {"POSITION": SQUARE, "TEXCOORD_0": SQUARE_UVS} | attributes
        numbers = {key: one if isinstance(one, int) else self.array(one) for key, one in attributes.items()}
        primitive = {"attributes": numbers, "indices": self.array(np.array([0, 1, 2, 0, 2, 3], "u2"))}
        return primitive if material is None else primitive | {"material": material}

    def node(self, *primitives, root=True, **fields):
        fields |= {"mesh": self.add("meshes", primitives=list(primitives))} if primitives else {}
        index = self.add("nodes", **fields)
        if root:
            self.json["scenes"][0]["nodes"].append(index)
        return index

    def write(self, path):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.binary)}]}).encode()
        chunks = {b"JSON": text.ljust(-(-len(text) // 4) * 4), b"BIN\0": self.binary}
        body = b"".join(struct.pack("<I", len(chunk)) + kind + chunk for kind, chunk in chunks.items())
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path
