"""Times a frame change of the add-on on Spot. blender.py runs this, with Spot's folder."""

import statistics
import sys
import time
from pathlib import Path

import bpy
import numpy as np

POSES = 15

folder = Path(sys.argv[-1])
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.wm.obj_import(filepath=str(folder / "spot_triangulated.obj"), forward_axis="Y", up_axis="Z")
source = bpy.context.selected_objects[0]
source.data.shade_smooth()
source.structsurfel.hardness = bpy.data.images.load(str(folder / "hardness.png"))
source.structsurfel.count = 1_000_000
bpy.ops.structsurfel.bake()
bake = bpy.context.view_layer.objects.active.structsurfel_bake

# As in scenes.py: the head, with the ear tips, turned 20 to 35 degrees, and each hoof 15 to 30.
for block in bake.blocks:
    is_head, control = block.rest.y > 0.3, block.control
    if not is_head and block.rest.y >= -0.5:
        continue
    pivot = bake.blocks["#3cb44b"].rest if is_head else np.add(block.rest, (0, 0.1, 0))
    arm = block.rest - type(block.rest)(pivot)
    for frame in range(POSES + 1):
        control.rotation_euler = np.radians((0, 20 + frame, 0) if is_head else (15 + frame, 0, 0))
        control.location = control.rotation_euler.to_matrix() @ arm - arm
        for name in ("location", "rotation_euler"):
            control.keyframe_insert(name, frame=frame)

times, counts = [], set()
for frame in range(POSES + 1):
    start = time.perf_counter()
    bpy.context.scene.frame_set(frame)
    bpy.context.evaluated_depsgraph_get()
    times.append(time.perf_counter() - start)
    counts.add(bake.soft.data["structsurfel_count"])
if len(counts) < POSES / 2:
    sys.exit("the soft surface did not follow the controls")
print(f"RESULT frame change: {1000 * statistics.median(times[1:]):.1f} ms")
