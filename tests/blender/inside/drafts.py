"""While a model moves, its soft mesh holds only a coarse level. Nothing else may ever get that."""

from unittest import mock

import bpy
import numpy as np
import pictures
import stage


def story_a_draft_reaches_only_the_solid_viewport(folder):
    stage.empty_scene()
    source, playback = stage.sheet(count=6000), stage.module("playback.posing")
    bpy.ops.structsurfel.bake()
    bake, scene = stage.bake_of(source), pictures.from_above()
    bake.look = "DISCS"
    for frame in (1, 9):
        stage.key(stage.controls(source)[1], frame, location=(frame / 9, 0, 0))

    def soft_at(frame=None):
        if frame:
            scene.frame_set(frame)
        return stage.values(bake.soft.data, "position", "vector", 3)

    full = {frame: soft_at(frame) for frame in range(1, 8)}
    with (
        mock.patch.object(playback, "_DRAFTED_SURFELS", 0),
        mock.patch.object(playback.screens, "is_in_motion", return_value=True) as is_in_motion,
    ):
        draft = soft_at(2)
        assert len(draft) < len(full[2]) / 2
        assert np.allclose(draft.max(axis=0), full[2].max(axis=0), atol=0.05)

        rendered = []
        bpy.app.handlers.render_post.append(lambda *_: rendered.append(soft_at()))
        scene.render.resolution_percentage = 5
        bpy.ops.render.render()
        bpy.app.handlers.render_post.pop()
        assert np.array_equal(rendered[0], full[2])

        soft_at(3)
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "playing.blend"), copy=True)
        with bpy.data.libraries.load(str(folder / "playing.blend"), link=True) as (_, linked):
            linked.meshes = [bake.soft.data.name]
        assert np.array_equal(stage.values(linked.meshes[0], "position", "vector", 3), full[3])

        soft_at(4)
        bake.use_discs = True
        bpy.context.view_layer.update()
        assert np.array_equal(soft_at(), full[4])
        bake.use_discs = False

        assert len(soft_at(5)) < len(full[5]) / 2
        assert playback._finish_when_still() is not None
        is_in_motion.return_value = False
        assert playback._finish_when_still() is None
        assert np.array_equal(soft_at(), full[5])

        is_in_motion.return_value = True
        stage.select(stage.surface_of(source))
        bpy.ops.structsurfel.freeze(frame_start=6, frame_end=7)
        frozen = stage.module("surfaces.hidden_objects").named_by(bake.frozen)
        assert len(full[6]) + len(full[7]) in [len(each.data.vertices) for each in frozen]
