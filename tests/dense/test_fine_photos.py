"""Thin things, large pictures and deep bands, from a user's folder to the predicted files."""

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter
from typer.testing import CliRunner

import holistic
from holistic.cli.main import app
from holistic.config.project import Project
from holistic.datasets import photos
from holistic.datasets.pictures import Picture
from holistic.dense.scale import (
    Scale,
    choose_scale,
    needs_detail,
    outline_sums,
    thinness_of,
    zoomed,
)
from holistic.errors import InputError
from holistic.features.patches import Description
from holistic.pipeline import joint
from holistic.pipeline.tiles import Cutter
from holistic.report import rasters
from holistic.windows import Window
from projects import SMALL, Workspace, figure, save

QUICK = SMALL | {"features": "classic", "detail": {"steps": 100}}
POSITION = [
    (33550, "d", 3, (0.5, 0.5, 0.0), True),
    (33922, "d", 6, (0, 0, 0, 431000.0, 5412000.0, 0), True),
    (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32632), True),
]


def wires(seed, shape=(200, 700), width=2):
    """Dark lines on blotched ground."""
    rng, mask = np.random.default_rng(seed), np.zeros(shape, np.uint8)
    for _ in range(mask.size // 25_000):
        start = rng.random(2) * shape[::-1]
        ends = start, start + rng.normal(0, 150, 2)
        cv2.line(mask, *(tuple(map(int, end)) for end in ends), 1, width)
    ground = 150 + 500 * gaussian_filter(rng.normal(size=shape), 9)
    grey = ground - 60 * mask.astype(float) + rng.normal(0, 8, shape)
    return grey.clip(0, 255).astype(np.uint8)[..., None].repeat(3, axis=2), mask


def overlap(labels, mask):
    return (labels & mask).sum() / (labels | mask).sum()


@pytest.fixture(scope="module")
def wired(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("wires"))
    for number in range(14):
        part = workspace.folder / "photos" / ("test" if number < 3 else "train")
        for kind, pixels in zip(("images", "masks"), wires(number), strict=True):
            save(part / kind / f"{number}.png", pixels)
    (workspace.folder / "photos/classes.csv").write_text("index,name\n0,ground\n1,wire\n")
    workspace.configure(**QUICK)
    workspace.printed = workspace.holistic("init", "photos", "--name", "own")
    workspace.run()
    workspace.model = workspace.folder / "results/own/classic/model"
    return workspace


def predict(model, *arguments, fails=False):
    result = CliRunner().invoke(app, list(map(str, ["predict", model, *arguments])))
    assert bool(result.exit_code) == fails, result.output
    return result.output


def test_classic_keeps_thin_things_and_the_crf_does_not_erase_them(wired):
    assert "in tiles. The thinnest class, wire, is about 2 pixels" in wired.printed
    table = wired.table("segmentation")
    wire = table.query("metric == 'mean_iou' and label == 'wire'").set_index("method").value
    assert wire["full"] >= wire["pixel"] - 0.2 > 80
    assert figure(table, "full", "boundary_iou") > 70


def test_the_library_trains_and_scores_as_the_workflow_does(wired, tmp_path, monkeypatch):
    monkeypatch.setenv("HOLISTIC_THREADS", "1")
    holistic.train(wired.folder / "photos", **QUICK).save(tmp_path / "model")
    assert (tmp_path / "model/model.json").read_text() == (wired.model / "model.json").read_text()
    wired.holistic("evaluate", wired.model, "own", "--out", tmp_path)
    scores = pd.read_parquet(tmp_path / "segmentation.parquet"), wired.table("segmentation")
    assert len({figure(table, "full", "mean_iou") for table in scores}) == 1


def test_probabilities_are_calibrated_and_written_as_confidence(wired, tmp_path):
    image, mask = wires(99)
    save(tmp_path / "new.png", image)
    found = holistic.load(wired.model).predict(image)
    assert found.probabilities.shape == (*mask.shape, 2)
    assert (found.probabilities.argmax(axis=2) == found.labels).all()
    doubted = found.confidence < 0.95
    right = (found.labels == mask)[doubted].mean()
    assert right == pytest.approx(found.confidence[doubted].mean(), abs=0.1)
    predict(wired.model, tmp_path / "new.png", "--out", tmp_path / "out")
    written = np.asarray(Image.open(tmp_path / "out/new.confidence.png"))
    assert written / 255 == pytest.approx(found.confidence, abs=1e-6)


@pytest.mark.parametrize("is_huge", [False, True])
def test_a_geotiff_far_larger_than_the_photos_keeps_its_scale_and_position(
    wired, tmp_path, monkeypatch, is_huge
):
    image, mask = wires(7, (1100, 1700))
    monkeypatch.setattr(photos, "_WINDOWED_PIXELS", 0)
    for module in (rasters, joint):
        monkeypatch.setattr(module, "MAX_PIXELS", mask.size - is_huge)
    options = {"tile": (128, 256), "compression": "zlib", "extratags": POSITION}
    tifffile.imwrite(tmp_path / "map.tif", image, **options)
    predict(wired.model, tmp_path / "map.tif", "--out", tmp_path / "out")
    assert (tmp_path / "out/map.labels.png").exists() != is_huge
    with tifffile.TiffFile(tmp_path / "map.tif") as given:
        for kind in ("confidence", "labels"):
            with tifffile.TiffFile(tmp_path / f"out/map.{kind}.tif") as written:
                assert written.pages.first.is_tiled
                assert written.geotiff_metadata == given.geotiff_metadata
                assert written.geotiff_metadata["ProjectedCSTypeGeoKey"] == 32632
                labels = written.asarray()
    assert overlap(labels, mask) > 0.8
    assert (labels == holistic.load(wired.model).predict(image).labels).all()


@pytest.mark.parametrize(
    ("kind", "bands", "options"),
    [
        (np.uint8, 3, {"compression": "jpeg", "photometric": "rgb"}),
        (np.uint16, 1, {"compression": "lzw", "predictor": True, "byteorder": ">"}),
        (np.float32, 6, {"planarconfig": "separate", "photometric": "minisblack"}),
        (np.uint16, 5, {"planarconfig": "contig", "photometric": "minisblack"}),
    ],
)
def test_windows_of_a_tiled_tiff_are_those_of_the_whole(
    tmp_path, monkeypatch, kind, bands, options
):
    samples = (np.random.default_rng(0).random((150, 210, bands)) * 250).astype(kind)
    is_planar = options.get("planarconfig") == "separate"
    stored = np.moveaxis(samples, 2, 0) if is_planar else samples.squeeze()
    tifffile.imwrite(path := tmp_path / "a.tif", stored, tile=(32, 64), **options)
    expected = tifffile.imread(path)
    expected = np.moveaxis(expected, 0, 2) if is_planar else np.atleast_3d(expected)
    monkeypatch.setattr(photos, "_WINDOWED_PIXELS", 0)
    with photos.open_picture(path) as picture:
        for window in (Window(0, 0, 150, 210), Window(31, 63, 33, 209), Window(140, 200, 150, 210)):
            image, measured = picture.read(window, (150, 210), bands=True)
            assert ((image if measured is None else measured) == expected[window.slices]).all()


def test_a_tiled_tiff_past_the_limit_is_refused_from_its_header(tmp_path):
    side = 2**15 + 512
    blank = (None if k else np.zeros((512, 512), np.uint8) for k in range((side // 512) ** 2))
    tifffile.imwrite(tmp_path / "a.tif", blank, shape=(side, side), dtype="u1", tile=(512, 512))
    with pytest.raises(InputError, match=r"a\.tif: has more than .* 1,073,741,824"):
        photos.read_photo(tmp_path / "a.tif", 320)


def test_a_class_that_only_the_low_bits_of_a_fifth_band_show_is_learned(tmp_path):
    def scan(seed):
        rng = np.random.default_rng(seed)
        mask = (gaussian_filter(rng.normal(size=(96, 96)), 10) > 0).astype(np.uint8)
        samples = rng.integers(0, 60_000, (96, 96, 5)).astype(np.uint16)
        samples[..., 4] = 30_000 + 40 * mask.astype(float) + rng.normal(0, 10, mask.shape)
        return samples, mask

    (tmp_path / "images").mkdir()
    for number in range(10):
        samples, mask = scan(number)
        options = {"photometric": "minisblack", "planarconfig": "contig"}
        tifffile.imwrite(tmp_path / f"images/{number}.tif", samples, **options)
        save(tmp_path / f"masks/{number}.png", mask)
    model = holistic.train(tmp_path, **QUICK)
    samples, mask = scan(99)
    assert overlap(model.predict(samples).labels, mask) > 0.9
    with pytest.raises(InputError, match=r"only colours of 8 bits, but .* 5 bands of uint16"):
        model.predict(wires(0)[0])


def thinness(mask):
    return thinness_of([(outline_sums(mask), mask.shape, False)])


def test_the_scale_follows_the_labels_and_the_photos_size():
    fine, coarse = (thinness(wires(0, (1500, 2000), width)[1]) for width in (2, 24))
    assert choose_scale(fine, 448).factor >= 2 / 3
    assert choose_scale(coarse, 448).factor <= 1 / 4
    portrait = cv2.circle(np.zeros((3000, 4000), np.uint8), (2000, 1500), 900, 1, -1)
    assert choose_scale(thinness(portrait), 448) == Scale(side=448)
    assert not needs_detail(thinness(portrait), 320)
    cv2.circle(portrait, (600, 600), 500, 2, -1)
    cv2.line(portrait, (0, 2800), (3999, 2700), 3, 16)
    assert choose_scale(thinness(portrait), 448) == Scale(side=1344)
    assert needs_detail(thinness(portrait), 320)


def test_photos_of_many_resolutions_get_a_side_and_small_ones_a_zoom():
    masks = [wires(0, (600, 800), 6)[1].repeat(k, 0).repeat(k, 1) for k in (1, 2, 3)]
    mixed = thinness_of([(outline_sums(mask), mask.shape, False) for mask in masks])
    assert choose_scale(mixed, 448) == Scale(side=896)
    small = thinness(wires(0, (256, 256))[1])
    assert zoomed(choose_scale(small, 448), small, 448) == Scale(factor=1, zoom=2)


def test_the_backbone_sees_things_at_one_size_in_small_and_large_photos():
    enlargements = []

    def describe(image, side):
        enlargements.append(side / max(image.shape))
        return Description()

    cutter = Cutter(Scale(factor=1, zoom=2), 448, describe)
    assert not cutter.is_needed((256, 256), None)
    for side in (100, 400, 1000):
        assert cutter.is_needed((side, side), None)
        for read in cutter.readers(Picture.of(np.zeros((side, side, 3), np.uint8))):
            assert max(read().window.shape) <= 280
    assert enlargements == [2] * (1 + 4 + 25)


def test_a_given_scale_wins_and_no_steps_leave_the_head_out():
    assert Project({"detail": {"scale": 0.5}}, writes=False).scale("demo", "classic").factor == 0.5
    assert Project({"detail": {"steps": 0}}, writes=False).scale("demo", "deep") is None
    with pytest.raises(InputError, match="not both"):
        Project({"detail": {"scale": 0.5, "side": 900}})
