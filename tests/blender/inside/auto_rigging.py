"""Auto-Rig, on a stick figure as a mesh and as a capture."""

import bpy
import movers
import numpy as np
import stage
from mathutils import Matrix, Vector

import structsurfel as ss

ops = bpy.ops.structsurfel

HEAD, LEFT_HAND = (0, 0, 1.8), (0.85, 0, 1.3)
_TRUNK = (((0, 0, 0.95), 0.15), ((0, 0, 1.4), 0.17), ((0, 0, 1.56), 0.05), ((0, 0, 1.72), 0.12))
_ARM = (
    ((0, 0, 1.4), 0.08),
    ((0.25, 0, 1.42), 0.06),
    ((0.53, 0.03, 1.36), 0.045),
    (LEFT_HAND, 0.04),
)
_LEG = (
    *(((0.08, 0, 0.95), 0.09), ((0.16, -0.02, 0.5), 0.06)),
    *(((0.2, 0, 0.06), 0.045), ((0.2, -0.18, 0.04), 0.04)),
)


def figure(*further, arm=_ARM, resolution=0.03):
    """It stands along z and faces -y, as characters do in Blender. It has no UVs."""
    balls = bpy.data.objects.new("Balls", bpy.data.metaballs.new("Balls"))
    balls.data.resolution, balls.data.threshold = resolution, 0.05
    for chain, sides in ((_TRUNK, (1,)), (arm, (1, -1)), (_LEG, (1, -1)), *further):
        rows = np.array([(*place, radius) for place, radius in chain])
        steps = np.linspace(0, len(rows) - 1, 12 * len(rows))
        for *place, radius in np.transpose([np.interp(steps, range(len(rows)), c) for c in rows.T]):
            for side in sides:
                ball = balls.data.elements.new()
                ball.co, ball.radius = np.multiply(place, (side, 1, 1)), 1.1 * radius
    bpy.context.scene.collection.objects.link(balls)
    evaluated = balls.evaluated_get(bpy.context.evaluated_depsgraph_get())
    source = bpy.data.objects.new("Figure", bpy.data.meshes.new_from_object(evaluated))
    bpy.data.objects.remove(balls)
    bpy.context.scene.collection.objects.link(source)
    source.structsurfel.count, source.structsurfel_paint.map_size = 8000, "512"
    stage.select(source)
    return source


def rig(source, **choices):
    assert ops.auto_rig(**choices) == {"FINISHED"}
    return source.find_armature()


def marks(source, kind):
    own = source.structsurfel_rig.marks
    return [source.matrix_world @ mark.location for mark in own if mark.name == kind]


def _check_arm_moves(surface, armature, name="upper_arm.L"):
    """The left hand turns about the bone's head, and the right half stays."""
    bone = armature.pose.bones[name]
    rest, model = stage.shown(surface), stage.model_of(surface)
    rest = rest["positions"][rest["block"] >= 0]
    bone.rotation_euler = (0.6, 0, 0.5)
    assert not stage.problem(surface)
    posed = stage.shown(surface)["positions"][-len(rest) :]
    at_rest = armature.matrix_world @ bone.bone.matrix_local
    motion = armature.matrix_world @ bone.matrix @ at_rest.inverted()
    bone.rotation_euler = (0, 0, 0)
    hand = armature.matrix_world @ armature.data.bones["hand.L"].tail_local
    reach = np.linalg.norm(rest - hand, axis=1) / np.ptp(rest, axis=0).max()
    assert (reach < 0.2).sum() > 20
    assert np.abs(posed - movers.moved(motion, rest))[reach < 0.2].max() < 0.01 * model.spacing
    assert np.abs(posed - rest)[reach > 0.5].max() < 0.01 * model.spacing


def story_one_click_rigs_a_mesh(folder):
    source = figure()
    source.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X") @ Matrix.Scale(100, 4))
    source.location, source.rotation_euler.x, source.scale = (3, 2, 1), np.pi / 2, [0.01] * 3
    armature = rig(source)
    bones = armature.data.bones
    assert source.parent == armature and np.allclose(armature.matrix_world.to_3x3(), np.eye(3))
    assert bones["hand.L"].parent == bones["forearm.L"] and bones["hand.L"].use_connect
    assert np.allclose(bones["hand.L"].tail_local, LEFT_HAND, atol=0.1)
    for name in ("upper_arm", "forearm", "thigh", "shin"):
        left, right = (np.array(bones[name + side].matrix_local)[:3, :3] for side in (".L", ".R"))
        assert np.allclose(right, left * [[-1], [1], [1]] * (-1, 1, 1), atol=0.25), name
    assert {block.label for block in source.structsurfel_paint.blocks} == set(bones.keys())
    surface = movers.bake(source)
    assert all(
        own.bone == surface.structsurfel_bake.blocks[own.name].label
        for own in surface.structsurfel_motion.blocks
    )
    _check_arm_moves(surface, armature)

    with stage.module("rigging.armatures").editing(bpy.context, armature) as edit_bones:
        edit_bones["upper_arm.L"].head.z += 0.3
        edit_bones["upper_arm.L"].name = "arm"
    _check_arm_moves(surface, armature, "arm")
    stage.select(surface)
    ops.start_painting()
    paint = source.structsurfel_paint
    paint.active_block = [block.label for block in paint.blocks].index("foot.R")
    ops.remove_block()
    ops.add_block()
    ops.finish_painting()
    stage.select(surface)
    surface.structsurfel_bake.show_source = True
    heights = np.array([source.matrix_world @ face.center for face in source.data.polygons]) - (
        3,
        2,
        1,
    )
    source.data.polygons.foreach_set("select", (heights[:, 0] < 0) & (heights[:, 2] < 0.06))
    source.data.use_paint_mask = True
    ops.start_painting()
    ops.fill_faces()
    ops.bake()
    surface = movers.reopen(folder)
    source = surface.structsurfel_bake.source
    added = source.structsurfel_paint.blocks[-1].name
    assert surface.structsurfel_motion.blocks[added].bone == "foot.R"
    _check_arm_moves(surface, source.find_armature(), "arm")


def story_the_head_and_extremities_can_be_picked(folder):
    source = scanned(folder, "points")
    armature = rig(source)
    count, names = len(marks(source, "END")), set(armature.data.bones.keys())
    assert (marks(source, "HEAD")[0] - Vector(HEAD)).length < 0.2
    stage.key(armature.pose.bones["hips"], 1, rotation_euler=(0.2, 0, 0))
    armature.location.x = 5
    hand = Vector(LEFT_HAND) + armature.location
    assert rig(source, remove=hand) == armature and len(marks(source, "END")) == count - 1
    assert "hand.L" not in armature.data.bones and len(bpy.data.armatures) == 1
    rig(source, add=hand)
    assert len(marks(source, "END")) == count and set(armature.data.bones.keys()) == names
    assert np.allclose(armature.data.bones["hand.L"].tail_local, LEFT_HAND, atol=0.1)
    rig(source, head=hand)
    assert (marks(source, "HEAD")[0] - hand).length < 0.1
    rig(source, reset=True)
    assert set(armature.data.bones.keys()) == names and len(movers.curves(armature)) == 3
    assert {mark.name for mark in source.structsurfel_rig.marks} == {"HEAD", "END"}
    bpy.ops.object.duplicate()
    assert "shares its armature" in stage.refusal(ops.auto_rig)


def _bones(armature):
    return {
        bone.name: (bone.parent and bone.parent.name, bone.length, *np.ravel(bone.matrix_local))
        for bone in armature.data.bones
    }


def _assert_stayed(armature, wanted, gone=()):
    found = _bones(armature)
    assert found.keys() == wanted.keys() - set(gone), found.keys()
    for name, (parent, *numbers) in found.items():
        assert parent == wanted[name][0] and np.allclose(numbers, wanted[name][1:], atol=1e-3), name


def story_the_other_bones_stay_as_they_are_when_a_limb_goes_and_comes_back(folder):
    source = scanned(folder, "points")
    armature = rig(source)
    with stage.module("rigging.armatures").editing(bpy.context, armature) as edit_bones:
        edit_bones["shin.R"].head.y -= 0.1
        edit_bones["shin.R"].name = "calf"
    for bone in armature.pose.bones:
        stage.key(bone, 1, rotation_euler=(0, 0, 0))
    wanted, foot = _bones(armature), armature.data.bones["foot.L"].tail_local.copy()
    arm, leg = ("upper_arm.L", "forearm.L", "hand.L"), ("thigh.L", "shin.L", "foot.L")
    for choice, gone in (
        ({"remove": LEFT_HAND}, arm),
        ({"remove": foot}, arm + leg),
        ({"add": LEFT_HAND}, leg),
    ):
        _assert_stayed(rig(source, **choice), wanted, gone)
    assert {curve.data_path.split('"')[1] for curve in movers.curves(armature)} == wanted.keys()

    # The leg with no bones is part of the hips.
    surface = movers.bake(source)
    _check_arm_moves(surface, armature)
    surfels = stage.shown(surface)
    x, _, z = surfels["positions"].T
    (block,) = set(surfels["block"][(x > 0.1) & (z < 0.65)])
    assert block >= 0 and surface.structsurfel_motion.blocks[block].bone == "hips"
    stage.select(source)
    assert _bones(rig(source)).keys() == wanted.keys() - set(leg)
    assert _bones(rig(source, reset=True)).keys() == wanted.keys()


def story_a_plain_skeleton_loses_limbs_and_can_then_be_a_biped(folder):
    ends = (0.8, 0, 0.85), (-0.8, 0, 0.85)
    source = scanned(folder, "points", ((((0, 0, 1.12), 0.07), (ends[0], 0.05)), (1, -1)))
    source.structsurfel_rig.kind = "PLAIN"
    armature = rig(source)
    wanted = _bones(armature)
    assert "hand.L" not in wanted and not source.structsurfel_rig.joint_marks
    stage.key(armature.pose.bones[0], 1, rotation_euler=(0.2, 0, 0))
    for end in ends:
        rig(source, remove=end)
    gone = wanted.keys() - _bones(armature).keys()
    _assert_stayed(armature, wanted, gone)
    assert _distance_of_bones(armature, ends) > 0.3
    _assert_stayed(rig(source, reset=True), wanted)
    source.structsurfel_rig.kind = "BIPED"
    for end in ends:
        rig(source, remove=end)
    assert np.allclose(armature.data.bones["hand.L"].tail_local, LEFT_HAND, atol=0.1)
    assert _distance_of_bones(armature, ends) > 0.3


def _distance_of_bones(armature, places):
    tails = np.array([bone.tail_local for bone in armature.data.bones])
    return np.linalg.norm(tails[:, None] - places, axis=2).min()


def joint(armature, name):
    return armature.matrix_world @ armature.data.bones[name].head_local


def story_the_rig_follows_marks_until_they_are_forgotten(folder):
    source = figure()
    source.location, state = (3, 0, 0), source.structsurfel_rig
    armature = rig(source)
    found = {name: joint(armature, name) for name in ("forearm.L", "shin.R")}
    assert {"chin", "groin", "hand.R"} <= set(state.joint_marks.keys())
    given = {"elbow.L": Vector((3.62, 0.02, 1.345)), "knee.R": Vector((2.825, -0.01, 0.38))}
    for name, place in given.items():
        rig(source, marks=[{"name": name, "location": place}])
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "marked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "marked.blend"))
    source = bpy.data.objects["Figure"]
    armature, state = rig(source), source.structsurfel_rig
    assert {mark.name for mark in state.joint_marks if mark.is_given} == found.keys()
    for (name, before), place in zip(found.items(), given.values(), strict=True):
        assert (joint(armature, name) - place).length < 0.02 < 0.06 < (before - place).length
    marks = [{"name": "elbo.L", "location": (0, 0, 0)}]
    assert "'elbow.L'" in stage.refusal(lambda: ops.auto_rig(marks=marks))
    rig(source, reset=True)
    assert all((joint(armature, name) - place).length < 1e-3 for name, place in found.items())
    rig(source, marks=[{"name": "elbow.L", "location": given["elbow.L"]}])
    state.kind = "PLAIN"
    rig(source)
    assert state.found_kind == "PLAIN" and not state.joint_marks


def story_a_scans_fused_arms_are_parted(folder):
    lowered = (((0.2, 0, 1.42), 0.06), ((0.215, 0.02, 1.1), 0.05), ((0.2, -0.02, 0.75), 0.04))
    source = figure(arm=(_ARM[0], *lowered), resolution=0.015)
    source.structsurfel.count, source.structsurfel_paint.map_size = 40_000, "1024"
    source.location, source.scale, vertices = (3, 0, 0), (2, 2, 2), len(source.data.vertices)
    rig(source)
    movers.bake(source)
    surface = movers.reopen(folder)
    source = surface.structsurfel_bake.source
    stage.select(source.find_armature())
    assert ops.blocks_from_bones() == {"FINISHED"}
    source.find_armature().pose.bones["upper_arm.L"].rotation_euler.z = 1.4
    posed = stage.shown(movers.bake(source))["positions"]
    x, _, z = (posed - (3, 0, 0)).T / 2
    assert np.abs(x).max() > 0.8 and not ((np.abs(x) > 0.3) & (z < 1.15) & (z > 0.5)).any()
    assert len(source.data.vertices) == vertices


def story_a_doubt_is_kept_for_the_panel(folder):
    source = figure()
    source.structsurfel_rig.kind = "QUADRUPED"
    rig(source)
    assert "quadruped" in source.structsurfel_rig.warnings
    source.structsurfel_rig.kind = "BIPED"
    rig(source)
    assert not source.structsurfel_rig.warnings


def own_armature():
    """Turned and scaled, with a bone that does not deform between the trunk and each arm."""
    bpy.ops.object.armature_add(location=(1, 2, 0), rotation=(0, 0, 1), enter_editmode=True)
    armature = bpy.context.object
    armature.scale = 2, 2, 2
    bpy.context.view_layer.update()
    edit_bones, to_own = armature.data.edit_bones, armature.matrix_world.inverted()

    def add(name, head, tail, parent):
        bone = edit_bones.new(name)
        bone.head, bone.tail, bone.parent = to_own @ Vector(head), to_own @ Vector(tail), parent
        return bone

    edit_bones.remove(edit_bones[0])
    trunk = add("Trunk", (0, 0, 0.95), HEAD, None)
    for side, flip in ((".L", (1, 1, 1)), (".R", (-1, 1, 1))):
        arm, leg = (np.multiply([place for place, _ in limb], flip) for limb in (_ARM, _LEG))
        helper = add(f"Helper{side}", arm[0], arm[1], trunk)
        helper.use_deform = False
        add(f"hand{side}", arm[2], arm[3], add(f"upper_arm{side}", arm[1], arm[2], helper))
        add(f"Shin{side}", leg[1], leg[2], add(f"Thigh{side}", leg[0], leg[1], trunk))
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def story_blocks_come_from_the_artists_own_bones(folder):
    for kind in ("mesh", "points", "splats"):
        bpy.ops.wm.read_homefile(use_empty=True)
        armature = own_armature()
        source = figure() if kind == "mesh" else scanned(folder, kind)
        wanted = _bones(armature)
        assert "Choose an armature" in stage.refusal(ops.blocks_from_bones)
        assert ops.blocks_from_bones(armature=armature.name) == {"FINISHED"}
        _assert_stayed(armature, wanted)
        surface = movers.bake(source)
        followed = {block.bone for block in surface.structsurfel_motion.blocks}
        assert followed == wanted.keys() - {"Helper.L", "Helper.R"}, kind
        armature.pose.bones["upper_arm.L"].rotation_mode = "XYZ"
        _check_arm_moves(surface, armature)


def imported_bones(folder):
    """The importer's bones point sideways."""
    bpy.ops.import_scene.gltf(filepath=str(folder / "CesiumMan.glb"), loglevel=50)
    stage.select(source := next(each for each in bpy.data.objects if each.find_armature()))
    assert ops.blocks_from_bones() == {"FINISHED"}
    sizes = {block.label: block.size for block in source.structsurfel_paint.blocks}
    for limb in ("leg_joint_{}_1", "leg_joint_{}_2"):
        left, right = (sizes[limb.format(side)] for side in "LR")
        assert left > 0.02 * sum(sizes.values()) and abs(left / right - 1) < 0.25


def story_the_blocks_follow_a_joint_that_is_moved_in_edit_mode(folder):
    source = scanned(folder, "splats")
    armature, blocks = rig(source), source.structsurfel_paint.blocks
    before = {block.label: (block.name, block.size) for block in blocks}
    with stage.module("rigging.armatures").editing(bpy.context, armature) as edit_bones:
        edit_bones["thigh.L"].tail.z -= 0.15
        edit_bones["thigh.L"].name = "leg"
    assert ops.blocks_from_bones() == {"FINISHED"}
    name, size = before["thigh.L"]
    assert blocks[name].size > 1.2 * size and blocks[name].bone_name == "leg"
    assert len(blocks) == len(before)


def scanned(folder, kind, *further):
    source = figure(*further)
    shape = stage.module("paint.meshes").evaluated_shape(bpy.context, source)
    surfels = ss.stages.sample(shape, count=12_000)
    bpy.data.objects.remove(source)
    ss.export(surfels, folder / "figure.ply", format="3dgs" if kind == "splats" else "ply", up="+z")
    ops.import_capture(filepath=str(folder / "figure.ply"))
    return bpy.context.view_layer.objects.active


def story_one_click_rigs_a_capture(folder):
    for kind in ("points", "splats"):
        bpy.ops.wm.read_homefile(use_empty=True)
        source = scanned(folder, kind)
        surface = movers.bake(source)
        armature = rig(source)
        assert np.allclose(armature.data.bones["hand.L"].tail_local, LEFT_HAND, atol=0.1)
        assert movers.bake(source) == surface
        _check_arm_moves(surface, armature)
    with stage.module("rigging.armatures").editing(bpy.context, armature):
        bpy.ops.armature.select_all(action="SELECT")
        bpy.ops.armature.flip_names()
    movers.bake(source)
    blocks = {block.label: block.name for block in surface.structsurfel_bake.blocks}
    assert surface.structsurfel_motion.blocks[blocks["hand.L"]].bone == "hand.R"


def story_the_auto_rig_says_why_it_cannot(folder):
    bpy.ops.mesh.primitive_plane_add()
    bpy.context.object.scale.x = 0
    assert "scale of zero" in stage.refusal(ops.auto_rig)
    source = figure()
    source.modifiers.new("Mirror", "MIRROR").use_bisect_axis[0] = True
    for source.modifiers[0].show_viewport in (True, False):
        assert "apply that modifier first" in stage.refusal(ops.auto_rig)
    assert not (bpy.data.armatures or source.data.uv_layers or source.structsurfel.hardness)
