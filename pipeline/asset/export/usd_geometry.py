"""The meshes, colliders and materials of a USD export."""

from typing import Any

import numpy as np
from pxr import Gf, Sdf, UsdGeom, UsdPhysics, UsdShade, Vt

from ...geometry.arrays import Array
from ...geometry.boxes import aabb
from ...geometry.meshes import split_fans
from ...geometry.transforms import quaternion
from ..assembly.model import Asset, RigidLink
from ..shapes.materials import PbrMaterial
from .meshes import indexed, texture_file

# Long arrays belong in a binary file, and no second USD file may lie beside the main one.
GEOMETRY_FILE = "meshes/geometry.usdc"

_Types = Sdf.ValueTypeNames
# For the base colour and each map: the surface's input, its type, the channels and the colour space.
_IMAGES = {
    "": ("diffuseColor", _Types.Color3f, "rgb", "sRGB"),
    "emission": ("emissiveColor", _Types.Color3f, "rgb", "sRGB"),
    "roughness": ("roughness", _Types.Float, "r", "raw"),
    "metallic": ("metallic", _Types.Float, "r", "raw"),
    "normal": ("normal", _Types.Normal3f, "rgb", "raw"),
}


def quat(matrix: Array) -> Any:
    return Gf.Quatf(*quaternion(matrix[:3, :3]).tolist())


def label(prim: Any, taxonomy: str, text: str) -> None:
    """By name, since older USD builds do not have the schema."""
    prim.AddAppliedSchema(f"SemanticsLabelsAPI:{taxonomy}")
    prim.CreateAttribute(f"semantics:labels:{taxonomy}", _Types.TokenArray, False).Set([text])


def add_looks(root: Any, asset: Asset) -> dict[PbrMaterial | float, Any]:
    """The visual materials, and a physics material for each contact friction."""
    stage = root.GetStage()
    scope = UsdGeom.Scope.Define(stage, root.GetPath().AppendChild("Looks")).GetPath()
    looks: dict[PbrMaterial | float, Any] = {}
    for material, name in asset.materials.items():
        looks[material] = UsdShade.Material.Define(stage, scope.AppendChild(name))
        label(looks[material].GetPrim(), "material", material.substance)
        _add_shader(looks[material], material, name)
    for index, friction in enumerate(
        sorted({link.dynamics.contact_friction for link in asset.links.values()})
    ):
        looks[friction] = UsdShade.Material.Define(stage, scope.AppendChild(f"contact__{index}"))
        contact = UsdPhysics.MaterialAPI.Apply(looks[friction].GetPrim())
        contact.CreateStaticFrictionAttr(friction)
        contact.CreateDynamicFrictionAttr(friction)
        contact.CreateRestitutionAttr(0.0)
    return looks


def add_geometry(body: Any, geometry: Any, link: RigidLink, looks: dict[PbrMaterial | float, Any]) -> None:
    stage = body.GetStage()
    for index, visual in enumerate(link.visuals):
        stored, prim = _add_mesh(
            body, geometry, f"visual_{index}", visual.points - link.origin, visual.triangles
        )
        _add_primvar(stored, "normals", visual.normals)
        _add_primvar(stored, "st", visual.uvs)
        stored.CreateDisplayColorPrimvar(UsdGeom.Tokens.constant).Set([Gf.Vec3f(*visual.material.color)])
        if visual.material.double_sided:
            stored.CreateDoubleSidedAttr(True)
        UsdShade.MaterialBindingAPI.Apply(prim).Bind(looks[visual.material])
    for index, solid in enumerate(link.colliders):
        name = f"collider_{index}"
        if solid.frame is None or solid.size is None:
            stored, prim = _add_mesh(body, geometry, name, solid.points - link.origin, solid.triangles)
            _add_primvar(stored, "normals", solid.face_normals.repeat(3, 0))
            UsdPhysics.MeshCollisionAPI.Apply(prim).CreateApproximationAttr(UsdPhysics.Tokens.convexHull)
        else:
            cube = UsdGeom.Cube.Define(stage, body.GetPath().AppendChild(name))
            cube.CreateSizeAttr(1.0)
            cube.CreateExtentAttr([Gf.Vec3f(-0.5), Gf.Vec3f(0.5)])
            cube.AddTranslateOp().Set(Gf.Vec3d(*(solid.frame[:3, 3] - link.origin).round(9).tolist()))
            cube.AddOrientOp().Set(quat(solid.frame))
            cube.AddScaleOp().Set(Gf.Vec3f(*solid.size.tolist()))
            prim = cube.GetPrim()
        UsdGeom.Imageable(prim).CreatePurposeAttr(UsdGeom.Tokens.guide)
        UsdPhysics.CollisionAPI.Apply(prim)
        contact = looks[link.dynamics.contact_friction]
        UsdShade.MaterialBindingAPI.Apply(prim).Bind(
            contact, UsdShade.Tokens.weakerThanDescendants, "physics"
        )


def _add_mesh(body: Any, geometry: Any, name: str, points: Array, triangles: Array) -> tuple[Any, Any]:
    """Returns the mesh in the geometry file, and the prim under the body that refers to it."""
    points, triangles = split_fans(points, triangles)
    path, points = body.GetPath().AppendChild(name), _apart(points)
    UsdGeom.Xform.Define(geometry, body.GetPath())
    stored = UsdGeom.Mesh.Define(geometry, path)
    stored.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(points.astype(np.float32)))
    stored.CreateFaceVertexCountsAttr(Vt.IntArray.FromNumpy(np.full(len(triangles), 3, np.int32)))
    stored.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(triangles.ravel().astype(np.int32)))
    stored.CreateExtentAttr(Vt.Vec3fArray.FromNumpy(aabb(points).astype(np.float32)))
    stored.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    prim = UsdGeom.Mesh.Define(body.GetStage(), path).GetPrim()
    prim.GetReferences().AddReference(f"./{GEOMETRY_FILE}", path)
    return stored, prim


def _add_primvar(mesh: Any, name: str, values: Array) -> None:
    """Normals or UVs, one for each corner."""
    kind, array = (
        (_Types.TexCoord2fArray, Vt.Vec2fArray) if name == "st" else (_Types.Normal3fArray, Vt.Vec3fArray)
    )
    distinct, indices = indexed(values)
    primvar = UsdGeom.PrimvarsAPI(mesh).CreatePrimvar(name, kind, UsdGeom.Tokens.faceVarying)
    primvar.Set(array.FromNumpy(distinct.astype(np.float32)))
    primvar.SetIndices(Vt.IntArray.FromNumpy(indices.astype(np.int32)))


def _apart(points: Array) -> Array:
    """Part the vertices where two shells touch by a few microns.

    Validators reject points that coincide, and welding them would make the mesh non-manifold.
    """
    points, step = points.copy(), 2e-6 * max(1, np.abs(points).max())
    while True:
        repeated = np.ones(len(points), bool)
        repeated[np.unique(points.astype(np.float32) + 0, axis=0, return_index=True)[1]] = False
        if not repeated.any():
            return points
        points[repeated] += step


def _add_shader(look: Any, material: PbrMaterial, name: str) -> None:
    def node(title: str, identifier: str) -> Any:
        shader = UsdShade.Shader.Define(look.GetPrim().GetStage(), look.GetPath().AppendChild(title))
        shader.CreateIdAttr(identifier)
        return shader

    surface = node("Surface", "UsdPreviewSurface")
    look.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _Types.Token))
    for key in ("roughness", "metallic", "opacity"):
        surface.CreateInput(key, _Types.Float).Set(float(getattr(material, key)))
    surface.CreateInput("diffuseColor", _Types.Color3f).Set(Gf.Vec3f(*material.color))
    strength = material.emission_strength
    if any(material.emission):
        surface.CreateInput("emissiveColor", _Types.Color3f).Set(Gf.Vec3f(*material.emission) * strength)

    def image(kind: str, content: bytes) -> Any:
        key, input_type, channels, color_space = _IMAGES[kind]
        reader = node("UVs", "UsdPrimvarReader_float2")
        reader.CreateInput("varname", _Types.String).Set("st")
        shader = node(kind.capitalize() or "BaseColor", "UsdUVTexture")
        shader.CreateInput("st", _Types.Float2).ConnectToSource(reader.CreateOutput("result", _Types.Float2))
        shader.CreateInput("file", _Types.Asset).Set(f"./{texture_file(name, content, kind)}")
        for setting, value in (("sourceColorSpace", color_space), ("wrapS", "repeat"), ("wrapT", "repeat")):
            shader.CreateInput(setting, _Types.Token).Set(value)
        output = shader.CreateOutput(channels, _Types.Float3 if channels == "rgb" else _Types.Float)
        surface.CreateInput(key, input_type).ConnectToSource(output)
        return shader

    if material.texture:
        base = image("", material.texture)
        if material.alpha:
            surface.GetInput("opacity").ConnectToSource(base.CreateOutput("a", _Types.Float))
        if material.alpha == "mask":
            surface.CreateInput("opacityThreshold", _Types.Float).Set(0.5)
    for kind, content in material.maps.items():
        shader = image(kind, content)
        if kind == "emission":
            shader.CreateInput("scale", _Types.Float4).Set(Gf.Vec4f(strength, strength, strength, 1))
        elif kind == "normal":  # From the file's 0 to 1, to -1 to 1.
            shader.CreateInput("scale", _Types.Float4).Set(Gf.Vec4f(2, 2, 2, 1))
            shader.CreateInput("bias", _Types.Float4).Set(Gf.Vec4f(-1, -1, -1, 0))
