"""From a table or a folder to items with names."""

import os
import sys

import pytest
from design_loop.pipeline.batch import folder_names, items
from design_loop.schemas.batch import BatchItem, BatchSettings
from design_loop.schemas.errors import InputError

CLEAN = "photo,template,height\nimg/Kühl box.jpg,oven,0.85\nb.jpg,box,\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "img").mkdir()
    for name in ("img/Kühl box.jpg", "b.jpg", "a, b.jpg", "b.blend"):
        (tmp_path / name).write_text(name)

    def read(text, encoding="utf-8", **settings):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        found = items.found_in(tmp_path / "list.csv", read.notes.append)
        return items.completed(found, BatchSettings(**settings), read.notes.append)

    read.notes = []
    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        ("sep=;\nPHOTO;Template;Height;\n;;;\nimg\\Kühl box.jpg;Oven;0,85;\n\nb.jpg;box;N/A;\n;;;\n", "utf-8"),
        ('Spring range, by template\n\nSKU,Photo file,template,Height (cm)\n1,"""img/Kühl box.jpg""",oven,85\n2, b.jpg ,box\n', "utf-8"),
        ('height_mm,photo,template\n850,./img/Kühl box.jpg,oven\nheight_mm,photo,template\n-,b.jpg,box', "utf-8"),
        ("Image,Template,Height\n,,[mm]\nimg/Kühl box.jpg,oven,850\nb.jpg,box", "utf-8"),
        ("Photos,Template name,Overall Height (cm),Part #\nimg/Kühl box.jpg,oven,85,7\nb.jpg,box", "utf-8"),
        ('photo_filename,template,height,notes\nimg/Kühl box.jpg,oven,0.85,"two,\nlines"\nb.jpg,box,,24" wide', "utf-8"),
        ("Image,Image name,Scene name,template,height\nimg/Kühl box.jpg,x,y,oven,0.85\nb.jpg,x,y,box", "utf-8"),
        ('photo,template,height,notes\nimg/Kühl box.jpg,oven,0.85,"two\nlines"\nb.jpg,box,,"Big" one', "utf-8"),
        ("image,template,height,scene,target\nimg/Kühl box.jpg,oven,0.85\nb.jpg,box", "utf-8"),
        (CLEAN.replace("0.85", '"85,0 cm"') + "b.jpg,box,\n", "utf-8"),
    ],
)  # fmt: skip
def test_a_table_reads_the_same_however_it_was_saved(read, tmp_path, text, encoding):
    clean, found = read(CLEAN), read(text, encoding)
    assert (clean[0].photo, clean[0].height) == (str(tmp_path / "img/Kühl box.jpg"), 0.85)
    assert [(i.problem, i.photo, i.height, i.digest) for i in found] == [
        ("", i.photo, i.height, i.digest) for i in clean
    ]


def test_other_columns_are_named_and_ignored(read):
    [only] = read("photo,weight,SKU\nb.jpg,3,x\n")
    assert (only.problem, only.height, read.notes) == ("", None, ["Ignoring the columns weight, SKU."])


@pytest.mark.parametrize("title", ["", "Photos\n"])
def test_defaults_fill_only_what_a_row_leaves_open(read, tmp_path, title):
    [only] = read(f"{title}Photo\na, b.jpg\n", template="box", height=2)
    assert (only.photo, only.template, only.height) == (str(tmp_path / "a, b.jpg"), "box", 2)
    rows = read("photo,parts,height,target\nb.jpg,b.jpg,1\n,,,b.jpg\n", template="box", height=2)
    assert [(i.command, i.template, i.height) for i in rows] == [("asset", None, 1), ("match", None, None)]
    [measured] = read("photo,parts\nb.jpg,b.jpg\n", template="box", height=2)
    assert (measured.template, measured.height) == (None, None)


@pytest.mark.parametrize("cell", ["10 in.", '10"', "10\u2033", "10\u201d", "10 inches"])
def test_inches_as_catalogues_write_them(read, cell):
    assert read(f"template,height\nbox,{cell}\n")[0].height == 0.254


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('template,notes\nbox,"big one\noven,x\n', "close its quote"),
        ('template,notes\nbox,"big one\noven,"small one\n', "close its quote"),
        ("template,height,notes\nbox,1,85,\n", "Put quotes around"),
        ("template,height,\nbox,1,85\n", "Put quotes around"),
        ("template,height,notes\nbox,1,85\n", "at 1,85"),
        ("template,height,price\nbox,1,85\nbox,0.9,120\n", "at 1,85"),
        ("template,height (mm),SKU\nbox,1,850\n", "at 1,850"),
        ("template,height,name\nbox,1,85 m\n", "at 1,85 m"),
        ("template,height (cm),notes\nbox,85,5\n", "at 85,5"),
        ("template,height (in),finish\nbox,33,5\nbox,30,oak\n", "at 33,5"),
        ("template,width,height,notes\nbox,0,6,1.85\n", "at 6,1.85"),
    ],
)
def test_a_slip_that_would_lose_rows_or_decimals_is_named(read, text, words):
    assert words in read(text)[0].problem


@pytest.mark.parametrize(
    ("text", "height"),
    [
        ("template;height;stock\nbox;1;85\n", 1),
        ('template,height,stock\n"box","1","85"\n', 1),
        ("template,height,stock\nbox,1.0,85\n", 1),
        ("template,height,width\nbox,2,0.6\n", 2),
        ("template,height,weight\nbox,2,85 kg\n", 2),
        ("template,height (cm),width (cm)\nbox,85,60\n", 0.85),
    ],
)
def test_a_whole_height_before_another_number_is_read_where_there_is_no_doubt(read, text, height):
    assert [(item.problem, item.height) for item in read(text)] == [("", height)]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("b.jpg,box,85", "would be meters"),
        ("b.jpg,box,1.800 mm", "thousands separator"),
        ("b.jpg,box,tall", "is not a length"),
        ("b.jpg,box,#N/A", "is not a length"),
        ("b.jpg,box,0", "must be over 0"),
        ("b.jpg,box,,,,0,85", "more cells than the header"),
        ("c.jpg,box", "c.jpg does not exist"),
        ("img/Kühl box.jpg,box", "save the table as CSV UTF-8"),
        (",,1", "names no photo"),
        (",,,b.blend", "needs a target"),
        ("b.jpg,,,b.blend,b.jpg", "goes with no photo"),
        ('b.jpg,"box\nb.jpg,oven', "close its quote"),
    ],
)
def test_a_faulty_row_is_named_and_spares_the_others(read, row, words):
    good, bad = read(f"photo,template,height,scene,target\nb.jpg,box\n\n{row}\n", "cp1252")
    assert (good.problem, bad.row) == ("", 4) and words in bad.problem


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header row"),
        ("b.jpg,box\n", "no header row"),
        ("photo\n,\n", "no rows"),
        ("photo,heigth\nb.jpg,1\n", 'rename it, to "height"'),
        ("photo,Photo\nb.jpg,b.jpg\n", "two columns"),
        ("PK\x03\x04", "is a workbook"),
        pytest.param("photo\n" + "b.jpg\n" * 10_001, "the limit is 10000", id="too many"),
    ],
)
def test_a_faulty_table_is_refused(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


def test_a_folder_gives_its_photos_with_the_parts_beside_them(tmp_path):
    for name in ("b.JPG", "b.json", "a.webp", "._a.webp", "notes.txt"):
        (tmp_path / name).touch()
    found = [(item.photo, item.parts) for item in items.found_in(tmp_path, print)]
    assert found == [(str(tmp_path / "a.webp"), None), (str(tmp_path / "b.JPG"), str(tmp_path / "b.json"))]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_file_name_in_another_encoding_spares_the_others(tmp_path):
    for name in (b"K\xfchl.jpg", b"b.jpg"):
        (tmp_path / os.fsdecode(name)).touch()
    bad, good = items.completed(items.found_in(tmp_path, print), BatchSettings(), print)
    assert "K?hl.jpg" in bad.problem and not good.problem


def test_names_are_safe_distinct_and_spare_the_user_s_folders(tmp_path):
    (tmp_path / "Mine").mkdir()
    titles = ["../up", "CON", "Oven", "oven", "=-1+1", "mine", "é" * 90, "e\u0301" * 90, "???"]
    listed = [BatchItem(title=title) for title in titles] + [BatchItem(photo=f"/{x}/photo.jpg") for x in "ab"]
    folder_names.assign(listed, [], tmp_path, bool)
    expected = ["up", "CON_", "Oven", "oven-2", "1_1", "mine-2", "é" * 40, "é" * 40 + "-2", "untitled"]
    assert [item.name for item in listed] == [*expected, "a_photo", "b_photo"]


def test_an_item_keeps_its_folder_when_rows_move_change_or_go(tmp_path):
    places = []

    def named(*rows):
        listed = [BatchItem(photo=photo, digest=digest) for photo, digest in rows]
        folder_names.assign(listed, places, tmp_path, lambda place: place.name == "b")
        return [item.name for item in listed]

    assert named(("/x/a.jpg", "1"), ("/x/a.jpg", "2"), ("/x/b.jpg", "3")) == ["a", "a-2", "b"]
    assert named(("/x/a.jpg", "9"), ("/x/a.jpg", "1"), ("/x/b.png", "4")) == ["a-2", "a", "b-2"]
    assert named(("/moved/b.jpg", "3"), ("/moved/a.jpg", "9")) == ["b", "a-2"]
    # Renamed: b has paid for replies, and a has not.
    assert named(("/moved/c.jpg", "3"), ("/moved/d.jpg", "9"), ("/x/A.jpg", "1")) == ["b", "d", "a"]
    assert named(("/moved/c.jpg", "3"), ("/moved/b.jpg", "3")) == ["c", "b"]
