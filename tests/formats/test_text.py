import numpy as np
import pytest

from pcstudio.formats import rows


def lines(points, row="{x} {y} {z}", decimal=".", style=".3f"):
    def spelled(value):
        return format(value, style).replace(".", decimal)

    return "".join(
        row.format(
            i=i, x=spelled(x), y=spelled(y), z=spelled(z), j=i * 37 % 101, code=["tree", "kerb top", "12", ""][i % 4]
        )
        + "\n"
        for i, (x, y, z) in enumerate(points, 1)
    )


LAYOUTS = {
    "spaces": ("", "  {x}   {y} {z} ", "."),
    "tabs": ("x\ty\tz\n", "{x}\t{y}\t{z}", "."),
    "aligned with tabs": ("x\t\ty\t\tz\n", "{x}\t\t{y}\t\t{z}", "."),
    "comma and space": ("X, Y, Z\n", "{x}, {y}, {z}", "."),
    "semicolons and decimal commas": ("X;Y;Z\n", "{x};{y};{z}", ","),
    "spaces and decimal commas": ("", "{x} {y} {z}", ","),
    "quoted decimal commas": ('"x","y","z"\n', '"{x}","{y}","{z}"', ","),
    "quoted": ("", '"{x}","{y}","{z}"', "."),
    "trailing separators": ("x,y,z,,\n", "{x},{y},{z},,", "."),
    "empty first column": (";x;y;z\n", ";{x};{y};{z}", ","),
    "brackets": ("", "({x}, {y}, {z})", "."),
    "mixed separators": ("", "{x},{y},{z} 255 0 0", "."),
    "title": ("Scan 3 of 12, taken 02.01.2024\n\nx y z\n", "{x} {y} {z}", "."),
    "title of three words": ("Scan of chair\n", "{x} {y} {z}", "."),
    "title with a position": ("Station,100.0,200.0,5.0\nx,y,z\n", "{x},{y},{z}", "."),
    "title with a number": ("Site v1.2;;\n;;\nx;y;z\n", "{x};{y};{z}", ","),
    "excel's separator line": ("sep=;\nx;y;z\n", "{x};{y};{z}", "."),
    "count": ("60\n", "{x} {y} {z}", "."),
    "count below the header": ("//X,Y,Z\n60\n", "{x},{y},{z}", "."),
    "comments": ("# 1 2 3\n% more\n// and more\n", "{x} {y} {z} # seen", "."),
    "header in a comment": ("# z x y\n", "{z} {x} {y}", "."),
    "units row": ("x,y,z\nm,m,m\n", "{x},{y},{z}", "."),
    "units row of dashes": ("x,y,z\n-,-,-\n", "{x},{y},{z}", "."),
    "units in the names": ("Z (m) X (m) Y (m)\n", "{z} {x} {y}", "."),
    "any order": ("Intensity,z,ID,Y,x\n", "{j},{z},{i},{y},{x}", "."),
    "surveyor's names": ("Point,Northing,Easting,Elevation,Description\n", "{i},{y},{x},{z},{code}", "."),
    "paraview's names": ('"Time","Points:0","Points:1","Points:2"\n', "0,{x},{y},{z}", "."),
    "unknown names": ("a,b,c\n", "{x},{y},{z}", "."),
    "names with spaces": ("Point ID X Y Z\n", "{i} {x} {y} {z}", "."),
    "id": ("", "{i} {x} {y} {z}", "."),
    "id in no order": ("", "{j},{x},{y},{z}", "."),
    "id of letters": ("", "P{i};{x};{y};{z}", ","),
    "id and description": ("", "{i} {x} {y} {z} {code}", "."),
    "id and colours": ("", "{i} {x} {y} {z} 10 20 {j}", "."),
    "time stamp": ("", "1700000{i:03}.25 {x} {y} {z}", "."),
    "pandas index": (",x,y,z\n", "{i},{x},{y},{z}", "."),
    "pandas without names": (",0,1,2\n", "{i},{x},{y},{z}", "."),
    "r row names": ('"x" "y" "z"\n', '"{i}" {x} {y} {z}', "."),
    "blank and separator-only rows": ("x,y,z\n,,\n", "{x},{y},{z}\n\n,,", "."),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_clean_points(load, points, layout):
    head, row, decimal = LAYOUTS[layout]
    for count in (60,) if "count" in layout else (60, 6):
        cloud = load("a.txt", head + lines(points[:count], row, decimal))
        np.testing.assert_allclose(cloud.points, points[:count])
        assert cloud.dropped == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(load, points, encoding, ending):
    text = "Größe\nz,x,y\n" + lines(points, "{z},{x},{y}")
    np.testing.assert_allclose(load("Stühl 1.CSV", text.replace("\n", ending).encode(encoding)).points, points)


@pytest.mark.parametrize(("group", "decimal"), [",.", ".,", " ,", "'."])
def test_grouped_thousands(load, points, group, decimal):
    text = lines(points + 5000, "{x};{y};{z}", style=",.3f").translate(str.maketrans(",.", group + decimal))
    np.testing.assert_allclose(load("a.csv", text).points, points + 5000)


def test_odd_lines_across_blocks_keep_their_numbers(load, refusal, monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_CHARACTERS", 60_000)
    points = np.random.default_rng(1).normal(size=(9000, 3)).round(3)
    text = "x y z\n" + lines(points[:5000]) + "\n# moved\nx y z\n" + lines(points[5000:])
    np.testing.assert_allclose(load("a.xyz", text + "End of file\n").points, points)
    assert "line 9005 " in refusal("a.xyz", text + "1.5 2")


def test_pts_with_several_scans(load, points):
    text = "".join(f"{len(part)}\n" + lines(part, "{x} {y} {z} -1200 {j} 20 30") for part in (points[:40], points[40:]))
    cloud = load("a.pts", text)
    np.testing.assert_allclose(cloud.points, points)
    assert cloud.colors[0].tolist() == [37, 20, 30]
    assert cloud.intensity[0] == -1200


def test_unnamed_extras_are_told_apart(load, points):
    cloud = load("a.xyz", lines(points, "{x} {y} {z} 0.6 0 -0.8 {j} 2 3"))
    np.testing.assert_allclose(cloud.normals[0], [0.6, 0, -0.8])
    assert cloud.colors[0].tolist() == [37, 2, 3]


def test_whole_coordinates_are_not_taken_for_ids(load):
    grid = np.mgrid[:3000, :2, :1].reshape(3, -1).T
    for points in (
        grid,
        grid[np.argsort(grid[:, 1], stable=True)],
        np.random.default_rng(0).integers(0, 10**6, (50, 3)),
    ):
        np.testing.assert_allclose(load("a.xyz", lines(points, "{x} {y} {z} 0.5")).points[:, 0], points[:, 0])


def test_named_stations_among_numbered_points(load, points):
    text = lines(points, "{i},{x},{y},{z}").replace("\n31,", "\nSTN1,")
    np.testing.assert_allclose(load("a.csv", text).points, points)


def test_missing_values_are_dropped_and_counted(load, points):
    cloud = load("a.csv", "x,y,z\n,1,2\nnan,nan,nan\n#N/A,1,2\n1,2,\n-1.#IND,0,0\n" + lines(points, "{x},{y},{z}"))
    np.testing.assert_allclose(cloud.points, points)
    assert cloud.dropped == 5
    assert cloud.finite.tolist() == [False] * 5 + [True] * 60


@pytest.mark.parametrize(
    ("head", "row", "decimal", "cause"),
    [
        ("", "{x},{y},{z}", ",", "both its decimals and its columns"),
        ("x,y,z\n", "{x},{y},{z}", ",", "both its decimals and its columns"),
        ("", "7 {x} {y} {z}", ".", "could be a label or x"),
        ("", "{i} 3 17 {x} {y} {z}", ".", "second column holds whole numbers"),
        ("", "200 10 10 {x} {y} {z}", ".", "could be a label or x"),
        ("", "0.6 0.8 0 {x} {y} {z}", ".", "names the columns"),
        ("x,y,intensity\n", "{x},{y},{z}", ".", "names the columns"),
        ("range,azimuth,elevation\n", "{x},{y},{z}", ".", "names the columns"),
        ("epoch,loss,accuracy,rate\n", "{i},{x},{y},{z}", ".", "names the columns"),
        ("x,y,z,x\n", "{x},{y},{z},{x}", ".", "twice"),
        ("", "{x} {y}", ".", "no line has three numbers"),
        ("", "{x}m {y}m {z}m 1 2 3", ".", "where a number should be"),
        ("1000000000000\n", "{x} {y} {z}", ".", "cut short"),
        ("x,y,z\nabout 1,2,3\n", "{x},{y},{z}", ".", "line 2"),
        ("1 2 3\nsecond part\n", "{x} {y} {z}", ".", "line 2"),
        ("", "nan nan nan", ".", "NaN"),
        ("\0\1\2\3\4\0\0\0\0\0\0\0", "{x} {y} {z}", ".", "binary"),
    ],
)
def test_ambiguous_or_damaged_text_names_its_cause(refusal, points, head, row, decimal, cause):
    assert cause in refusal("a.csv", head + lines(points, row, decimal))


def test_tenths_after_commas_are_not_taken_for_columns(refusal, points):
    assert "decimals" in refusal("a.csv", lines(points + 20, "{x},{y},{z}", ",", ".1f"))


def test_a_header_gives_the_units(load):
    assert load("a.csv", "Lat,Lon,Alt (ft)\n47.1,8.2,10\n").points.tolist() == [[8.2, 47.1, 10]]
    assert load("a.csv", "Lat,Lon,Alt (ft)\n47.1,8.2,10\n").in_lengths().points.tolist() == [[0, 0, 3.048]]
    assert load("a.csv", "x_mm,y_mm,z_m\n1,2,3\n").in_lengths().points.tolist() == [[0.001, 0.002, 3]]


def test_an_uneven_clock_in_the_first_column_is_not_taken_for_x(refusal, points):
    clock = np.random.default_rng(0).random(60).cumsum()
    assert "could be a time or x" in refusal(
        "a.xyz", "".join(f"{t} {x} {y} {z}\n" for t, (x, y, z) in zip(clock, points, strict=True))
    )


def test_a_grid_with_normals_is_in_no_doubt(load):
    cloud = load("a.xyz", "".join(f"{at // 8} {at % 8} {at / 7} 0.48 0.6 0.64 {at % 3}\n" for at in range(64)))
    assert (cloud.points[9, :2].tolist(), cloud.normals is None, cloud.fields["column_7"][2]) == ([1, 1], False, 2)


def test_text_fields_with_gaps_quotes_and_line_breaks(load):
    rows = '1,2,3,"old\noak"\n4,5,6,\n7,8,9,12" elm\n' + "1,1,1,ash\n" * 20
    cloud = load("a.csv", "x,y\uff08ft\uff09,z,kind\n" + rows)
    assert cloud.fields["kind"][:4].tolist() == ["old oak", "", '12" elm', "ash"]
