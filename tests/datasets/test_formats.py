import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from holistic.datasets.layouts import recognise
from projects import named, read, rle, save, write_json

PHOTO = np.full((40, 60, 3), 90, np.uint8)
SQUARE = [10, 5, 30, 5, 30, 25, 10, 25]
EXPECTED = np.full((40, 60), "background", object)
EXPECTED[5:25, 10:30] = "cat"


def recognised(root, **options):
    entry = recognise(root)
    return read(root, **{key: value for key, value in entry.items() if key != "path"}, **options)


def coco_file(root, annotations, height=40, width=60):
    images = [
        {"id": 0, "file_name": "D:\\export\\a.jpg", "height": height, "width": width},
        {"id": 1, "file_name": "later.jpg", "height": 40, "width": 60},
    ]
    categories = [{"id": 0, "name": "animals"}, {"id": 7, "name": "cat"}]
    annotations = [{"id": 0, "image_id": 0, "category_id": 7, **each} for each in annotations]
    write_json(
        root / "instances.json",
        {"images": images, "categories": categories, "annotations": annotations},
    )
    save(root / "a.jpg", PHOTO)
    save(root / "later.jpg", PHOTO)


@pytest.mark.parametrize(
    "annotations",
    [
        [{"segmentation": [SQUARE]}, {"segmentation": [[1, 1, 9, 9]], "bbox": [1, 1, 8, 8]}],
        [{"segmentation": rle(EXPECTED == "cat"), "iscrowd": 1}],
        [{"segmentation": {"size": [40, 60], "counts": [405, *[20, 20] * 19, 20, 1215]}}],
    ],
)
def test_coco_as_tools_export_it(tmp_path, annotations):
    for part in ("train", "valid"):
        coco_file(tmp_path / "own" / part, annotations)
    catalogue, samples, problems = recognised(tmp_path / "own")
    assert problems == []
    assert [(e.id, e.split) for e in catalogue.entries] == [
        ("train/a", "train"),
        ("valid/a", "test"),
    ]
    assert [(c.index, c.name) for c in catalogue.classes] == [(0, "background"), (7, "cat")]
    assert (named(catalogue, samples["valid/a"]) == EXPECTED).all()
    assert samples["valid/a"].boxes.corners.tolist() == [[10, 5, 30, 25]]
    assert not samples["valid/a"].boxes.difficult.any()


def test_coco_drawn_on_the_stored_pixels_of_a_rotated_photo(tmp_path):
    coco_file(tmp_path / "own", [{"segmentation": [SQUARE]}])
    exif = Image.Exif()
    exif[274] = 6
    save(tmp_path / "own/a.jpg", PHOTO, exif=exif)
    catalogue, samples, _ = recognised(tmp_path / "own")
    assert (named(catalogue, samples["a"]) == np.rot90(EXPECTED, -1)).all()


def test_coco_that_cannot_be_used(tmp_path):
    coco_file(tmp_path / "own", [{"segmentation": [SQUARE]}], 80, 120)
    assert "drawn at 120x80, but its photo is 60x40" in recognised(tmp_path / "own")[2][0]


def test_yolo_tells_empty_from_unlabelled(tmp_path):
    root = tmp_path / "own"
    for name in ("a", "empty", "later"):
        save(root / f"images/train/{name}.jpg", PHOTO)
    (root / "labels/train").mkdir(parents=True)
    (root / "labels/train/a.txt").write_text(
        "1 " + " ".join(map(str, np.divide(SQUARE, [60, 40] * 4)))
    )
    (root / "labels/train/empty.txt").write_text("")
    (root / "data.yaml").write_text("names: [dog, cat]")
    catalogue, samples, _ = recognised(root)
    assert list(samples) == ["images/train/a", "images/train/empty"]
    assert (named(catalogue, samples["images/train/a"]) == EXPECTED).all()
    assert (named(catalogue, samples["images/train/empty"]) == "background").all()


def test_msrc_with_both_ground_truths(tmp_path):
    root, truth = tmp_path / "own", np.zeros_like(PHOTO)
    truth[:20], truth[20:30] = (0, 0, 128), (128, 0, 128)
    for folder in ("TextonBoostSplits", "newsegmentations_mats"):
        (root / folder).mkdir(parents=True)
    for part, stem in (("Train", "5_1_s"), ("Validation", "5_2_s"), ("Test", "2_1_s")):
        save(root / f"v2/Images/{stem}.bmp", PHOTO)
        save(root / f"v2/GroundTruth/{stem}_GT.bmp", truth)
        segments = np.repeat([1, 2, 3], 20) * np.ones((40, 1))
        savemat(
            root / f"newsegmentations_mats/{stem}_GT.mat", {"newseg": segments, "newlabels": [4, 5]}
        )
        (root / f"TextonBoostSplits/{part}.txt").write_bytes(f"{stem}.bmp\r\n".encode())
    catalogue, samples, _ = recognised(root)
    assert named(catalogue, samples["5_1_s"])[[0, 25, 35], 0].tolist() == ["cow", "void", "void"]
    assert (samples["2_1_s"].scene, samples["2_1_s"].boxes.corners.tolist()) == (
        "tree",
        [[0, 0, 20, 40]],
    )
    catalogue, samples, _ = recognised(root, ground_truth="clean")
    assert named(catalogue, samples["5_1_s"])[39, ::20].tolist() == ["cow", "void", "void"]


def test_voc_2010_scores_val_and_keeps_box_only_images_for_detectors(tmp_path):
    root = tmp_path / "own/VOCdevkit/VOC2010"
    box = "<bndbox><xmin>11</xmin><ymin>6</ymin><xmax>30</xmax><ymax>25</ymax></bndbox>"
    files = {"Segmentation/train": "a", "Segmentation/val": "b", "Main/trainval": "a\nb\nc"}
    texts = {f"ImageSets/{name}.txt": text for name, text in files.items()}
    for name in "abc":
        save(root / f"JPEGImages/{name}.jpg", PHOTO)
        save(root / f"SegmentationClass/{name}.png", (EXPECTED == "cat") * np.uint8(8))
        texts[f"Annotations/{name}.xml"] = (
            f"<a><object><name>cat</name><difficult>1</difficult>{box}</object></a>"
        )
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    catalogue, samples, _ = recognised(tmp_path / "own")
    assert [entry.split for entry in catalogue.entries] == ["train", "test", "boxes"]
    assert (named(catalogue, samples["b"]) == EXPECTED).all()
    assert samples["c"].boxes.corners.tolist() == [[10, 5, 30, 25]]
    assert samples["c"].boxes.difficult.all()


def test_make3d_scene8_and_class_folders(tmp_path):
    save(tmp_path / "a/img-10.2-p.jpg", PHOTO)
    grid = np.random.default_rng(0).uniform(1, 80, (55, 305, 4))
    savemat(tmp_path / "a/depth_sph_corr-10.2-p.mat", {"Position3DGrid": grid})
    assert read(tmp_path / "a", format="make3d")[1]["10.2-p"].depth == pytest.approx(grid[..., 3])
    save(tmp_path / "b/coast_bea_1.jpg", PHOTO)
    assert read(tmp_path / "b", format="scene8")[1]["coast_bea_1"].scene == "coast"
    for event in ("polo", "rock climbing"):
        save(tmp_path / f"c/event_img/{event}/1.JPG", PHOTO)
    assert [s.event for s in recognised(tmp_path / "c")[1].values()] == ["polo", "rock climbing"]


@pytest.mark.parametrize("order", ["C", "F"])
def test_run_lengths_on_square_photos_go_the_way_of_the_edges(tmp_path, order):
    rng, rows = np.random.default_rng(0), ["id,rle"]
    regions = np.zeros((6, 48, 48), bool)
    for number, region in enumerate(regions):
        region[4 + number : 14, 22 : 44 - number] = True
        photo = rng.integers(40, 60, (48, 48, 3)) + 120 * region[..., None]
        save(tmp_path / f"own/train/{number}a.png", photo.astype(np.uint8))
        edges = np.flatnonzero(np.diff(region.ravel(order), prepend=False, append=False))
        runs = np.column_stack([edges[::2] + 1, edges[1::2] - edges[::2]])
        rows.append(f"{number}a,{' '.join(map(str, runs.ravel()))}")
    (tmp_path / "own/train.csv").write_text("\n".join(rows))
    samples = recognised(tmp_path / "own")[1]
    assert (np.array([sample.mask > 0 for sample in samples.values()]) == regions).all()
