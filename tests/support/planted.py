"""Meshes to plant defects in, and the command that finds them."""

import io
import json
from contextlib import contextmanager

import bmesh
import bpy
from design_loop.pipeline.api import Host
from design_loop.pipeline.cli.main import main


def add(shape, name="Thing", **options):
    getattr(bpy.ops.mesh, f"primitive_{shape}_add")(**options)
    bpy.context.object.name = name
    return bpy.context.object


@contextmanager
def editing(obj):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    for items in (mesh.verts, mesh.edges, mesh.faces):
        items.ensure_lookup_table()
    yield mesh
    mesh.to_mesh(obj.data)
    obj.data.update()


def failing(checks):
    return {check.check: check for check in checks if check.blocks}


def check_command(*words):
    out = io.StringIO()
    code = main(["check", *map(str, words), "--json"], out, Host())
    data = json.loads(out.getvalue())
    return code, {c["check"] for c in data.get("checks", ()) if not c["pass"]}, data["message"]
