"""Runs one test after another, since Blender takes longer to start than most take to run."""

import importlib
import json
import sys
import traceback
from pathlib import Path

import addon_utils
import bpy

ADDON = "bl_ext.user_default.structsurfel"


def install(archive):
    bpy.ops.extensions.package_install_files(
        filepath=str(archive), repo="user_default", enable_on_install=True
    )


def serve(_):
    for line in sys.stdin:
        function, folder = json.loads(line)
        module, name = function.split(".")
        try:
            addon_utils.enable(ADDON, default_set=True)
            bpy.ops.wm.read_homefile(use_empty=True)
            getattr(importlib.import_module(module), name)(Path(folder))
        except Exception:
            traceback.print_exc()
        sys.stderr.flush()
        print("worker: done", flush=True)
