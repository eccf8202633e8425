"""From numbered masks to counts, through the commands' own code."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import holistic
from cells import write_cells
from holistic.boxes import extent
from holistic.cli.predict import predict_files
from holistic.extras import can_run_a_backbone
from holistic.pipeline import joint

STORED = Path(__file__).parents[1] / "format_1"


def assert_consistent(out, stem, name):
    labels, numbers = (
        np.array(Image.open(out / f"{stem}.{k}.png")) for k in ("labels", "instances")
    )
    assert numbers.dtype == np.uint16
    index = pd.read_csv(out / "classes.csv").set_index("name")["index"]
    objects = pd.read_parquet(out / "objects.parquet").query("image == @name")
    assert sorted(objects.number) == np.unique(numbers[numbers > 0]).tolist() != []
    for each in objects.itertuples():
        pixels = numbers == each.number
        assert set(labels[pixels]) == {index[each.name]}
        assert (*extent(pixels), pixels.sum()) == (
            each.left,
            each.top,
            each.right,
            each.bottom,
            each.area,
        )
    (counts,) = pd.read_csv(out / "counts.csv").query("image == @name").to_dict("records")
    for label, own in objects.groupby("name"):
        assert (counts[f"{label}_count"], counts[f"{label}_area"]) == (len(own), own.area.sum())
    return objects


def test_a_model_without_a_head_gives_consistent_instances_and_adds_to_the_counts(tmp_path):
    for name in ("harbour", "street", "harbour"):
        predict_files(
            STORED / "joint_classic", [STORED / f"photos/{name}.png"], tmp_path, [], False
        )
    assert len(pd.read_csv(tmp_path / "counts.csv")) == 2
    for name in ("harbour", "street"):
        assert_consistent(tmp_path, name, f"{name}.png")


def test_a_huge_pictures_objects_are_measured_without_holding_it(monkeypatch):
    model, photo = holistic.load(STORED / "joint_classic"), STORED / "photos/harbour.png"
    expected = model.predict(photo)
    monkeypatch.setattr(joint, "MAX_PIXELS", 100)
    found = model.pipeline(model.read(photo), photo)
    assert found.labels is None
    assert found.objects == expected.objects != []
    assert np.array_equal(found.whole().instances, expected.instances)


@pytest.mark.skipif(not can_run_a_backbone(), reason="needs the light extra")
def test_the_instance_head_counts_touching_cells(tmp_path):
    small = {"shape": (128, 128), "widths": (12, 20)}
    write_cells(tmp_path / "cells", {"train": 12}, counts=(15, 25), **small)
    write_cells(tmp_path / "new", {"test": 1}, counts=(200, 200), shape=(200, 700), widths=(12, 20))
    settings = {"side": 128, "backbone_side": 112, "mask_values": "instances"}
    steps = {"unaries": {"steps": 50}, "detection": {"steps": 50}, "detail": {"steps": 150}}
    holistic.train(tmp_path / "cells", features="deep", **settings, **steps).save(
        tmp_path / "model"
    )
    predict_files(tmp_path / "model", [tmp_path / "new/test/images"], tmp_path / "out", [], False)
    objects = assert_consistent(tmp_path / "out", "test00", "test00.png")
    true = int(np.array(Image.open(tmp_path / "new/test/masks/test00.png")).max())
    assert len(objects) == pytest.approx(true, rel=0.15)  # Its pieces number a tenth of that.
    boxes = pd.read_parquet(tmp_path / "out/boxes.parquet")
    assert boxes.left.tolist() == objects.left.tolist()
