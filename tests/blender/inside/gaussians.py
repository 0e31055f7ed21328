"""A sheet of Gaussians whose colours depend on the view, rendered, copied and frozen."""

import bpy
import gaussian_stage
import numpy as np
import stage

import structsurfel as ss

CAMERA, SIZE = ss.Camera((1.5, -3.5, 3), (0, 0, 0), up=(0, 0, 1)), (96, 56)
# Blender's own splats are grainy: each ray takes one of them by chance.
SAMPLES = 64 if bpy.app.version >= (5, 3) else 16
FROM_ABOVE = ss.Camera((0, 0, 5), (0, 0, 0))


def splats(side=24, opacity=0.9, size=1, antialiased=False):
    """Flat and of one size, in the plane z = 0, reaching to 1 along x and y."""
    random = np.random.default_rng(0)
    x, y = (each.ravel() for each in np.meshgrid(*[np.linspace(-0.95, 0.95, side)] * 2))
    harmonics = np.tile(random.normal(0, 0.15, (16, 3)), (len(x), 1, 1))
    harmonics[:, 0] = np.column_stack([-x, y, x])
    half_turns = random.uniform(0, np.pi, len(x))
    return ss.Splats(
        np.column_stack([x, y, 0 * x]),
        scales=np.tile(np.divide((1.7, 1.3, 0), side / size), (len(x), 1)),
        rotations=np.column_stack([np.cos(half_turns), 0 * x, 0 * x, np.sin(half_turns)]),
        opacity=np.full(len(x), opacity),
        harmonics=harmonics,
        antialiased=antialiased,
    )


def sheet(**options):
    """It is soft in the middle."""
    capture = splats(**options)
    x = capture.positions[:, 0]
    return gaussian_stage.surface_for(ss.bake(capture, np.where(abs(x) < 0.3, -1, x > 0)))


def folded(**options):
    """Its right end is pulled out and turned up, so that it hides a part of the rest."""
    surface = sheet(**options)
    right = stage.controls(surface)[1]
    right.location, right.rotation_euler = (0.4, 0, 0.5), (0.3, -1.2, 0)
    return surface


def pulled(pulls):
    """Reaches beyond x = ±1 by one of the `pulls` in each frame, from the first on."""
    surface = sheet(side=12)
    for control, side in zip(stage.controls(surface), (-1, 1), strict=True):
        for frame, pull in enumerate(pulls, 1):
            stage.key(control, frame, location=(side * pull, 0, 0))
    scene = gaussian_stage.film(FROM_ABOVE, (100, 4))
    lens = scene.camera.data
    lens.type, lens.sensor_fit, lens.ortho_scale = "ORTHO", "HORIZONTAL", 5
    return surface, scene


def _compare(folder, name, surface, camera=CAMERA):
    frame = gaussian_stage.frame_of(surface)
    assert frame.soft.generated.any()
    np.save(folder / f"{name}.npy", ss.render(frame, camera=camera, size=np.multiply(SIZE, 4)))
    gaussian_stage.still(folder / name)
    assert not stage.problem(surface)


def in_cycles(folder):
    surface, scene = folded(), gaussian_stage.film(CAMERA, SIZE, SAMPLES)
    _compare(folder, "perspective", surface)
    far = ss.Camera(100 * CAMERA.eye, CAMERA.target, CAMERA.up, fov=0.3)
    lens = scene.camera.data
    lens.type, lens.ortho_scale = "ORTHO", np.linalg.norm(far.eye) * np.radians(far.fov)
    _compare(folder, "parallel", surface, far)

    stage.bake_of(surface).use_discs = True
    made = bpy.context.evaluated_depsgraph_get().object_instances
    kinds = {
        each.object.data.type
        for each in made
        if bpy.app.version >= (5, 3) and each.object.type == "POINTCLOUD"
    }
    assert kinds == ({"GAUSSIAN_SPLAT"} if bpy.app.version >= (5, 3) else set())


def specks(folder):
    """Each is under a pixel."""
    surface = sheet(size=0.25, antialiased=True)
    gaussian_stage.film(CAMERA, SIZE, SAMPLES)
    ours = ss.render(gaussian_stage.frame_of(surface), camera=CAMERA, size=SIZE)
    np.save(folder / "specks.npy", ours)
    gaussian_stage.still(folder / "specks")


def imported_sog(folder):
    for name, path in (("a", "a.sog"), ("scene", "scene/meta.json"), ("scene", "scene")):
        bpy.ops.wm.read_homefile(use_empty=True)
        assert bpy.ops.structsurfel.import_capture(filepath=str(folder / path)) == {"FINISHED"}
        thing = bpy.context.view_layer.objects.active
        assert thing.name == name
        assert stage.module("sources.captures").surfels(thing).antialiased
    bpy.ops.structsurfel.export(filepath=str(folder / "out.ply"))


def faint_and_edited(folder):
    surface = folded(opacity=0.2)
    gaussian_stage.film(CAMERA, SIZE, SAMPLES)
    tree = surface.active_material.node_tree
    color = tree.nodes["Emission"].inputs["Color"]
    tree.links.remove(color.links[0])
    color.default_value = 0, 1, 0, 1
    _compare(folder, "edited", surface)


def in_eevee(folder):
    surface = folded()
    gaussian_stage.film(CAMERA, SIZE, samples=4).render.engine = gaussian_stage.EEVEE
    _compare(folder, "perspective", surface)


def pulled_cloud(folder):
    """Points with the colours of the sheet, under a sun that gives those back."""
    places = splats(side=40).positions
    colors = np.clip(128 + 70 * places @ [(-1, 0, 1), (0, 1, 0), (0, 0, 0)], 0, 255)
    cloud, x = ss.Points(places, colors=colors.astype(np.uint8)), places[:, 0]
    surface = gaussian_stage.surface_for(ss.bake(cloud, np.where(abs(x) < 0.2, -1, x > 0)))
    stage.controls(surface)[1].location.x = 0.8
    shader = surface.active_material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Specular IOR Level"].default_value = 0
    bpy.ops.object.light_add(type="SUN")
    bpy.context.object.data.energy = np.pi
    camera = ss.Camera((0.4, 0, 4), (0.4, 0, 0))
    scene = gaussian_stage.film(camera, SIZE, samples=8)
    for name, engine in (("cycles", "CYCLES"), ("eevee", gaussian_stage.EEVEE)):
        scene.render.engine = engine
        _compare(folder, name, surface, camera)


def many_frames(folder):
    surface, scene = pulled(np.load(folder / "pulls.npy"))
    scene.cycles.samples, scene.render.filepath = 4, str(folder / "frame-#")
    scene.render.use_persistent_data = True
    soft, counts = stage.bake_of(surface).soft.data, []
    bpy.app.handlers.render_post.append(lambda *_: counts.append(soft["structsurfel_count"]))
    bpy.ops.render.render(animation=True)
    assert np.count_nonzero(np.diff(counts)) > 200, counts


def blurred_and_frozen(folder):
    """The ends move from 1.6 to 2 while the shutter is open."""
    surface, scene = pulled(0.8 * np.arange(5))
    scene.render.use_motion_blur, scene.cycles.samples = True, 256
    scene.frame_start = scene.frame_end = 2
    scene.frame_set(2)
    gaussian_stage.still(folder / "live")
    assert bpy.ops.structsurfel.freeze(frame_start=1, frame_end=3) == {"FINISHED"}
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "farm.blend"))
    # Solid shading shows the frozen squares, since the add-on does not draw those frames.
    assert surface.active_material.diffuse_color[3] == 1
    bpy.ops.structsurfel.unfreeze()
    assert surface.active_material.diffuse_color[3] == (bpy.app.version >= (5, 3))


def blurred_in_eevee(folder):
    _, scene = pulled(0.8 * np.arange(5))
    scene.render.engine = gaussian_stage.EEVEE
    scene.frame_set(2)
    gaussian_stage.still(folder / "sharp")
    scene.render.use_motion_blur = True
    gaussian_stage.still(folder / "blurred")


def _soft_reach(surface):
    assert not stage.problem(surface)
    return stage.values(stage.bake_of(surface).soft.data, "position", "vector", 3)[:, 0].max()


def copy_undo_and_save(folder):
    surface = folded()
    gaussian_stage.film(CAMERA, SIZE)
    name, reach = surface.name, _soft_reach(surface)
    bpy.ops.ed.undo_push(message="Bake")
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    assert _soft_reach(copy) == reach
    stage.controls(copy)[1].location.x += 1
    assert _soft_reach(copy) > reach + 0.7
    assert _soft_reach(surface) == reach
    bpy.ops.ed.undo_push(message="Copy")
    bpy.ops.ed.undo()
    assert stage.module("surfaces.baked").all_surfaces() == [bpy.data.objects[name]]
    assert _soft_reach(bpy.data.objects[name]) == reach
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "saved.blend"))


def reopen(folder):
    """Turns the end a little further, and saves again for the next Blender."""
    bpy.ops.wm.open_mainfile(filepath=str(folder / "saved.blend"))
    (surface,) = stage.module("surfaces.baked").all_surfaces()
    bpy.context.scene.cycles.samples = SAMPLES
    stage.controls(surface)[1].rotation_euler.z += 0.3
    _compare(folder, "reopened", surface)
    method = "DITHERED" if bpy.app.version >= (5, 3) else "BLENDED"
    assert surface.active_material.surface_render_method == method
    bpy.ops.wm.save_mainfile()
