"""The formats, by their names on the command line."""

from collections.abc import Sequence

from holistic.report.exports.coco import Coco, ExactCoco
from holistic.report.exports.cvat import Cvat
from holistic.report.exports.export import Export
from holistic.report.exports.label_studio import LabelStudio
from holistic.report.exports.labelme import LabelMe
from holistic.report.exports.yolo import Yolo
from holistic.sample import Category

FORMATS: dict[str, type[Export]] = {
    "coco": Coco,
    "labelme": LabelMe,
    "cvat": Cvat,
    "label-studio": LabelStudio,
    "yolo": Yolo,
}


def chosen_exports(
    tools: Sequence[str], exact_coco: bool, classes: Sequence[Category]
) -> list[Export]:
    """Those that `--export` and `--coco` ask for. With both, `coco.json` is exact."""
    kinds = {tool: FORMATS[tool] for tool in tools} | ({"coco": ExactCoco} if exact_coco else {})
    return [kind(classes) for kind in kinds.values()]
