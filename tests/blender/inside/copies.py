"""Duplicating, appending, deleting and freezing a bake."""

import bpy
import numpy as np
import stage
from lifecycle import assert_plays, baked_and_keyed
from stage import controls, select, soft_height, surface_of


def all_data():
    kinds = (bpy.data.objects, bpy.data.meshes, bpy.data.collections)
    return [{thing.name for thing in kind} for kind in kinds]


def assert_independent(original, copy):
    assert_plays(copy)
    assert not set(controls(copy)) & set(controls(original))
    stage.key(controls(copy)[0], 1, location=(0, 0, 3))
    stage.key(controls(copy)[0], 2, location=(0, 0, 0))
    bpy.context.scene.frame_set(1)
    assert soft_height(copy) > 2.9
    assert soft_height(original) < 0.1


def assert_nothing_hidden_is_listed():
    scene = bpy.context.scene
    listed = [*scene.objects, *scene.collection.children_recursive]
    assert not any(each.name.startswith(".") for each in listed)


def story_a_duplicate_plays_by_itself(_):
    for with_controls in (False, True):
        original = surface_of(baked_and_keyed())
        child, parent = controls(original)
        select(*([child, parent] if with_controls else []), original)
        bpy.ops.object.duplicate()
        copy = bpy.context.object
        copy.location.y = 5
        assert stage.shown(copy)["positions"][:, 1].min() > 3.9
        assert sum(thing.type == "EMPTY" for thing in bpy.data.objects) == 4
        assert_independent(original, copy)
        stage.key(controls(copy)[1], 11, location=(0, 0, 2))
        assert_plays(original)

        source = stage.bake_of(copy).source
        source.structsurfel.count = 1000
        select(copy)
        bpy.ops.structsurfel.bake()
        assert len(stage.model_of(copy).surfels) < 2000 < len(stage.model_of(original).surfels)
        bpy.ops.structsurfel.clear()
        assert not source.visible_get()
        assert_plays(original)


def story_a_linked_duplicate_and_a_copied_scene_play(_):
    original = surface_of(baked_and_keyed())
    select(original)
    bpy.ops.object.duplicate(linked=True)
    assert_independent(original, bpy.context.object)
    bpy.ops.scene.new(type="FULL_COPY")
    surfaces = list(stage.module("surfaces.baked").surfaces(bpy.context.scene))
    assert original not in surfaces
    assert_plays(min(surfaces, key=lambda surface: surface.name))


def story_one_appended_object_is_a_whole_model(folder):
    name = surface_of(baked_and_keyed()).name
    path = folder / "a.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.read_homefile(use_empty=True)
    for _ in range(2):
        bpy.ops.wm.append(directory=str(path / "Object"), filename=name)
    first, second = stage.module("surfaces.baked").surfaces(bpy.context.scene)
    assert_independent(first, second)
    assert {thing for thing in bpy.context.visible_objects if thing.type == "MESH"} == {
        first,
        second,
    }
    assert not stage.problem(first)
    assert_nothing_hidden_is_listed()
    select(first)
    bpy.ops.structsurfel.bake()
    assert_plays(first)
    bpy.ops.structsurfel.clear()
    assert bpy.context.object.visible_get()


def story_an_appended_collection_brings_nothing_stray(folder):
    name = stage.bake_of(baked_and_keyed()).collection.name
    bpy.ops.structsurfel.freeze(frame_start=1, frame_end=2)
    shown = {thing.name for thing in bpy.context.visible_objects}
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=str(folder / "a.blend" / "Collection"), filename=name)
    (surface,) = stage.module("surfaces.baked").surfaces(bpy.context.scene)
    bpy.context.view_layer.update()
    assert {thing.name for thing in bpy.context.visible_objects} == shown
    assert_nothing_hidden_is_listed()
    select(stage.bake_of(surface).frozen)
    bpy.ops.structsurfel.unfreeze()
    assert_plays(surface)


def story_a_linked_model_keeps_its_pose_and_says_why(folder):
    collection = stage.bake_of(baked_and_keyed()).collection.name
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(folder / "a.blend"), link=True) as (_, wanted):
        wanted.collections = [collection]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    (surface,) = stage.module("surfaces.baked").surfaces(bpy.context.scene)
    saved = stage.shown(surface)["positions"]
    bpy.context.scene.frame_set(6)
    assert np.array_equal(stage.shown(surface)["positions"], saved)
    assert "append it" in stage.problem(surface)
    select(surface)
    assert "make it local" in stage.refusal(bpy.ops.structsurfel.bake)


def story_deleting_the_surface_gives_the_source_back(_):
    source = baked_and_keyed()
    select(surface_of(source))
    bpy.ops.object.delete()
    bpy.context.view_layer.update()
    assert source.visible_get()
    assert not source.hide_render
    assert list(bpy.data.objects) == [source]


def story_the_bake_outlives_its_source(folder):
    source = baked_and_keyed()
    surface = surface_of(source)
    bpy.data.objects.remove(source)
    assert_plays(surface)
    select(surface)
    assert "deleted" in stage.refusal(bpy.ops.structsurfel.bake)
    bpy.ops.structsurfel.clear()
    assert not bpy.data.objects


def story_a_frame_leaves_the_hard_surfels_alone(_):
    source = baked_and_keyed()
    bake, updated = stage.bake_of(source), set()
    if bpy.app.version < (4, 5):
        bake.look = "DISCS"  # Its triangles are one object there.
    bpy.context.view_layer.update()
    # As Rendered shading does. Real Geometry would make one mesh.
    for holder in (bake.hard, bake.soft, bake.triangles):
        for modifier in holder.modifiers:
            modifier.show_viewport = modifier.show_render

    def drawn():
        found = bpy.context.evaluated_depsgraph_get().object_instances
        return [
            (each.object.data.as_pointer(), each.matrix_world.translation.z)
            for each in found
            if each.is_instance
        ]

    def note(_, depsgraph):
        updated.update(update.id.original for update in depsgraph.updates)

    bpy.context.scene.frame_set(1)
    before = dict(drawn())
    bpy.app.handlers.depsgraph_update_post.append(note)
    controls(source)[0].location.z = 2
    after = dict(drawn())
    bpy.app.handlers.depsgraph_update_post.remove(note)
    assert controls(source)[0] in updated
    assert not updated & {bake.hard, bake.hard.data}
    assert before.keys() == after.keys()
    assert np.allclose(sorted(after.values()), (0, 2))


def story_unfreezing_leaves_the_file_as_it_was(_):
    source = baked_and_keyed()
    surface, before = surface_of(source), all_data()
    bpy.context.scene.frame_set(4)
    bpy.ops.structsurfel.freeze(frame_start=1, frame_end=30)
    frozen = bpy.context.object
    assert bpy.context.scene.frame_current == 4
    assert not surface.visible_get()
    assert "Unfreeze" in stage.refusal(bpy.ops.structsurfel.bake)
    for frame, height in ((-5, 0), (6, 0.5), (11, 1), (99, 1)):
        bpy.context.scene.frame_set(frame)
        discs = frozen.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        assert abs(stage.values(discs, "position", "vector", 3)[:, 2].max() - height) < 0.06
    bpy.ops.structsurfel.unfreeze()
    assert all_data() == before
    assert not surface.hide_render
    assert_plays(source)

    bpy.ops.structsurfel.freeze(frame_start=1, frame_end=1)
    bpy.ops.object.delete()
    assert_plays(source)
    assert all_data() == before
    select(surface)
    assert "fewer frames" in stage.refusal(lambda: bpy.ops.structsurfel.freeze(frame_end=10**6))
