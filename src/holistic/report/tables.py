"""Writing each table as Parquet, Markdown, LaTeX and HTML."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from holistic.evaluation.precision import AP_RULE
from holistic.evaluation.tables import COLUMNS, GAIN_COLUMNS
from holistic.report.published import published_rows
from holistic.report.text import html, latex, long_blocks, markdown, plain_block
from holistic.sample import Category
from holistic.store.atomic import write_text
from holistic.store.fingerprint import PACKAGE, code_fingerprint
from holistic.store.parquet import write_frame

_NOTES = {
    "segmentation": "Void pixels are left out. average is the mean recall over classes, global the "
    "share of pixels that are right. boundary_iou counts only pixels within 2% of the diagonal of "
    "an outline.",
    "detection": f"AP follows the {AP_RULE} rule at an overlap of 0.5. ap ranks all boxes by the "
    "method's own score; ap_paper ranks those it switches on by the detector's. Baselines' recall "
    "is at the full model's false positives per image (fppi). rescorer ranks the CRF's "
    "candidates by the same scores, with non-maximum suppression and no CRF. pq is panoptic "
    "quality, mask_ap is COCO's AP of masks at an overlap of 0.5, and count_error is each photo's "
    "miscount, summed, over the true count. pieces are the connected pieces of full's labels, and "
    "pieces_scored those that the instance head accepts.",
    "scene": "The share of images whose scene type is right.",
    "cascade": "Depth is scored over valid points of the ground-truth grid, with no cap; delta1 is "
    "the share within a factor of 1.25. Saliency is scored at full size, and every image weighs "
    "the same; max_f has beta squared 0.3, and the best of 255 thresholds. inputs and "
    "inputs_kept are the second layer's size before and after sparsity.",
    "gains": "A method less its baseline, with a 95% interval from a paired bootstrap of images.",
    "ladder": "From the paper's method to the default, which is last. A row adds one departure.",
    "ladder_gains": "Each row less the one before, with a paired 95% interval.",
    "labels": "The target learns from so many examples a class, or images if it is a map, drawn at "
    "random in each split. Rows without a number learn from all.",
    "labels_gains": "The cascade less its controls, with a paired 95% interval.",
    "budgets": "Models that learned from cheaper labels, made from the training masks. Few masks "
    "are two a class, and their rows are means over draws. without_crf has the same labels, and "
    "no CRF.",
    "budgets_gains": "Each row less its control, and less the few masks alone, with a paired 95% "
    "interval over the scored photos.",
    "confusion": "Scored pixels, and the images they are in, by true and predicted class.",
    "counts": "The scored images, pixels and boxes of each class.",
    "sweep": "The best model at each combination of the swept settings.",
}
_OTHER_COLUMNS = {
    "true": "the true class",
    "predicted": "the predicted class",
    "pixels": "pixels at the photos' full size",
    "images": "images with any such pixel",
    "boxes": "objects that count in detection scores",
    "difficult": "objects that do not, since they are marked difficult or as a crowd",
}


def write_table(
    path: Path, frame: pd.DataFrame, context: Mapping[str, Any], classes: Sequence[Category] = ()
) -> None:
    """Beside the Parquet file at `path`. `context` holds a `caption`, and each task's data set
    under `published_for` if published figures may stand beside it.
    """
    name = path.stem
    if name in ("segmentation", "detection", "scene", "cascade"):
        published = published_rows(context.get("published_for", {}), classes)
        frame = pd.concat(
            [frame, published[published["task"].isin(frame["task"])]], ignore_index=True
        )
    note = f"{_NOTES[context.get('note') or name]} {context['caption']}".strip()
    if "std" in frame and (over := set(frame["std_over"][frame["source"] == "measured"].dropna())):
        note += " ± is the spread over " + (
            "folds." if "folds" in over else "a bootstrap of the images."
        )
    described = _OTHER_COLUMNS | (GAIN_COLUMNS if name.endswith("gains") else COLUMNS)
    code = f"{version('holistic')}+{code_fingerprint(*PACKAGE.rglob('*.py'))}"
    columns = {column: described[column] for column in frame}
    write_frame(path, frame, note, columns=columns, version=code)
    blocks = list(long_blocks(frame)) if "std" in frame else [plain_block(name.capitalize(), frame)]
    for suffix, render in ((".md", markdown), (".tex", latex), (".html", html)):
        write_text(path.with_suffix(suffix), render(blocks, note))
