"""A rod as a point cloud or as splats, and ways to paint it and to read it back."""

import bpy
import numpy as np
import stage
from mathutils import Matrix

import structsurfel as ss
from structsurfel._drivers.following import nearest_vertices

KINDS = ("points", "splats")
RADIUS, COUNT = 0.25, 120 * 48
ops = bpy.ops.structsurfel


def rod(kind, origin=(0, 0, 0)):
    """A tube along x from -2 to 2, which is red where its z is positive and else blue."""
    x, angle = np.meshgrid(np.linspace(-2, 2, 120), (np.arange(48) + 0.5) * np.pi / 24)
    x, angle = x.ravel(), angle.ravel()
    positions = np.column_stack([x, RADIUS * np.sin(angle), RADIUS * np.cos(angle)]) + origin
    colors = np.where(np.cos(angle)[:, None] > 0, (200, 30, 30), (30, 30, 200)).astype(np.uint8)
    if kind == "points":
        labels = np.select([x < -1, x > 1], [7, 3], -1)
        return ss.Points(positions, colors=colors, attributes={"label": labels, "height": x})
    harmonics = np.random.default_rng(0).normal(0, 0.03, (COUNT, 4, 3))
    harmonics[:, 0] = (colors / 255 - 0.5) / 0.28209479
    return ss.Splats(
        positions,
        scales=np.tile((0.03, 0.025, 0.002), (COUNT, 1)),
        rotations=np.column_stack([np.cos(angle / 2), -np.sin(angle / 2), 0 * x, 0 * x]),
        opacity=np.full(COUNT, 0.9),
        harmonics=harmonics,
    )


def imported(folder, kind, origin=(0, 0, 0), name="rod", **options):
    ss.export(rod(kind, origin), folder / f"{name}.ply")
    assert ops.import_capture(filepath=str(folder / f"{name}.ply"), **options) == {"FINISHED"}
    bpy.context.view_layer.update()
    return bpy.context.view_layer.objects.active


def look_down():
    """The camera sees x from -4 to 4 and y from -1 to 1, at 25 pixels a unit."""
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.matrix_world = Matrix.Translation((0, 0, 5))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 8
    scene.render.resolution_x, scene.render.resolution_y = 200, 50


def path(*places):
    return [{"name": "", "loc": (100 + 25 * x, 25 + 25 * y), "time": 0} for x, y in places]


def paint_halves():
    """Of the active capture: Block 1 on the left, and Block 2 on the right."""
    look_down()
    ops.paint_box(path=path((-4, -1), (0, 1)))
    ops.add_block()
    ops.fill_rest()


def baked(folder, kind):
    source = imported(folder, kind)
    paint_halves()
    source.structsurfel_paint.gap = 0.6
    assert ops.bake() == {"FINISHED"}
    return source, stage.surface_of(source)


def each_kind(story):
    def both(folder):
        for kind in KINDS:
            bpy.ops.wm.read_homefile(use_empty=True)
            story(folder, kind)

    return both


def in_world(source):
    bpy.context.view_layer.update()
    world = np.array(source.matrix_world)
    return stage.module("sources.captures").positions(source.data) @ world[:3, :3].T + world[:3, 3]


def painted(source):
    """Each point's row in the block list, or -1."""
    captures = stage.module("sources.captures")
    codes, rows = captures.codes(source.data), np.full(len(source.data.vertices), -1)
    for row, block in enumerate(source.structsurfel_paint.blocks):
        rows[codes == captures.code_of(block.name)] = row
    return rows


def right_end(surface):
    """Where the tip of the rod has gone, in the world."""
    assert not stage.problem(surface)
    index = int(stage.model_of(surface).blocks.centers[:, 0].argmax())
    world = np.array(surface.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world)
    return (world @ stage.matrices(surface)[index] @ (2, 0, 0, 1))[:3]


def covariances(splats):
    w, v = splats.rotations[:, None, :1], splats.rotations[:, None, 1:]
    axes = np.eye(3) + 2 * np.cross(v, np.cross(v, np.eye(3)) + w * np.eye(3))
    return np.einsum("nki,nk,nkj->nij", axes, splats.scales**2, axes)


def assert_same(found, wanted, tolerance=1e-5):
    """Of two captures, in any order."""
    places = [each.positions + (each.origin - wanted.origin) for each in (found, wanted)]
    rows = nearest_vertices(places[1], places[0])
    assert type(found) is type(wanted) and len(found) == len(wanted)
    assert np.abs(places[0][rows] - places[1]).max() < tolerance
    assert np.abs(found.colors[rows].astype(int) - wanted.colors).max() <= 1
    if isinstance(wanted, ss.Splats):
        assert np.allclose(covariances(found)[rows], covariances(wanted), atol=1e-7)
        assert np.allclose(found.harmonics[rows], wanted.harmonics, atol=1e-4)
