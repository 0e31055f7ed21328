"""The GLSL that `ss.render`, the notebook's view and the add-on's viewport share.

The files in glsl/ hold only constants and pure functions. They must compile as GLSL 4.30, as GLSL
ES 3.00, and in Blender, which turns them into C++ for Metal. So they convert no number implicitly,
call no constructor of a struct or an array, and have no `out` parameter. Nor may they use the name
of one of the viewport's uniforms, which Blender defines as macros.
"""

from importlib import resources


def shared_glsl(*names: str) -> str:
    """Joins the files of these names, without their suffix. List each after those that it needs."""
    folder = resources.files(__package__) / "glsl"
    return "".join((folder / f"{name}.glsl").read_text("utf-8") for name in names)
