"""glTF files with compression, points, Gaussians and morph targets."""

import DracoPy
import meshopt
import numpy as np
from gltf_files import GltfFile, box, matrix_of, turn

SPLATS = "KHR_gaussian_splatting"
CORNERS, FACES = box()


def one_box(**node):
    file = GltfFile()
    file.node(mesh=file.mesh(file.primitive(CORNERS, FACES)), **node)
    return file


def with_meshopt(file, name, version):
    """Compresses each view, as gltfpack does, and leaves only a stand-in for the plain data."""
    plain, file.data = file.data, b""
    corners = {it["indices"] for mesh in file.tree["meshes"] for it in mesh["primitives"]}
    for number, accessor in enumerate(file.tree["accessors"]):
        view = file.tree["bufferViews"][accessor["bufferView"]]
        rows = np.frombuffer(plain, "u1", view["byteLength"], view["byteOffset"])
        rows = rows.reshape(accessor["count"], -1)
        mode = "INDICES" if number in corners else "ATTRIBUTES"
        packed = meshopt.encode_gltf_buffer(
            rows.view("u4").ravel() if number in corners else rows, mode, version
        )
        stream = {"buffer": 0, "byteOffset": len(file.data), "byteLength": len(packed)}
        stream |= {"count": len(rows), "byteStride": rows.shape[1], "mode": mode}
        view |= {"buffer": 1, "extensions": {name: stream}}
        file.data += packed
    file.tree["buffers"] = [{"byteLength": len(file.data)}, {"byteLength": len(plain)}]
    file.tree["extensionsRequired"] = [name]
    return file


def with_draco():
    uvs, colors = CORNERS[:, :2] / 2, (255 * CORNERS).astype(np.uint8)
    packed = DracoPy.encode(CORNERS.astype(float), FACES, tex_coord=uvs, colors=colors)
    ids = {it["attribute_type"]: it["unique_id"] for it in DracoPy.decode(packed).attributes}
    file = GltfFile()
    given = {
        "POSITION": (0, 5126, "VEC3"),
        "COLOR_0": (2, 5121, "VEC3"),
        "TEXCOORD_0": (3, 5126, "VEC2"),
    }
    stream = {
        "bufferView": file.view(packed),
        "attributes": {it: ids[given[it][0]] for it in given},
    }
    attributes = {
        name: file.add(
            "accessors",
            {"componentType": component, "type": kind, "count": 8, "normalized": component == 5121},
        )
        for name, (_, component, kind) in given.items()
    }
    corners = file.add("accessors", {"componentType": 5123, "type": "SCALAR", "count": 36})
    primitive = {"attributes": attributes, "indices": corners}
    file.node(mesh=file.mesh(primitive | {"extensions": {"KHR_draco_mesh_compression": stream}}))
    return file


def add_points(file, places, **node):
    given = {"POSITION": file.accessor(places), "_INTENSITY": file.accessor(places[:, 0])}
    given["COLOR_0"] = file.accessor(np.full((len(places), 3), 0.2159), "u2", normalized=True)
    given["NORMAL"] = file.accessor(np.tile((0, 0, 1), (len(places), 1)))
    file.node(mesh=file.mesh({"mode": 0, "attributes": given}), **node)


def add_splats(file, splats, space="srgb_rec709_display", **node):
    given = {
        "ROTATION": np.roll(splats.rotations, -1, 1),
        "SCALE": splats.scales,
        "OPACITY": splats.opacity,
    }
    for term in range(splats.harmonics.shape[1]):
        degree = int(term**0.5)
        given[f"SH_DEGREE_{degree}_COEF_{term - degree**2}"] = splats.harmonics[:, term]
    attributes = {f"{SPLATS}:{name}": file.accessor(values) for name, values in given.items()}
    attributes["POSITION"] = file.accessor(splats.positions)
    extensions = {SPLATS: {"kernel": "ellipse", "colorSpace": space}}
    file.node(
        mesh=file.mesh({"mode": 0, "attributes": attributes, "extensions": extensions}), **node
    )
    return file


def morphing(interpolation="LINEAR"):
    file, lift = GltfFile(), np.outer(CORNERS[:, 1], (0, 1, 0))
    primitive = file.primitive(CORNERS, FACES)
    layouts = (lift, "dense"), (CORNERS[:, ::-1], "sparse alone")
    primitive["targets"] = [{"POSITION": file.accessor(it, layout=how)} for it, how in layouts]
    file.node(mesh=file.mesh(file.primitive(CORNERS, FACES)))
    node = file.node(mesh=file.mesh(primitive), rotation=turn("z", 90), scale=(2, 2, 2))
    file.tree["meshes"][1] |= {"weights": [0.5, 0], "extras": {"targetNames": ["tall"]}}
    keys = np.arange(12 if interpolation == "CUBICSPLINE" else 4) / 10
    file.clip("grow", (node, "weights", interpolation, (0, 2), keys))
    return file, matrix_of(rotation=turn("z", 90), scale=(2, 2, 2))[:3, :3], lift
