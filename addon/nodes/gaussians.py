# SPDX-License-Identifier: GPL-3.0-or-later
"""The Geometry Nodes that render Gaussians: as Blender's own splats, or else as billboards."""

import math

from ..base import points
from . import harmonics, surfels
from .builder import Socket, Tree, shared

# As a share of a Gaussian's size. Both kinds divide by its scales.
_LEAST_SCALE = 1e-3
# At 0 a flat Gaussian keeps its plane, and so its shadow. Above, those in one plane get an order.
_FACING = 0.25
_LEAST_OPACITY = 1 / 255
# Cycles passes over all but one of the Gaussians that a ray meets at the same distance. So quads
# move along the ray by up to this share of their depth, and splats by this share of their width.
_DEPTH_JITTER, _SPLAT_JITTER = 1e-4, 0.02
SOLID_ALPHA = 0.2
"""Under the scene's lamps, a Gaussian casts its shadow wherever it has more.

Soft edges are grainy and slow there, so one with no contrast to its neighbours ends at that alpha.
"""
_FRINGE_ALPHA = 0.025
"""Where one with full contrast ends."""
_UPRIGHT = 0.6
"""How far such a one keeps its own slant, as a blade of grass must."""
_NUMBER = "surfel_number"


def _scales(tree: Tree) -> Socket:
    scales = tree.attribute(points.SCALES, "FLOAT_VECTOR")
    least = tree.math("MULTIPLY_ADD", tree.vector("LENGTH", scales), _LEAST_SCALE, 1e-12)
    return tree.vector("MAXIMUM", scales, least)


def _noise(tree: Tree, number: Socket, output: str) -> Socket:
    return tree.add("ShaderNodeTexWhiteNoise", {"W": number}, noise_dimensions="1D").outputs[output]


def _splat_jitter(tree: Tree) -> Socket:
    """A random offset that separates coplanar splats, in proportion to their median scale."""
    x, y, z = tree.add("ShaderNodeSeparateXYZ", {0: _scales(tree)}).outputs
    capped = tree.math("MINIMUM", tree.math("MAXIMUM", x, y), z)
    width = tree.math("MAXIMUM", tree.math("MINIMUM", x, y), capped)
    noise = tree.vector("SUBTRACT", _noise(tree, tree.geometry("InputIndex"), "Color"), (0.5,) * 3)
    return tree.scaled(noise, tree.math("MULTIPLY", width, _SPLAT_JITTER))


def _cloud(tree: Tree, mesh: Socket) -> Socket:
    is_shown = tree.math("GREATER_THAN", tree.attribute(points.OPACITY, "FLOAT"), _LEAST_OPACITY)
    return tree.geometry("MeshToPoints", {"Mesh": mesh, "Selection": is_shown})


@shared(".Structsurfel Gaussians", "Gaussians")
def for_render(tree: Tree, mesh: Socket, *, by_block: bool, native: bool) -> Socket:
    """The geometry to be posed. Billboards depend on the camera, so `pose` makes those."""
    if not native:
        return mesh
    cloud = tree.store(_cloud(tree, mesh), "scale", "FLOAT_VECTOR", _scales(tree))
    cloud = tree.geometry("SetPosition", {0: cloud, "Offset": _splat_jitter(tree)})
    base = tree.add(
        "ShaderNodeSeparateXYZ", {0: tree.attribute(points.HARMONICS[0], "FLOAT_VECTOR")}
    )
    channels = dict(enumerate([*base.outputs, tree.attribute(points.OPACITY, "FLOAT")]))
    # Stored as FLOAT4, it would lose its fourth value.
    cloud = tree.store(
        cloud, "radiance:base", "FLOAT_COLOR", tree.function("CombineColor", channels)
    )
    cloud = tree.geometry("RenameAttribute", {0: cloud, "Old": points.ROTATION, "New": "rotation"})
    for index, name in enumerate(points.HARMONICS[1:]):
        cloud = tree.geometry(
            "RenameAttribute", {0: cloud, "Old": name, "New": f"radiance:sh_{index}"}
        )
    cloud = tree.geometry("PointsSetType", {0: cloud, "Type": "3D Gaussian Splat"})
    # The material would fade them by it a second time.
    cloud = tree.geometry("RemoveAttribute", {0: cloud, "Name": points.OPACITY})
    # The surface's material reaches only a cloud that has a slot, and splitting drops those.
    return tree.geometry("SetMaterial", {0: surfels.by_block(tree, cloud) if by_block else cloud})


@shared(".Structsurfel Gaussian Pose", "Matrices", "Blocks", "Soft")
def pose(
    tree: Tree, matrices: Socket, blocks: Socket, soft: Socket, *, terms: int, lit: bool
) -> Socket:
    """As `surfels.pose`, but also turns a mesh of Gaussians into billboards."""
    hard_parts, soft_parts = (
        tree.add("GeometryNodeSeparateComponents", {0: each}).outputs for each in (blocks, soft)
    )
    ready = tree.call(surfels.pose(), matrices, hard_parts["Instances"], soft_parts["Point Cloud"])
    unmoved = tree.store(soft_parts["Mesh"], points.BLOCK, "INT", -1)
    # Numbered apart, the hard ones keep their order while the count of the soft ones changes.
    row = tree.geometry("InputIndex")
    numbered = [
        tree.store(unmoved, _NUMBER, "FLOAT", tree.math("SUBTRACT", -1, row)),
        tree.store(hard_parts["Mesh"], _NUMBER, "FLOAT", row),
    ]
    cloud = _cloud(tree, tree.geometry("JoinGeometry", {0: numbered}))
    block = tree.attribute(points.BLOCK, "INT")
    choice = {0: tree.math("LESS_THAN", block, 0), 1: surfels.block_matrix(tree, matrices)}
    matrix = tree.geometry("Switch", choice, input_type="MATRIX")
    return tree.geometry(
        "JoinGeometry",
        {
            0: [
                ready,
                _billboards(
                    tree, cloud, matrix, terms, scene_share(tree, matrices) if lit else None
                ),
            ]
        },
    )


def scene_share(tree: Tree, matrices: Socket) -> Socket:
    """Of the light that comes from the scene."""
    return tree.read(matrices, points.RELIGHT, "FLOAT", 0)


def by_contrast(tree: Tree, contrast: Socket, least: float, most: float) -> Socket:
    """From `least` at 0 to `most` at 1, by equal factors."""
    return tree.math("MULTIPLY", tree.math("POWER", most / least, contrast), least)


def flattening(tree: Tree, share: Socket) -> Socket:
    """Cycles lets no light through a face, whatever its normal, so it turns into the surface."""
    kept = tree.math("MULTIPLY_ADD", tree.attribute(points.CONTRAST, "FLOAT"), -_UPRIGHT, 1)
    return tree.math("MULTIPLY", share, kept)


def _billboards(
    tree: Tree, cloud: Socket, matrix: Socket, terms: int, share: Socket | None
) -> Socket:
    """A quad for each Gaussian, which covers its footprint as the camera sees it."""
    camera = {"Object": tree.geometry("InputActiveCamera")}
    camera = tree.add("GeometryNodeObjectInfo", camera, transform_space="RELATIVE").outputs
    ahead, up = (tree.rotated(axis, camera["Rotation"]) for axis in ((0, 0, -1), (0, 1, 0)))
    center = tree.function("TransformPoint", {0: tree.geometry("InputPosition"), 1: matrix})
    from_eye = tree.vector("SUBTRACT", center, camera["Location"])
    is_parallel = tree.math("COMPARE", tree.of_scene("camera.data.type"), 1, 0)
    choice = {0: is_parallel, 1: from_eye, 2: ahead}
    ray = tree.vector("NORMALIZE", tree.geometry("Switch", choice, input_type="VECTOR"))
    to_rest = tree.function("InvertMatrix", {0: matrix})
    rest_ray, rest_up = (tree.function("TransformDirection", {0: v, 1: to_rest}) for v in (ray, up))

    opacity = tree.attribute(points.OPACITY, "FLOAT")
    gain: Socket = 1 / _LEAST_OPACITY
    if share is not None:
        contrast = tree.attribute(points.CONTRAST, "FLOAT")
        least = by_contrast(tree, contrast, 1 / SOLID_ALPHA, 1 / _FRINGE_ALPHA)
        gain = tree.math("MAXIMUM", tree.math("MULTIPLY_ADD", share, -gain, gain), least)
    level = tree.math("LOGARITHM", tree.math("MULTIPLY", opacity, gain), math.e)
    reach = tree.math("SQRT", tree.math("MULTIPLY", level, 2))
    sides = []
    for side in _billboard_axes(tree, rest_ray, rest_up):
        posed = tree.function("TransformDirection", {0: side, 1: matrix})
        depth = tree.math("MULTIPLY", tree.vector("DOT_PRODUCT", posed, ray), _FACING)
        sides.append(tree.vector("SUBTRACT", posed, tree.scaled(ray, depth)))
    color = harmonics.color(tree, tree.vector("NORMALIZE", rest_ray), terms)
    depth = tree.vector("DOT_PRODUCT", from_eye, ahead)
    noise = _noise(tree, tree.attribute(_NUMBER, "FLOAT"), "Value")
    jitter = tree.math("MULTIPLY", tree.math("MULTIPLY", noise, depth), _DEPTH_JITTER)
    center = tree.vector("ADD", center, tree.scaled(ray, jitter))
    values = {"center": center, "across": sides[0], "up": sides[1], "color": color}
    values |= {"reach": reach, "opacity": opacity, "depth": depth}
    if share is not None:
        normal = tree.function(
            "TransformDirection", {0: tree.attribute(points.NORMAL, "FLOAT_VECTOR"), 1: matrix}
        )
        values["normal"], unit = normal, tree.vector("NORMALIZE", normal)
        values["contrast"], turn = contrast, flattening(tree, share)
        for name in ("across", "up"):
            rise = tree.vector("PROJECT", values[name], unit)
            values[name] = tree.vector("SUBTRACT", values[name], tree.scaled(rise, turn))
    return _realized(tree, cloud, values)


def _billboard_axes(tree: Tree, ray: Socket, up: Socket) -> list[Socket]:
    """Two sigmas that span the plane in which the rays meet the Gaussian at its densest.

    Where the Gaussian is a unit ball, that plane is perpendicular to the ray.
    """
    rotation, scales = tree.attribute(points.ROTATION, "QUATERNION"), _scales(tree)
    back = tree.function("InvertRotation", {0: rotation})
    along = tree.vector("NORMALIZE", tree.vector("DIVIDE", tree.rotated(ray, back), scales))
    across = tree.rotated(tree.vector("CROSS_PRODUCT", ray, up), back)
    across = tree.vector("NORMALIZE", tree.vector("MULTIPLY", across, scales))
    sides = across, tree.vector("CROSS_PRODUCT", across, along)
    return [tree.rotated(tree.vector("MULTIPLY", side, scales), rotation) for side in sides]


def _realized(tree: Tree, cloud: Socket, values: dict[str, Socket]) -> Socket:
    """Builds the quads far to near, as EEVEE blends in order. Motion blur needs a fixed order."""
    count = tree.geometry("AttributeDomainSize", {0: cloud}, component="POINTCLOUD")
    index = tree.geometry("InputIndex")
    rows = tree.store(tree.geometry("Points", {"Count": count}), "row", "INT", index)
    weight = tree.math("MULTIPLY", tree.sample(cloud, values["depth"], "FLOAT", index), -1)
    ordered = tree.geometry("SortElements", {0: rows, "Sort Weight": weight})
    choice = {0: tree.of_scene("render.use_motion_blur"), 1: ordered, 2: rows}
    rows = tree.geometry("Switch", choice, input_type="GEOMETRY")

    if "normal" in values:
        # An opaque one shows its outline.
        sizes = {"Vertices": 6, "Radius": points.HEXAGON_RADIUS}
        quad = tree.geometry("MeshCircle", sizes, fill_type="NGON")
    else:
        sizes = {"Size X": 2, "Size Y": 2, "Vertices X": 2, "Vertices Y": 2}
        quad = tree.geometry("MeshGrid", sizes)
    copies = tree.add("GeometryNodeDuplicateElements", {0: quad, "Amount": count}, domain="FACE")
    row = tree.read(rows, "row", "INT", copies.outputs["Duplicate Index"])

    def own(name: str, kind: str = "FLOAT_VECTOR") -> Socket:
        return tree.sample(cloud, values[name], kind, row)

    mesh = tree.store(
        copies.outputs[0], points.COLOR, "FLOAT_COLOR", own("color", "FLOAT_COLOR"), "FACE"
    )
    mesh = tree.store(mesh, points.OPACITY, "FLOAT", own("opacity", "FLOAT"), "FACE")
    if "normal" in values:
        mesh = tree.store(mesh, points.NORMAL, "FLOAT_VECTOR", own("normal"), "FACE")
        mesh = tree.store(mesh, points.CONTRAST, "FLOAT", own("contrast", "FLOAT"), "FACE")
    offset = tree.scaled(tree.geometry("InputPosition"), own("reach", "FLOAT"))
    mesh = tree.store(mesh, points.OFFSET, "FLOAT_VECTOR", offset)
    x, y, _ = tree.add(
        "ShaderNodeSeparateXYZ", {0: tree.attribute(points.OFFSET, "FLOAT_VECTOR")}
    ).outputs
    corner = tree.vector("MULTIPLY_ADD", own("across"), x, own("center"))
    corner = tree.vector("MULTIPLY_ADD", own("up"), y, corner)
    mesh = tree.geometry("SetPosition", {0: mesh, "Position": corner})
    # The surface's material reaches only a mesh that has a slot.
    return tree.geometry("SetMaterial", {0: mesh})
