"""Small sound inputs for each target of fuzz_files.py, whose name the function has."""

import base64
import gzip
import json

import gltf_extensions
import hostile_models
import numpy as np
import plyfile
import scan_files
import sog_files
import tifffile
from capture_files import columns_of, forged, named, random_splats, write_ply
from figures import box_figure
from gltf_files import GltfFile, arm, box, turn

import structsurfel as ss
from structsurfel._model import chunks

NEXT_FILE = b"<next>"
_OBJ = b"""v 0 0 0
v 1 0 0
v 1 1 0
v 0 1 0
v 2 0 1
v 2 1 1
vt 0 0
vt 1 1
vn 0 0 1
"""


def ssf(folder):
    for kind in hostile_models.KINDS[1:]:
        yield b"".join(chunks.encode(hostile_models.chunks_of(kind, folder)))[:-16]


def model(_):
    for kind in range(len(hostile_models.KINDS)):
        yield bytes([*range(1, 9), kind])


def meshes(_):
    for seed in range(20):
        yield np.random.default_rng(seed).bytes(400)


captures = meshes


def obj(_):
    yield _OBJ + b"o a\nusemtl red\nf 1/1/1 2/2/1 3/1/1 4/2/1\ns 1\nf -5//1 -2//1 \\\n-1//1\n"
    yield b"mtllib a.mtl\nv 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1 # blue\nf 1 2 3\n"
    yield _OBJ + b"f 1 2 5 6 3 4\n"
    yield _OBJ + b"#MRGB ff1e3cdcffe6c81e\nvn -1.#IND00 inf 0\nf 1 2 3\nf 1 2\np 1\nsurf 0 1\n"


def obj_points(folder):
    yield from obj(folder)
    yield b"vn 0 0 1\nv 0 0 0 1 0 0\nvn 0 1 0\nv 1 nan 0 255 0 0 1\n"


CARD = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl a\nf 1/1 2/2 3/3"


def mtl(_):
    yield b"# Blender\nnewmtl a\nKd 1 0.5 0 # orange\nKe 2 0 0\nd 0.7\nTr 0.3\n"
    yield b"newmtl a\nmap_Kd -s 2 2 1 -o 0.5 0 -clamp on T.PNG\nmap_d -imfchan r -s 9 1e1 t.png\n"
    yield b"newmtl a\nmap_Ke t.<UDIM>.png\nmap_d -s 3 1 t.<UDIM>.png\n"


def bvh(_):
    """A biped that squats."""
    skeleton, channels = box_figure().skin.skeleton, "Zrotation Xrotation Yrotation"

    def joint(row):
        offset = " ".join(f"{value:.2g}" for value in skeleton.local[row, :3, 3])
        start = "JOINT" if row else "ROOT"
        own = f"3 {channels}" if row else f"6 Xposition Yposition Zposition {channels}"
        below = "".join(map(joint, np.flatnonzero(skeleton.parents == row)))
        return f"{start} {skeleton.names[row]}\n{{ OFFSET {offset} CHANNELS {own}\n{below}}}\n"

    rows = "".join(f"0 1 {step}{f' 0 {step} 0' * len(skeleton)}\n" for step in (0, 1, 2, 2, 1, 0))
    yield f"HIERARCHY\n{joint(0)}MOTION\nFrames: 6\nFrame Time: 0.1\n{rows}".encode()


def cage(_):
    yield _OBJ + b"g 1\nf 1 2 3 4\ng 11 arm\nf 2/1 5/1 6/2 3/1\ng 111\np -1\n"


def ply(folder):
    corners = named("x y z s t", np.eye(5, dtype=np.float32))
    faces = np.array([([0, 1, 2],), ([0, 2, 3, 4],)], [("vertex_indices", object)])
    after = [plyfile.PlyElement.describe(faces, "face")]
    for options in ({"text": True}, {"byte_order": "<"}, {"byte_order": ">"}):
        yield write_ply(folder / "a.ply", corners, after=after, **options).read_bytes()
    rows = [([0, 1, 2], 7, [0.5] * 6), ([0, 2, 3], 9, [0.25] * 6)]
    faces = np.array(rows, [("vertex_indices", object), ("rgba", "u4"), ("texcoord", object)])
    strips = np.array([([0, 1, 2, 3, -1, 2, 3, 4],)], [("vertex_indices", object)])
    for name, rows in (("face", faces), ("tristrips", strips)):
        after = [plyfile.PlyElement.describe(rows, name, val_types={"texcoord": "f4"})]
        for text in (False, True):
            yield write_ply(folder / "a.ply", corners, after=after, text=text).read_bytes()


def _trained(folder, degree=1):
    return write_ply(folder / "trained.ply", columns_of(random_splats(3, degree)))


def ply_captures(folder):
    yield from ply(folder)
    yield _trained(folder).read_bytes()
    yield forged(_trained(folder), folder / "a.ply", "compressed.ply").read_bytes()
    attributes = {"höhe": np.full((3, 2), 2**60), "flag": np.ones(3, bool)}
    for format in ("ply", "3dgs"):
        ss.export(
            ss.Points(np.eye(3), attributes=attributes, up="+z"), folder / "a.ply", format=format
        )
        yield (folder / "a.ply").read_bytes()


def spz(folder):
    for version in (2, 3, 4):
        contents = forged(_trained(folder), folder / "a", "spz", spz_version=version).read_bytes()
        yield gzip.decompress(contents) if version < 4 else contents


_SOGS = [sog_files.encoded(random_splats(5, 1), version)[0] for version in (1, 2)]


def sog_with(contents):
    """A zip, or the meta.json to put in one, since a fuzzer would never get past its checksums."""
    if contents.startswith(b"PK"):
        return contents
    return sog_files.zipped(_SOGS[1] | {"meta.json": contents})


def sog(_):
    for files in _SOGS:
        yield files["meta.json"]
    yield sog_files.zipped(_SOGS[0])


def geotiff(folder):
    keys = (1, 1, 0, 2, 1024, 0, 1, 2, 4096, 0, 1, 5773)
    tags = [(33550, "d", 3, (1, 1, 1)), (33922, "d", 6, (0, 0, 0, 9, 50, 0))]
    tags += [(34735, "H", len(keys), keys), (42113, "s", 0, "7")]
    for kind, options in (("i2", {}), ("f4", {"tile": (16, 16), "compression": "zlib"})):
        heights = np.arange(12, dtype=kind).reshape(2, 6)
        tifffile.imwrite(folder / "a.tif", heights, extratags=tags, metadata=None, **options)
        yield (folder / "a.tif").read_bytes()


def esri_grid(_):
    yield b"ncols 2\nnrows 2\nxllcorner 5\nyllcenter 7\ncellsize 2\nNODATA_value 9\n1 2\n3.5 4\n"


def splat(folder):
    yield forged(_trained(folder), folder / "a", "splat").read_bytes()


def stl(_):
    corners = b"vertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\n"
    yield b"solid a\nfacet normal 0 0 1\nouter loop\n%bendloop\nendfacet\nendsolid a\n" % corners
    yield bytes(80) + b"\2\0\0\0" + 2 * (np.eye(4, 3, -1, "<f4").tobytes() + bytes(2))


def text(_):
    yield b"x,y,z,red,green,blue\n1,2,3,255,0,0\n4,5.5e1,6,0,9,0\n"
    yield b"2\n1 2 3 -90 1 2 3\n4 5 6 80 4 5 6\n"
    yield b'# scan\n"X [m]";"Y [m]";"Z [m]";name\n1,5;2;3;"a;b"\n4;;6;c\n'
    yield b'x,y,z,"a\nb"\n1,2,3,"c ""d""\n4,5,6"\n7,8,9,5" # "e\n'
    yield "0\t1\t2\t0\t0\t1\r\n3\t4\t5\t0\t1\t0\r\n".encode("utf-16")


def pcd(folder):
    fields = named("x y z", np.eye(4, 3, dtype="f4")) | {"_": np.zeros((4, 2), "u1")}
    fields |= {"rgb": np.arange(4, dtype="u4"), "time": np.full((4, 2), 2**60)}
    for encoding in scan_files.PCD_ENCODINGS:
        yield scan_files.write_pcd(folder / "a.pcd", fields, encoding, height=2).read_bytes()


def ptx(_):
    rays = np.eye(4, 3).reshape(2, 2, 3)
    yield (
        scan_files.ptx_scan(rays) + scan_files.ptx_scan(rays, shift=(1, 2, 3), tail="1")
    ).encode()


def _colmap(folder, suffix):
    scan_files.write_colmap(folder, suffix, np.eye(3), np.eye(3, dtype=int), [[0], [], [1, 0]])
    yield NEXT_FILE.join(
        (folder / f"{name}{suffix}").read_bytes() for name in ("points3D", "images")
    )


def colmap_text(folder):
    return _colmap(folder, ".txt")


def colmap_binary(folder):
    return _colmap(folder, ".bin")


def _scenes():
    yield arm()
    yield arm((0, "rotation", "CUBICSPLINE", (0, 1), [turn("x", 9 * key) for key in range(6)]))
    file = GltfFile()
    parts = [file.primitive(*box(), layout=layout) for layout in ("strided", "sparse")]
    parts[0]["material"] = 0
    file.tree["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}]
    file.node(file.node(scale=(1, 2, 3)), mesh=file.mesh(*parts))
    yield file
    yield gltf_extensions.morphing()[0]
    file = gltf_extensions.one_box()
    copies = {"attributes": {"TRANSLATION": file.accessor(np.eye(3))}}
    file.tree["nodes"][0]["extensions"] = {
        "EXT_mesh_gpu_instancing": copies,
        "KHR_node_visibility": {"visible": True},
    }
    yield file


def glb(folder):
    yield gltf_extensions.with_draco().save(folder / "a.glb").read_bytes()
    yield (
        gltf_extensions.with_meshopt(arm(), "EXT_meshopt_compression", 0)
        .save(folder / "a.glb")
        .read_bytes()
    )
    for file in _scenes():
        yield file.save(folder / "a.glb").read_bytes()


def _as_text(file):
    uri = "data:application/octet-stream;base64," + base64.b64encode(file.data).decode()
    buffers = [{"byteLength": len(file.data), "uri": uri}]
    return json.dumps(file.tree | {"buffers": buffers}, separators=(",", ":")).encode()


def gltf(_):
    return map(_as_text, _scenes())


def gltf_captures(_):
    file = gltf_extensions.one_box()
    gltf_extensions.add_points(file, np.eye(3), scale=(1, 2, 3))
    yield _as_text(file)
    gltf_extensions.add_splats(
        file, random_splats(2, 1), "lin_rec709_display", rotation=turn("x", 9)
    )
    yield _as_text(file)
