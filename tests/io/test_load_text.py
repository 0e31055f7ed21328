import csv
import warnings

import numpy as np
import pytest

import structsurfel as ss
from structsurfel._io.scans.text_layout import cells_of
from structsurfel._io.scans.text_numbers import number_in, plain_rows

pytestmark = pytest.mark.filterwarnings("error")

PLACES = [(1.5, -2.25, 3), (4, 5.5, -6), (7.125, 8, 9), (0, 0.5, 1000.5)]
COLORS = [(10, 20, 30), (200, 210, 190), (0, 0, 0), (255, 250, 255)]
NORMALS = [(0, 0, 1), (0.6, -0.8, 0), (-1, 0, 0), (0, 0.8, 0.6)]
LEVELS = [(90,), (3,), (255,), (7,)]


def table(*groups, between=" "):
    rows = np.hstack([PLACES, *groups])
    return "".join(between.join(f"{value:g}" for value in row) + "\n" for row in rows)


CSV = "x,y,z,red,green,blue\n" + table(COLORS, between=",")
PLAIN = table(COLORS)
HALVES = PLAIN.splitlines(keepends=True)[:2], PLAIN.splitlines(keepends=True)[2:]


@pytest.fixture
def load(tmp_path):
    def load_text(text, name="a.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return ss.load_points(tmp_path / name)

    return load_text


AS_SAVED = {
    "spaces": PLAIN,
    "aligned": "  " + table(COLORS, between=" \t  ").rstrip(),
    "commas and spaces": table(COLORS, between=", "),
    "heading": CSV,
    "Excel": "\ufeffsep=;\r\n" + CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "decimal commas among spaces": PLAIN.replace(".", ","),
    "quoted": '"' + table(COLORS, between='","').replace("\n", '"\n"')[:-1],
    "quoted decimal commas": '"'
    + table(COLORS, between='";"').replace(".", ",").replace(";", ",").replace("\n", '"\n"')[:-1],
    "old Mac": CSV.replace("\n", "\r"),
    "trailing commas and empty rows": CSV.replace("\n", ",\n,,,,,,\n\n"),
    "a title in Latin-1": "Caf\xe9 scan, 12 May 2024\n\n".encode("latin-1") + CSV.encode(),
    "CloudCompare": "//X Y Z R G B\n4\n" + PLAIN,
    "units": "X (m) Y (m) Z (m) R G B\n" + PLAIN,
    "ParaView": '"Points:0","Points:1","Points:2","R","G","B"\n' + table(COLORS, between=","),
    "units in the names": "x_m y_m z_m r g b\n" + PLAIN,
    "a surveyor's names": "Easting,Northing,Elev,R,G,B\n" + table(COLORS, between=","),
    "pandas' names": "0,1,2,3,4,5\n"
    + "".join(
        f"{x:f},{y:f},{z:f},{r},{g},{b}\n"
        for (x, y, z), (r, g, b) in zip(PLACES, COLORS, strict=True)
    ),
    "comments": "# 1 2 3\n" + "".join(HALVES[0]) + "# more\n" + "".join(HALVES[1]),
    "two files joined": "x y z r g b\n".join(["", *map("".join, HALVES)]),
    "colours from 0 to 1": table(np.divide(COLORS, 255)),
    "16-bit colours": table(np.multiply(COLORS, 257)),
    "shuffled": "b;z;x;r;y;g\n"
    + "".join(
        f"{b};{z};{x};{r};{y};{g}\n" for x, y, z, r, g, b in map(str.split, PLAIN.splitlines())
    ),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_text_as_people_save_it(load, form):
    points = load(AS_SAVED[form])
    assert np.array_equal(points.positions, PLACES)
    assert np.array_equal(points.colors, COLORS)
    assert (points.normals, points.attributes) == (None, {})


@pytest.mark.parametrize("groups", [(NORMALS, COLORS), (COLORS, NORMALS), (NORMALS, LEVELS)])
def test_normals_are_told_from_colours(load, groups):
    points = load(table(*groups))
    assert np.allclose(points.normals, NORMALS)
    if COLORS in groups:
        assert np.array_equal(points.colors, COLORS)
    else:
        assert points.attributes["column_7"].tolist() == [90, 3, 255, 7]


def test_pts_with_two_scans(load):
    rows = table(LEVELS, COLORS).splitlines(keepends=True)
    points = load("".join(["3\n", *rows[:3], "1\n", rows[3]]), "a.pts")
    assert np.array_equal(points.positions, PLACES)
    assert np.array_equal(points.colors, COLORS)
    assert points.attributes["intensity"].tolist() == [90, 3, 255, 7]
    with pytest.raises(ss.InputError, match=r"cut short.* 5 points"):
        load("".join(["5\n", *rows]), "a.pts")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(LEVELS, COLORS), "columns 5 to 7 are taken for colours"),
        (table(COLORS, LEVELS), "columns 4 to 6 are taken for colours"),
        ("".join(f"{n} {row}\n" for n, row in enumerate(PLAIN.splitlines())), "points' numbers"),
        ("".join(f"{n**3 % 10} {row}\n" for n, row in enumerate(table().splitlines())), "numbers"),
        ("a,b,c\n" + table(between=","), "a, b, c are taken"),
        ("x,y,z,note\n" + table(between=",").replace("\n", ',"a, b"\n'), "words.*note"),
        (CSV + "nan,nan,nan,0,0,0\n,,,1,2,3\n1,#N/A,2,0,0,0\n", "left out 3 of 7"),
        ("nan nan nan\n" * 1000 + table(), "left out 1,000 of 1,004"),
    ],
    ids=range(8),
)
def test_guesses_and_losses_are_reported(load, text, message):
    with pytest.warns(UserWarning, match=message):
        assert np.array_equal(load(text).positions, PLACES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN * 5000 + "1 2 oops 4 5 6\n", "line 20,001 has 'oops'"),
        (PLAIN + "1 2", "line 5 has 2 of the 6 columns"),
        (PLAIN + "1 2 3 4 5 6 7\n", "line 5 has 7"),
        ("1.5,2.5\n" + table(between=","), "line 1 has 2"),
        ('x,y,z,label\n"1,234.5","2,345.5",3.5,1\n', "line 2 has '1,234.5'.*thousands"),
        ("ply\nformat ascii 1.0\nend_header\n1 2 3\n", "end in .ply"),
        ("1.234,5;2.345,5;3,5;1;2\n", "line 1 has '1.234,5'"),
        ("1,5;2,5;3,5\n1.234;2,5;3,5\n", "line 2 has '1.234'"),
        ("lat,lon,alt\n48.1,11.5,520\n", "project them"),
        (CSV.encode("utf-16"), "UTF-8"),
        ("x,y,z\n", "no points"),
        ("nan nan nan\n", "no position"),
        ("1 2 3 " * 100_000, "a line is over"),
    ],
    ids=range(13),
)
def test_what_cannot_be_read_names_its_line(load, text, message):
    with pytest.raises(ss.InputError, match=rf"a\.txt: .*{message}"):
        load(text)


def test_a_first_point_at_0_1_2_is_no_heading(load):
    assert load("0,1,2\n3,4,5.5\n").positions.tolist() == [[0, 1, 2], [3, 4, 5.5]]


@pytest.mark.parametrize("form", ["%.6f", "%r", "%.18e", "%+.25f", "%.0f.", "%.3E"])
def test_numbers_are_rounded_as_python_rounds_them(form):
    random = np.random.default_rng(0)
    values = random.normal(size=3000) * 10.0 ** random.integers(-30, 30, 3000)
    cells = [form % value for value in [*values.tolist(), 0.0, 5e-324, 2.0**53 + 2]]
    assert plain_rows("\n".join(cells), [True])[0].tolist() == list(map(float, cells))


@pytest.mark.parametrize("delimiter", [None, ",", ";", "\t"])
@pytest.mark.parametrize("decimal_comma", [False, True])
def test_the_quick_reader_takes_no_line_otherwise_than_the_careful_one(delimiter, decimal_comma):
    random, taken = np.random.default_rng(0), 0
    pieces = [*"1207" * 3, *'.,-+e" \tx', "nan", *(delimiter or " ") * 5]
    for picks in random.integers(len(pieces), size=(4000, 8)):
        line = "".join(pieces[pick] for pick in picks)
        rows = plain_rows(line, [True, False, True], delimiter, decimal_comma)
        if rows is not None and rows.size:
            first, _, last = (number_in(cell, decimal_comma) for cell in cells_of(line, delimiter))
            assert np.array_equal(rows[:, 0], [first, last], equal_nan=True), line
            taken += 1
    assert taken > 50


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
def test_quoted_cells_may_hold_line_breaks(tmp_path, delimiter):
    notes = ["a\nb", 'say "1"\r\n\n7,8,9\n# 7 8 9', "plain", "\n" + "long " * 40]
    places = np.random.default_rng(0).uniform(-5, 5, (6000, 3)).astype(np.float32)
    with (path := tmp_path / "a.csv").open("w", newline="") as file:
        file.write('# a 5" pipe, "unclosed\n')
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(["x", "y", "the\nnote", "z"])
        writer.writerows([x, y, notes[row % 4], z] for row, (x, y, z) in enumerate(places))
    with pytest.warns(match="holding words, not numbers: the note"):
        assert np.array_equal(ss.load_points(path).positions, places)


def test_a_faulty_first_row_with_a_note_is_not_taken_for_a_title(tmp_path):
    (path := tmp_path / "a.csv").write_text("x,y,z,note\nabout 0,0,0,a\n1,0,0,b\n0,1,0,c\n")
    with pytest.raises(ss.InputError, match="line 2 has 'about 0'"):
        ss.load_points(path)


def test_lines_keep_their_numbers_after_a_quoted_line_break(tmp_path):
    (path := tmp_path / "a.csv").write_text('x,y,z,note\n0,0,0,"a\nb"\n1,0,0,5"\n2,0,0,6"\n0,1\n')
    with pytest.raises(ss.InputError, match="line 6 "):
        ss.load_points(path)


@pytest.mark.parametrize("scale", [1, 255])
@pytest.mark.parametrize("shades", ["random", "grey", "red"])
@pytest.mark.parametrize("labels", [(2,), (4, 9), (3, 3, 3), (20, 200), (1, 1, 1)])
def test_colours_are_told_from_the_labels_after_them(tmp_path, scale, shades, labels):
    random = np.random.default_rng(0)
    colors = random.integers(0, 256, (300, 3))
    colors = {"random": colors, "grey": colors[:, [0] * 3], "red": colors // 8 + (200, 9, 0)}[
        shades
    ]
    table = [
        random.normal(size=(300, 3)),
        colors / scale,
        random.integers(labels, size=(300, len(labels))),
    ]
    np.savetxt(tmp_path / "a.txt", np.hstack(table), "%.7g")
    with warnings.catch_warnings(action="ignore"):
        assert np.array_equal(ss.load_points(tmp_path / "a.txt").colors, colors)


def test_stray_bytes_in_a_comment_do_no_harm(tmp_path):
    (path := tmp_path / "a.xyz").write_bytes(b"# caf\xe9 \0\xff\n1 2 3\n// \x81\n4 5 6\n")
    assert ss.load_points(path).positions.tolist() == [[1, 2, 3], [4, 5, 6]]
