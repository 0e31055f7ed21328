"""The flag of Gaussians that were trained with anti-aliasing, from a file to an export."""

import copy
import gzip
import pickle

import gaussian_models
import numpy as np
import pytest
from capture_files import columns_of, forged, random_splats, write_ply

import structsurfel as ss
from structsurfel._sources.placing import placed

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("kind", ["ply", "compressed.ply"])
@pytest.mark.parametrize(
    ("comment", "wanted"),
    [
        ("SplatRenderMode: mip", True),
        ("splatrendermode: Mip ", True),
        ("postshot.anti_aliasing=1", True),
        ("SplatRenderMode: default", False),
        ("postshot.anti_aliasing=0", False),
        ("no SplatRenderMode: mip", False),
    ],
)
def test_trainers_note_it_in_a_comment(tmp_path, kind, comment, wanted):
    path = write_ply(tmp_path / "a.ply", columns_of(random_splats(20)))
    path = path if kind == "ply" else forged(path, tmp_path / "b.ply", kind)
    noted = f"\ncomment {comment}\nelement".encode()
    path.write_bytes(path.read_bytes().replace(b"\nelement", noted, 1))
    assert ss.load_splats(path).antialiased is wanted


@pytest.mark.parametrize("name", ["antialiased.spz", "no_normals_aa.ply"])
def test_the_saved_files_keep_it_on_the_command_line(data, cli, tmp_path, name):
    path = data / "as_saved" / "splats" / name
    assert "anti-aliasing" in cli(f"info {path}")
    cli(f"export {path} -o a.spz")
    cli(f"export {path} -o a.ply")
    assert gzip.decompress((tmp_path / "a.spz").read_bytes())[14] == 1
    assert b"\ncomment SplatRenderMode: mip\n" in (tmp_path / "a.ply").read_bytes()


@pytest.mark.parametrize("flag", [False, True])
def test_it_goes_with_the_gaussians(tmp_path, flag):
    tube = gaussian_models.tube(0.1, terms=1)
    splats = ss.Splats(tube.positions, **tube.attributes, antialiased=flag)
    model = ss.bake(splats, gaussian_models.two_blocks(splats, 0.6))
    model.save(tmp_path / "a.ssf")
    frame = ss.Player(model).pose(np.tile(np.eye(4), (2, 1, 1)))
    kept = [splats[::2], placed(splats, 2 * np.eye(3)), ss.stages.sample(splats), model.surfels[:9]]
    kept += [ss.load_model(tmp_path / "a.ssf"), copy.deepcopy(model), frame.surfels(), frame.soft]
    kept += pickle.loads(pickle.dumps([splats, model, model.surfels]))
    for name in ("a.ply", "a.spz"):
        ss.export(frame, tmp_path / name)
        kept.append(ss.load_splats(tmp_path / name))
    assert [each.antialiased for each in kept] == [flag] * len(kept)


@pytest.mark.parametrize(("name", "format"), [("a.splat", None), ("a.ply", "ply")])
def test_a_format_that_cannot_say_it_warns(tmp_path, name, format):
    with pytest.warns(UserWarning, match="leaves out .*the anti-aliasing flag"):
        ss.export(random_splats(20, 0, antialiased=True), tmp_path / name, format=format)
