import numpy as np
import pytest
from PIL import Image

from holistic.datasets.photos import read_photo
from holistic.errors import InputError
from projects import named, read, save

PHOTO = (
    np.random.default_rng(0).integers(256, size=(5, 6, 3), dtype=np.uint8).repeat(8, 0).repeat(8, 1)
)
MASK = (np.arange(48) >= 30).astype(np.uint8) * np.ones((40, 1), np.uint8)
COLOURS = np.array([[0, 0, 200], [0, 200, 0]], np.uint8)
EXPECTED = np.array(["sky", "tree"])[MASK]


def palette_image(values, colours):
    picture = Image.fromarray(values)
    picture.putpalette(colours.tobytes())
    return picture


def one(tmp_path, mask, classes=None, mask_name="007.png", **options):
    root = tmp_path / "own"
    save(root / "images/007.JPG", PHOTO)
    save(root / "masks" / mask_name, mask)
    for stray in ("Thumbs.db", ".DS_Store", "._007.JPG"):
        (root / "images" / stray).write_text("stray")
    if classes:
        (root / "classes.csv").write_text(classes, encoding="utf-8", newline="")
        options["classes"] = "classes.csv"
    return read(root, format="folders", masks="masks", **options)


@pytest.mark.parametrize(
    ("mask", "classes"),
    [
        (MASK, "name,index\ntree,1\nsky,0"),
        (MASK * 255, "name,index\nsky,0\ntree,1"),
        (MASK * 255, "name,index\nsky,0\ntree,255"),
        (MASK > 0, "name,index\nsky,0\ntree,1"),
        (np.dstack([MASK] * 3), "name,index\nsky,0\ntree,1"),
        (MASK.astype(np.uint16) * 700 + 3, "name,index\nsky,3\ntree,703"),
        (COLOURS[MASK], "name,colour\ntree,#00C800\nsky,0 0 200"),
        (COLOURS[MASK], "name,r,g,b\ntree,0,200,0\nsky,0,0,200"),
        (palette_image(MASK, COLOURS), "name,index\nsky,0\ntree,1"),
        (palette_image(1 - MASK, COLOURS[::-1]), "name,index,color\nsky,0,#0000c8\ntree,1,#00c800"),
        (
            MASK,
            "\ufeffMine;;\r\n;;\r\n Name ;INDEX;note\r\n\r\nsky;0;a, b\r\ntree ;1,0;\r\n;;\r\n",
        ),
        (MASK, "index\tname\n0\tsky\n1\ttree\n"),
    ],
)
def test_masks_and_class_lists_as_people_save_them(tmp_path, mask, classes):
    catalogue, samples, problems = one(tmp_path, mask, classes)
    assert problems == []
    assert (named(catalogue, samples["007"]) == EXPECTED).all()
    assert max(category.index for category in catalogue.classes) < 255


@pytest.mark.parametrize("name", ["007_mask.png", "007_GT.bmp"])
@pytest.mark.parametrize("mask", [MASK * 255, MASK * 9, COLOURS[MASK] * MASK[..., None]])
def test_without_a_class_list(tmp_path, mask, name):
    catalogue, samples, _ = one(tmp_path, mask, mask_name=name)
    assert [category.is_background for category in catalogue.classes] == [True, False]
    assert (samples["007"].mask == MASK).all()


def test_unpainted_merge_and_ignore(tmp_path):
    classes = "name,index,object\na,1,yes\nb,2,no\nc,3,no\nd,4,no"
    mask = MASK * 0 + np.arange(48, dtype=np.uint8) // 10
    catalogue, samples, _ = one(tmp_path, mask, classes, merge={"ab": ["A", "b"]}, ignore=["c"])
    assert named(catalogue, samples["007"])[0, ::10].tolist() == ["void", "ab", "ab", "void", "d"]
    assert samples["007"].boxes.corners.tolist() == [[10, 0, 30, 40]]
    catalogue, samples, _ = one(tmp_path, mask, classes, unpainted="background")
    assert named(catalogue, samples["007"])[0, 0] == "background"


def test_photos_with_one_stem_are_a_problem(tmp_path):
    save(tmp_path / "own/images/007.png", PHOTO)
    assert "same stem" in one(tmp_path, MASK)[2][0]


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ("name,index\nsky,0\ntree,0", "line 3: tree has the same index as sky"),
        ("name,index\nsky,first", "line 2: index is 'first'"),
        ("name;index\nsky;1.000", "line 2: '1.000' could be thousands or decimals"),
        ("sky\ntree", "has no header row"),
        ("name,index\nsky,0,1", "line 2: its cells do not line up"),
        ("name,index\n" + "".join(f"c{k},{k}\n" for k in range(300)), "the limit is 255"),
    ],
)
def test_bad_class_lists_are_refused(tmp_path, classes, message):
    with pytest.raises(InputError, match=message):
        one(tmp_path, MASK, classes)


def test_side_files_find_ids_that_a_spreadsheet_changed(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/splits.csv").write_text("ID;Split;Group\n7;Training;Monday\n")
    (tmp_path / "own/boxes.csv").write_text(
        "filename,class,x,y,width,height\nC:\\a\\007.jpg,Tree,30,0,99,40\n"
    )
    catalogue, samples, _ = one(
        tmp_path, MASK, "name,index\nsky,0\ntree,1", splits="splits.csv", boxes="boxes.csv"
    )
    assert (catalogue.entries[0].split, catalogue.entries[0].group) == ("train", "monday")
    assert samples["007"].boxes.corners.tolist() == [[30, 0, 48, 40]]


@pytest.mark.parametrize(
    ("mode", "suffix"), [("RGBA", "png"), ("CMYK", "tif"), ("L", "png"), ("I;16", "png")]
)
def test_photo_modes(tmp_path, mode, suffix):
    grey = PHOTO[..., 0]
    picture = (
        Image.fromarray(grey * np.uint16(257))
        if mode == "I;16"
        else Image.fromarray(grey).convert(mode)
    )
    save(tmp_path / f"a.{suffix}", picture)
    assert (read_photo(tmp_path / f"a.{suffix}", 320).image == grey[..., None]).all()


@pytest.mark.parametrize("turned", [False, True])
def test_exif_rotation_with_a_mask_in_either_frame(tmp_path, turned):
    exif = Image.Exif()
    exif[274] = 6
    save(tmp_path / "own/images/a.png", np.rot90(PHOTO), exif=exif)
    save(tmp_path / "own/masks/a.png", np.rot90(MASK) if turned else MASK)
    sample = read(tmp_path / "own", format="folders", masks="masks")[1]["a"]
    assert (sample.image == PHOTO).all()
    assert (sample.mask == MASK).all()


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    Image.new("1", (12000, 12000)).save(tmp_path / "huge.png")
    (tmp_path / "huge.png").write_bytes((tmp_path / "huge.png").read_bytes()[:100])
    with pytest.raises(InputError, match="more than 128,000,000 pixels"):
        read_photo(tmp_path / "huge.png", 320)
