"""What an artist does with a bake. Each function fails by raising."""

import re

import addon_utils
import bpy
import numpy as np
import scan_stage
import stage
from stage import controls, shown, soft_height

import structsurfel as ss


def baked_and_keyed():
    """A sheet whose right block rises by 1 from frame 1 to frame 11."""
    stage.empty_scene()
    source = stage.sheet()
    assert bpy.ops.structsurfel.bake() == {"FINISHED"}
    stage.key(controls(source)[1], 1, location=(0, 0, 0))
    stage.key(controls(source)[1], 11, location=(0, 0, 1))
    return source


def assert_plays(source):
    for frame, height in ((11, 1), (6, 0.5), (1, 0)):
        bpy.context.scene.frame_set(frame)
        assert abs(soft_height(source) - height) < 0.05, (frame, soft_height(source))


def story_moves_live_and_on_the_timeline(_):
    source = baked_and_keyed()
    assert_plays(source)
    rest = shown(source)
    assert abs(len(rest["block"]) - 3000) < 150
    assert np.allclose(rest["colors"][np.abs(rest["positions"][:, 0] + 0.5) < 0.4], (1, 0, 0))
    assert source.hide_render
    assert not source.visible_get()

    left = controls(source)[0]
    left.location.z = 2
    posed = shown(source)
    assert soft_height(source) > 1.9
    assert len(posed["block"]) > len(rest["block"])
    moved = posed["positions"][posed["block"] >= 0] - rest["positions"][rest["block"] >= 0]
    assert np.allclose(moved[:, 2], 2 * (rest["positions"][rest["block"] >= 0, 0] < 0), atol=1e-5)

    left.location.z = 0
    whole = stage.surface_of(source)
    whole.location, whole.rotation_euler, whole.scale = (5, 6, 7), (1, 2, 3), (2, 1, 3)
    assert np.allclose(shown(source, space=whole)["positions"], rest["positions"], atol=1e-4)

    target = bpy.data.objects.new("Target", None)
    bpy.context.collection.objects.link(target)
    target.location = whole.matrix_world @ type(left.location)((-0.5, 0, 3))
    left.constraints.new("COPY_LOCATION").target = target
    assert abs(soft_height(source, space=whole) - 3) < 0.1


def story_survives_saving_and_appending(folder):
    baked_and_keyed().name = "Renamed"
    path = str(folder / "a.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    assert_plays(bpy.data.objects["Renamed"])

    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path) as (_, wanted):
        wanted.collections = ["Plane structsurfel"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    source = bpy.data.objects["Renamed"]
    assert_plays(source)
    stage.select(stage.surface_of(source))
    bpy.ops.structsurfel.bake()
    assert not source.visible_get()
    assert_plays(source)


def save_for_later(folder):
    baked_and_keyed()
    # Then the soft surface stays between the heights of its blocks.
    bpy.data.objects["Plane"].structsurfel.use_elastic = False
    stage.select(stage.surface_of(bpy.data.objects["Plane"]))
    bpy.ops.structsurfel.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "old.blend"))


def open_and_bake_again(folder):
    bpy.ops.wm.open_mainfile(filepath=str(folder / "old.blend"))
    source = bpy.data.objects["Plane"]
    assert_plays(source)
    stage.bake_of(source).use_discs = True
    bpy.context.scene.frame_set(11)
    drawn = stage.surface_of(source).evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    heights = np.array([vertex.co.z for vertex in drawn.vertices])
    assert np.allclose(np.quantile(heights, (0, 1)), (0, 1), atol=1e-3)
    bpy.ops.structsurfel.bake()
    assert_plays(source)


def story_a_model_with_no_soft_surface(_):
    source = stage.sheet(count=500)
    source.structsurfel.hardness = stage.image("Red", np.tile((255, 0, 0), (4, 4, 1)))
    bpy.ops.structsurfel.bake()
    controls(source)[0].location.z = 2
    assert np.allclose(shown(source)["positions"][:, 2], 2)
    assert not stage.problem(source)
    for stage.bake_of(source).look in ("MESH", "DISCS"):
        bpy.ops.structsurfel.freeze(frame_end=2)
        heights = {
            round((each.matrix_world @ vertex.co).z)
            for each in bpy.context.evaluated_depsgraph_get().object_instances
            if each.object.type == "MESH" and each.object.original != source
            for vertex in each.object.data.vertices
        }
        assert heights == {2}
        bpy.ops.structsurfel.unfreeze()


def story_survives_undo(_):
    source = baked_and_keyed()
    bpy.ops.ed.undo_push(message="First bake")
    source.structsurfel.count = 6000
    bpy.ops.structsurfel.bake()
    bpy.ops.ed.undo_push(message="Second bake")
    bpy.ops.structsurfel.clear()
    bpy.ops.ed.undo_push(message="Clear")
    for step, count in ((bpy.ops.ed.undo, 6000), (bpy.ops.ed.undo, 3000), (bpy.ops.ed.redo, 6000)):
        step()
        assert_plays(bpy.data.objects["Plane"])
        assert abs(len(shown(bpy.data.objects["Plane"])["block"]) / count - 1) < 0.05


def story_rebakes_and_keeps_controls_by_name(_):
    source = baked_and_keyed()
    before, meshes = controls(source), len(bpy.data.meshes)
    bpy.context.scene.frame_set(11)
    source.structsurfel.hardness = stage.image("Three", ss.paint.cloth_grid(3, 1, dots=0)[0])
    bpy.context.view_layer.objects.active = before[0]
    bpy.ops.structsurfel.bake()
    assert controls(source)[:2] == before
    assert (len(controls(source)), len(bpy.data.meshes)) == (3, meshes)
    assert_plays(source)
    assert np.abs(shown(source)["positions"]).max() < 1.001

    source.structsurfel.hardness = bpy.data.images["Hardness"]
    bpy.data.objects.remove(before[0])
    bpy.context.scene.frame_set(2)
    bpy.ops.structsurfel.bake()
    assert sum(thing.type == "EMPTY" for thing in bpy.data.objects) == 2
    assert_plays(source)


def story_keeps_the_old_bake_on_failure(_):
    source = baked_and_keyed()
    settings, things = source.structsurfel, set(bpy.data.objects) | set(bpy.data.meshes)
    gone = bpy.data.images.new("Gone", 1, 1)
    gone.source, gone.filepath = "FILE", "//gone.png"
    white = stage.image("White", np.full((8, 8, 3), 255))
    for hardness, cause in ((white, "white"), (gone, "missing"), (None, "hardness map")):
        settings.hardness = hardness
        assert cause in stage.refusal(bpy.ops.structsurfel.bake)
    settings.hardness = bpy.data.images["Hardness"]
    source.data.uv_layers.remove(source.data.uv_layers[0])
    source.data.update()
    assert "Unwrap" in stage.refusal(bpy.ops.structsurfel.bake)
    assert things == set(bpy.data.objects) | set(bpy.data.meshes)
    assert_plays(source)

    stage.bake_of(source).stored["format_version"] = 2
    bpy.context.scene.frame_set(5)
    assert "another version" in stage.problem(source)


def story_clear_gives_the_source_back(_):
    source = baked_and_keyed()
    settings = stage.bake_of(source)
    settings.show_source = True
    assert source.visible_get()
    assert not stage.surface_of(source).visible_get()
    settings.active_block = 1
    assert bpy.context.selected_objects == [settings.blocks[1].control]
    assert not source.visible_get()
    controls(source)[1].animation_data_clear()
    bpy.ops.structsurfel.clear()
    assert list(bpy.context.scene.objects) == [source]
    assert [mesh for mesh in bpy.data.meshes if mesh.vertices] == [source.data]
    assert not bpy.data.collections
    assert source.visible_get()
    assert not source.hide_render
    assert bpy.context.object == source
    assert "no bake" in stage.refusal(bpy.ops.structsurfel.clear)


def story_a_copy_bakes_by_itself(_):
    source = baked_and_keyed()
    copy = source.copy()
    copy.name = "A copy"
    bpy.context.collection.objects.link(copy)
    assert_plays(source)
    bpy.context.view_layer.objects.active = copy
    bpy.ops.structsurfel.bake()
    assert not set(controls(copy)) & set(controls(source))
    controls(copy)[0].location.z = 3
    assert soft_height(copy) > 2.9
    bpy.ops.structsurfel.clear()
    assert not copy.hide_render
    assert_plays(source)


def reads_a_map_the_same_however_it_is_tagged(folder):
    stage.empty_scene()
    source, names = stage.sheet(), set()
    for file in ("8-bit.png", "16-bit.png"):
        for space in ("sRGB", "Non-Color"):
            source.structsurfel.hardness = bpy.data.images.load(str(folder / file))
            source.structsurfel.hardness.colorspace_settings.name = space
            bpy.ops.structsurfel.bake()
            names.add(tuple(sorted(stage.bake_of(source).blocks.keys())))
    assert names == {("#404040", "#909090")}, names


def story_operators_that_cannot_run_say_why(folder):
    names = set(dir(bpy.ops.structsurfel)) - {"add_demo", "cancel", "import_capture"}
    for name in names:
        told = stage.refusal(getattr(bpy.ops.structsurfel, name))
        assert re.search(
            "[Ss]elect a (painted mesh|mesh|capture|(baked|rigged) model|point cloud)", told
        ), told
    bpy.context.scene.frame_end = 2

    def capture():
        scan_stage.imported(folder, "splats")

    for prepare in (bpy.ops.mesh.primitive_cube_add, baked_and_keyed, capture):
        for name in names:
            stage.empty_scene()
            prepare()
            try:
                getattr(bpy.ops.structsurfel, name)()
            except RuntimeError as error:
                assert not re.search("context is incorrect|Unexpected|Traceback", str(error)), name


def story_has_tooltips_and_leaves_nothing_when_disabled(_):
    def handlers():
        lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
        found = [handler for each in lists if isinstance(each, list) for handler in each]
        return [handler for handler in found if handler.__module__.startswith(stage.ADDON)]

    source = baked_and_keyed()
    operators = [getattr(bpy.ops.structsurfel, name) for name in dir(bpy.ops.structsurfel)]
    kinds = [operator.get_rna_type() for operator in operators]
    assert all(kind.description for kind in kinds)
    groups = bpy.types.PropertyGroup.__subclasses__()
    kinds += [group.bl_rna for group in groups if group.__module__.startswith(stage.ADDON)]
    for item in (item for kind in kinds for item in kind.properties if item.is_runtime):
        assert item.description or item.identifier == "name", item
        assert all(choice.description for choice in getattr(item, "enum_items_static", ())), item
    assert handlers()
    addon_utils.disable(stage.ADDON)
    assert not handlers()
    assert not any("structsurfel" in item.identifier for item in bpy.types.Object.bl_rna.properties)
    assert not dir(bpy.ops.structsurfel)
    addon_utils.enable(stage.ADDON)
    assert_plays(source)
