"""Height maps, as GDAL and Pillow write them."""

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import rasterio.warp
import tifffile
from PIL import Image
from rasterio.transform import Affine

import structsurfel as ss

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HEIGHTS = np.random.default_rng(0).integers(100, 3000, (37, 50))
SURVEY = Affine(2, 0, 500_000, 0, -3, 5_400_000)
ROWS, COLUMNS = np.indices(HEIGHTS.shape).reshape(2, -1)


def geotiff(path, values, transform=SURVEY, crs="EPSG:32633", prepare=lambda file: None, **options):
    shape = {"height": values.shape[0], "width": values.shape[1], "count": 1, "dtype": values.dtype}
    with rasterio.open(
        path, "w", "GTiff", transform=transform, crs=crs, **shape, **options
    ) as file:
        prepare(file)
        file.write(values, 1)
    return path


def places(mesh):
    return mesh.vertices + mesh.origin


def areas(mesh):
    """Seen from above, and negative for a triangle that faces down."""
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    return np.cross(b - a, c - a)[:, 2] / 2


def assert_as_gdal(path):
    mesh = ss.load_mesh(path)
    with rasterio.open(path) as file:
        heights = file.read(1, masked=True).astype(float) * file.scales[0] + file.offsets[0]
        rows, columns = np.nonzero(~np.ma.masked_invalid(heights).mask)
        wanted = np.column_stack([*file.xy(rows, columns), heights[rows, columns]])
    assert np.abs(places(mesh) - wanted).max() < 1e-3
    assert mesh.up == "+z"
    assert (areas(mesh) > 0).all()
    return mesh


@pytest.mark.parametrize("dtype", ["uint16", "int16", "int32", "float32", "float64"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compress": "lzw", "predictor": True, "bigtiff": "yes"},
        {"compress": "deflate", "predictor": True, "tiled": True, "blockxsize": 16},
        {"compress": "zstd", "endianness": "big"},
    ],
)
def test_each_type_and_encoding(tmp_path, dtype, options):
    if "predictor" in options:
        options = options | {"predictor": 3 if "float" in dtype else 2}
    values = (HEIGHTS - (dtype != "uint16") * 500.25).astype(dtype)
    mesh = assert_as_gdal(geotiff(tmp_path / "a.tif", values, **options))
    assert areas(mesh).sum() == pytest.approx(49 * 2 * 36 * 3)
    assert mesh.origin[1] > 5e6


@pytest.mark.parametrize("kind", ["Area", "Point"])
@pytest.mark.parametrize("turn", [Affine.identity(), Affine.rotation(30), Affine.scale(1, -1)])
def test_turned_and_south_up_grids_whose_pixels_are_areas_or_points(tmp_path, turn, kind):
    def mark(file):
        file.update_tags(AREA_OR_POINT=kind)

    assert_as_gdal(geotiff(tmp_path / "a.tif", HEIGHTS.astype("i2"), SURVEY @ turn, prepare=mark))


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:32633+5773"])
def test_scale_and_offset(tmp_path, crs):
    def scale(file):
        file.scales, file.offsets = (0.1,), (-40,)

    mesh = assert_as_gdal(geotiff(tmp_path / "a.tif", HEIGHTS.astype("u2"), crs=crs, prepare=scale))
    assert places(mesh)[0, 2] == pytest.approx(HEIGHTS[0, 0] / 10 - 40)


@pytest.mark.parametrize(
    ("dtype", "mark"),
    [("i2", -32768), ("u2", 0), ("f4", -9999.9), ("f4", np.nan), ("f8", -1.7e308), ("i2", None)],
)
def test_no_data_leaves_holes(tmp_path, dtype, mark):
    values, is_hole = HEIGHTS.astype(dtype), np.zeros(HEIGHTS.shape, bool)
    is_hole[5, 5] = is_hole[-1] = True
    if mark is None:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True):
            path = geotiff(
                tmp_path / "a.tif", values, prepare=lambda file: file.write_mask(~is_hole)
            )
    else:
        values[is_hole] = mark
        path = geotiff(tmp_path / "a.tif", values, nodata=mark)
    assert areas(assert_as_gdal(path)).sum() == pytest.approx((49 * 35 - 2) * 6)


@pytest.mark.parametrize("mark", [-1, float(np.finfo("f4").min)])
def test_a_sparse_file_with_overviews(tmp_path, mark):
    values = HEIGHTS.astype("f4")
    values[:16, :16] = mark
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True, "nodata": mark}
    path = geotiff(tmp_path / "a.tif", values, prepare=lambda it: it.build_overviews([2]), **tiles)
    assert len(assert_as_gdal(path).vertices) == values.size - 256


def test_degrees_become_metres(tmp_path):
    grid = Affine(1 / 3600, 0, 10, 0, -1 / 3600, 60)
    mesh = ss.load_mesh(geotiff(tmp_path / "a.tif", HEIGHTS.astype("i2"), grid, "EPSG:4326"))
    local = "+proj=aeqd +datum=WGS84 +lon_0={} +lat_0={}".format(*grid @ (25, 18.5))
    wanted = rasterio.warp.transform("EPSG:4326", local, *grid @ (COLUMNS + 0.5, ROWS + 0.5))
    assert np.abs(places(mesh) - np.column_stack([*wanted, HEIGHTS.ravel()])).max() < 0.1


@pytest.mark.parametrize("name", ["a.png", "a.pgm", "a.tif"])
def test_a_plain_image_takes_its_pitch_from_the_user_or_from_its_relief(tmp_path, name):
    Image.fromarray(HEIGHTS.astype("u2")).save(tmp_path / name)
    mesh = ss.load_mesh(tmp_path / name, pitch=2, height_scale=0.01)
    assert np.allclose(places(mesh).T, [2 * COLUMNS, 2 * (36 - ROWS), HEIGHTS.ravel() / 100])
    assert (areas(mesh) > 0).all()
    sides = np.ptp(ss.load_mesh(tmp_path / name).vertices, axis=0)
    assert sides[[0, 2]] == pytest.approx(np.ptp(HEIGHTS) * np.array([5, 1]))


def test_a_png_with_a_world_file_and_a_transparent_value(tmp_path):
    Image.fromarray(HEIGHTS.astype("u2")).save(tmp_path / "a.png", transparency=int(HEIGHTS[3, 3]))
    (tmp_path / "a.pgw").write_text("2\n0.5\n0.25\n-2\n600001\n4000003\n")
    assert len(assert_as_gdal(tmp_path / "a.png").vertices) < HEIGHTS.size


def test_a_world_file_in_degrees_gives_a_warning(tmp_path):
    Image.fromarray(HEIGHTS.astype("u2")).save(tmp_path / "a.png")
    (tmp_path / "a.pgw").write_text("0.0003 0 0 -0.0003 8 46")
    with pytest.warns(UserWarning, match="in degrees; give the pitch"):
        ss.load_mesh(tmp_path / "a.png")
    assert np.ptp(ss.load_mesh(tmp_path / "a.png", pitch=30).vertices[:, 0]) == pytest.approx(1470)


def test_a_file_whose_last_tags_are_cut_off_is_refused_and_nothing_is_logged(tmp_path, caplog):
    path = geotiff(tmp_path / "a.tif", HEIGHTS.astype("i2"))
    # GDAL moves the tags to the end of a file that it updates.
    with rasterio.open(path, "r+") as file:
        file.nodata = -32768
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(ss.InputError, match="cut short"):
        ss.load_mesh(path)
    assert not caplog.records


def test_a_map_of_the_same_ground_fits_on_the_command_line(tmp_path, cli):
    Image.fromarray((10 * ROWS).reshape(37, 50).astype("u2")).save(tmp_path / "a.png")
    classes = np.ones((74, 100), np.uint8)
    classes[:20, :60] = 2
    Image.fromarray(classes).save(tmp_path / "b.png")
    cli("bake a.png --hardness b.png --pitch 1 --height-scale 0.01 --count 20k -o a.ssf")
    model = ss.load_model(tmp_path / "a.ssf")
    corner = model.surfels.positions[model.surfels.block == model.blocks.names.index("2")]
    bounds = [corner.min(axis=0), corner.max(axis=0)]
    assert np.allclose(bounds, [(0, 26.5, 0), (29.5, 36, 0.95)], atol=0.35)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_a_colour_photo_is_refused(tmp_path, name, mode):
    photo = np.random.default_rng(0).integers(0, 255, (9, 9, 3), np.uint8)
    Image.fromarray(photo).convert(mode).save(tmp_path / name)
    with pytest.raises(ss.InputError, match=r"no height map.*texture"):
        ss.load_mesh(tmp_path / name)


def test_cut_lying_and_empty_files_are_refused(tmp_path):
    path = geotiff(tmp_path / "a.tif", HEIGHTS.astype("f4"), compress="lzw")
    whole = path.read_bytes()
    for size in (6, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(ss.InputError, match=r"cut short|damaged"):
            ss.load_mesh(path)
    path.write_bytes(whole)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for name in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[name].overwrite(15_000)
    with pytest.raises(ss.LimitError, match="15,000 by 15,000"):
        ss.load_mesh(path)
    with pytest.raises(ss.InputError, match="no data"):
        ss.load_mesh(geotiff(tmp_path / "b.tif", np.zeros((4, 4), "i2"), nodata=0))


@pytest.mark.parametrize("options", [{}, {"tiled": True, "blockxsize": 16, "blockysize": 16}])
@pytest.mark.parametrize("compress", ["lerc", "lerc_zstd"])
def test_lerc_keeps_its_holes(tmp_path, compress, options):
    values = HEIGHTS.astype(np.float32)
    values[20:36, 10:45] = np.nan
    assert_as_gdal(geotiff(tmp_path / "a.tif", values, compress=compress, nodata=np.nan, **options))


@pytest.mark.parametrize(
    ("crs", "factor"),
    [("EPSG:26918+6360", 1200 / 3937), ("EPSG:2263+5703", 3937 / 1200), ("EPSG:2263+6360", 1)],
)
def test_heights_take_the_unit_of_the_ground_by_the_names_of_the_systems(tmp_path, crs, factor):
    mesh = ss.load_mesh(geotiff(tmp_path / "a.tif", HEIGHTS.astype(np.int16), crs=crs))
    assert places(mesh)[:, 2] == pytest.approx(HEIGHTS.ravel() * factor)


@pytest.mark.parametrize("transform", [SURVEY, Affine(2, 0, 10, 0, -2, 90)])
def test_an_esri_grid_is_terrain_and_no_cloud(tmp_path, transform):
    values, path = HEIGHTS.astype(np.float32) / 8, tmp_path / "a.asc"
    values[3:9, 4:7] = -5
    rasterio.shutil.copy(geotiff(tmp_path / "a.tif", values, transform, nodata=-5), path, "AAIGrid")
    assert_as_gdal(path)
    with pytest.raises(ss.InputError, match="load_mesh"):
        ss.load_points(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ss.InputError, match="cut short"):
        ss.load_mesh(path)
