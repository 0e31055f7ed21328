"""What a bake costs Cycles. cycles.py runs this, with a look, a count and Spot's folder.

The look "BAKE" makes the file that the others open.
"""

import re
import sys
import time
from pathlib import Path

import bpy

look, count, folder = sys.argv[-3], int(sys.argv[-2]), Path(sys.argv[-1])


def megabytes(name: str) -> float:
    return int(re.findall(rf"{name}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def render(name: str) -> None:
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = megabytes("VmRSS"), time.perf_counter()
    bpy.ops.render.render()
    print(f"RESULT {name}: {1000 * (time.perf_counter() - start):.1f} ms")
    print(f"RESULT {name} memory: {megabytes('VmHWM') - before:.1f} MB")
    print(f"RESULT {name} peak: {megabytes('VmHWM'):.1f} MB")


saved = Path(f"spot-{count}.blend").resolve()
if look == "BAKE":
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.obj_import(filepath=str(folder / "spot_triangulated.obj"))
    source, scene = bpy.context.selected_objects[0], bpy.context.scene
    source.data.shade_smooth()
    source.structsurfel.hardness = bpy.data.images.load(str(folder / "hardness.png"))
    source.structsurfel.count = count
    bpy.ops.structsurfel.bake()
    head = bpy.context.view_layer.objects.active.structsurfel_bake.blocks["#3cb44b"].control
    for frame in (0, 3):
        head.rotation_euler.z = 0.3 + frame / 20
        head.keyframe_insert("rotation_euler", frame=frame)
    bpy.ops.object.camera_add(location=(0, 0, 5), rotation=(0, 0, 0))
    scene.camera, scene.render.engine = bpy.context.object, "CYCLES"
    scene.render.resolution_x = scene.render.resolution_y = 16
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    bpy.ops.wm.save_as_mainfile(filepath=str(saved), compress=False)
    sys.exit()

# In a Blender of its own, so that no memory is left over from the bake.
bpy.ops.wm.open_mainfile(filepath=str(saved))
scene = bpy.context.scene
bake = next(it for it in scene.objects if it.name.endswith("surfels")).structsurfel_bake
if look == "PLAIN":  # Discs as a bake of 0.1.0 has them.
    bake.triangles = bake.carried = None
bake.look = "MESH" if look == "MESH" else "DISCS"
scene.render.use_persistent_data = True
bpy.context.view_layer.update()
render("first sample")
scene.frame_set(2)
render("later frame")
