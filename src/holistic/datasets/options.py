"""The keys of a data set in the config. Readers get those that were given, as a mapping."""

from typing import Annotated, Literal

from pydantic import Field

from holistic.settings import Positive, Section, Text, Whole, setting

Format = Literal[
    "class_folders",
    "coco",
    "demo",
    "folders",
    "labelme",
    "make3d",
    "msrc",
    "scene8",
    "voc",
    "yolo",
]


class DatasetOptions(Section):
    format: Format | None = setting(None, "the layout of its files")
    path: Text | None = setting(None, "its folder; by default `<data_dir>/<name>`")
    images: Text | None = setting(None, "the folder of photos")
    masks: Text | None = setting(None, "the folder of masks")
    annotations: Text | None = setting(None, "one annotation file, where there are several")
    classes: Text | None = setting(None, "the class list")
    splits: Text | None = setting(None, "a CSV file of splits, folds or groups")
    recorded_folds: Text | None = setting(None, "the folds that `init` dealt")
    scenes: Text | None = setting(None, "a CSV file of scene types")
    boxes: Text | None = setting(None, "a CSV file of boxes")
    saliency: Text | None = setting(None, "the folder of saliency masks")
    depth: Text | None = setting(None, "the folder of depth images")
    depth_scale: Positive | None = setting(None, "metres a stored unit of depth")
    unpainted: Literal["background", "ignore"] | None = setting(
        None, "whether unpainted pixels are `background`, or to `ignore`"
    )
    merge: dict[str, Annotated[list[str], Field(min_length=1)]] | None = setting(
        None, "new classes, each with the classes that it joins"
    )
    ignore: list[str] | None = setting(None, "classes to leave out")
    objects: list[str] | None = setting(None, "the classes that get detectors")
    ground_truth: Literal["original", "clean"] | None = setting(None, "for `msrc`")
    year: Whole | None = setting(None, "for `voc`", ge=2007, le=2012)
    test_on: Literal["test", "val"] | None = setting(None, "for `voc`: the list that is scored")
    count: Whole | None = setting(None, "for `demo`: how many scenes", ge=24)
