"""Times shape keys and a proxy on a dense Spot, in Blender alone and with the add-on.

blender.py runs this, with Spot's folder.
"""

import statistics
import sys
import time
from pathlib import Path

import bpy
import numpy as np

FRAMES = 12


def spot(levels: int) -> bpy.types.Object:
    path = Path(sys.argv[-1]) / "spot_triangulated.obj"
    bpy.ops.wm.obj_import(filepath=str(path), forward_axis="Y", up_axis="Z")
    thing = bpy.context.selected_objects[0]
    thing.data.shade_smooth()
    thing.structsurfel.count = 1_000_000
    if levels:
        thing.modifiers.new("Dense", "SUBSURF").levels = levels
        bpy.ops.object.modifier_apply(modifier="Dense")
    return thing


def key_a_wave(thing: bpy.types.Object, lowest: float) -> None:
    """It moves what is above `lowest`."""
    thing.shape_key_add()
    key, places = thing.shape_key_add(), np.empty((len(thing.data.vertices), 3), np.float32)
    key.data.foreach_get("co", places.ravel())
    places[:, 0] += 0.1 * np.sin(3 * (places[:, 1] - lowest).clip(0)) ** 2
    key.data.foreach_set("co", places.ravel())
    for frame in (0, FRAMES):
        key.value = frame / FRAMES
        key.keyframe_insert("value", frame=frame)
    bpy.context.scene.frame_set(0)


def time_frames(name: str, mesh: bpy.types.Object | None = None) -> None:
    """Our frames have normals, so a mesh's are asked for too."""
    times = []
    for frame in range(1, FRAMES + 1):
        start = time.perf_counter()
        bpy.context.scene.frame_set(frame)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        if mesh:
            mesh.evaluated_get(depsgraph).data.vertex_normals[0]
        times.append(time.perf_counter() - start)
    print(f"RESULT {name}: {1000 * statistics.median(times[1:]):.1f} ms")


bpy.ops.wm.read_homefile(use_empty=True)
key_a_wave(dense := spot(4), lowest=0.3)
time_frames("shape key, peer", dense)
bpy.ops.wm.read_homefile(use_empty=True)
key_a_wave(spot(0), lowest=0.3)
bpy.ops.structsurfel.bake()
time_frames("shape key")

bpy.ops.wm.read_homefile(use_empty=True)
source = spot(0)
bpy.ops.structsurfel.make_proxy()
key_a_wave(proxy := bpy.context.object, lowest=-1)
time_frames("proxy")
bpy.context.scene.frame_set(0)
bpy.context.view_layer.objects.active = source
bpy.ops.structsurfel.clear()
dense = spot(4)
dense.modifiers.new("Ride", "SURFACE_DEFORM").target = proxy
bpy.ops.object.surfacedeform_bind(modifier="Ride")
time_frames("proxy, peer", dense)
if not dense.modifiers["Ride"].is_bound:
    sys.exit("Surface Deform did not bind")
