"""The keys of a data set in the config. Readers get those that were given, as a mapping."""

from typing import Annotated, Literal

from pydantic import Field

from holistic.settings import Positive, Section, Text, Whole, setting

Format = Literal[
    "class_folders",
    "coco",
    "cvat",
    "demo",
    "folders",
    "isat",
    "label_studio",
    "labelme",
    "make3d",
    "mask_files",
    "msrc",
    "run_lengths",
    "scene8",
    "supervisely",
    "via",
    "voc",
    "yolo",
]
Paths = Text | Annotated[list[Text], Field(min_length=1)]


class DatasetOptions(Section):
    format: Format | None = setting(None, "the layout of its files")
    path: Text | None = setting(None, "its folder; by default `<data_dir>/<name>`")
    images: Paths | None = setting(None, "the folder of photos, or several; `*` is any folder")
    masks: Paths | None = setting(None, "the folder of masks, or one for each folder of photos")
    image_names: Text | None = setting(None, "the names of photos, such as `*_sat`")
    mask_names: Text | None = setting(None, "the names of masks, such as `*_labelIds` or `*.png`")
    mask_values: Literal["classes", "instances"] | None = setting(
        None, "whether the values of masks are `classes`, or number the `instances` of one"
    )
    label_frame: Literal["stored", "upright"] | None = setting(
        None, "whether labels on photos that EXIF turns lie on the `stored` pixels, or `upright`"
    )
    annotations: Text | None = setting(None, "the only annotation file of its format to read")
    prefer: list[Text] | None = setting(
        None, "the files, folders or formats that count where several label one photo"
    )
    empty: Literal["background", "marked", "skip"] | None = setting(
        None, "photos without shapes: all `background`, only those `marked` as done, or to `skip`"
    )
    line_width: Whole | None = setting(None, "in pixels, for lines and points", ge=1, le=1000)
    run_order: Literal["columns", "rows"] | None = setting(
        None, "for `run_lengths`: whether runs follow `columns` or `rows`"
    )
    classes: Text | None = setting(None, "the class list, or `cityscapes`")
    splits: Paths | None = setting(None, "a CSV file of splits, folds or groups")
    recorded_folds: Text | None = setting(None, "the folds that `init` dealt")
    scenes: Paths | None = setting(None, "a CSV file of scene types")
    boxes: Paths | None = setting(None, "a CSV file of boxes")
    points: Paths | None = setting(None, "a CSV file of clicks")
    tags: Paths | None = setting(None, "a CSV file of the classes in each photo")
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
