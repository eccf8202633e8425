"""Recognising which format a folder is in. A format is chosen only on evidence for it."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, get_args

from holistic.datasets.evidence import (
    Match,
    class_folders_match,
    mask_matches,
    published_format,
    sheets_match,
    tool_matches,
    unread_labels,
)
from holistic.datasets.files import some
from holistic.datasets.looks import photos_and_masks
from holistic.datasets.mask_values import UndecidedError
from holistic.datasets.names import below
from holistic.datasets.options import Format
from holistic.datasets.run_order import order_of_runs
from holistic.datasets.side_files import side_files
from holistic.datasets.survey import Survey
from holistic.datasets.tools.exports import TITLES
from holistic.errors import InputError, refuse

_ADVICE = """What would settle it:
  - for masks, which have their photos' names and sizes: a data set in the config with
    `format: folders`, `path`, `images: <folder>` and `masks: <folder>`
  - from a labelling tool: an export as COCO, CVAT XML, Label Studio JSON, LabelMe or YOLO polygons
  - for clicks or boxes: points.csv (id, class, x, y) or boxes.csv beside the photos
  - for a folder a class: --format class_folders"""


def config_lines(entry: dict[str, Any], indent: int = 4) -> str:
    """Keys as YAML to paste, each on a new line."""
    return "".join(
        f"\n{' ' * indent}{key}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in entry.items()
    )


def _seen(survey: Survey) -> str:
    photos, groups = photos_and_masks(survey, survey.files())
    counts = Counter((below(path.parent, survey.root) or ".", "photos") for path in photos)
    counts.update((below(p.parent, survey.root) or ".", "like masks") for g in groups for p in g)
    return some(
        [f"{count} {what} in {folder}" for (folder, what), count in counts.most_common()], 6
    )


def _only(matches: list[Match], root: Path) -> Match:
    """Formats that label different photos are read together, and masks then lead."""
    labelled = [photo for match in matches for photo in match.photos]
    masks = [m for m in matches if m.entry["format"] in ("folders", "mask_files")]
    if len(labelled) == len(set(labelled)) and len(masks) < 2:
        return next((m for m in masks if m.photos), max(matches, key=lambda m: len(m.photos)))
    formats = Counter(match.entry["format"] for match in matches)
    lines = [
        f"\n  - {m.reason}: "
        + (
            f"add --format {m.entry['format']}"
            if formats[m.entry["format"]] == 1
            else "put this under `datasets` in the config, below a name"
            + config_lines({"path": root.as_posix()} | m.entry, 6)
        )
        for m in matches
    ]
    raise UndecidedError(f"{root} can be read in {len(matches)} ways:{''.join(lines)}")


def _entry(survey: Survey, chosen: str | None) -> dict[str, Any]:
    root, problems = survey.root, list[str]()
    if chosen in (None, "voc") and (name := published_format(survey)):
        return {"format": name}
    chosen = "folders" if chosen == "voc" else chosen  # VOC's folders, around other classes.
    matches = [*mask_matches(survey), *tool_matches(survey, problems)]
    if chosen and (own := [match for match in matches if match.entry["format"] == chosen]):
        match = _only(own, root)
        overlaps = any(match.photos & other.photos for other in matches if other not in own)
        return match.entry | ({"prefer": [chosen]} if overlaps else {})
    if chosen in TITLES and chosen != "mask_files":
        return {"format": chosen}  # Its reader says what is wrong.
    if matches and not chosen:
        return _only(matches, root).entry
    if not survey.files():
        refuse(f"{root} holds no images", [*problems, *unread_labels(survey)])
        raise InputError(f"{root}: holds no images")
    if not problems and chosen in (None, "folders") and (found := sheets_match(survey)):
        return found.entry
    problems += unread_labels(survey)
    if not problems and not chosen and (found := class_folders_match(survey)):
        return found.entry
    causes = "".join(f"\n  - {problem}" for problem in problems[:20])
    raise InputError(
        f"{root}: has no labels that were recognised. It holds {_seen(survey)}.{causes}\n{_ADVICE}"
    )


def recognise(root: Path, chosen: str | None = None) -> dict[str, Any]:
    """The config entry for a folder, in the one format that fits it or in the `chosen` one."""
    if not root.is_dir():
        raise InputError(f"{root}: is not a folder")
    chosen = chosen and chosen.lower().replace("-", "_")
    if chosen and chosen not in get_args(Format):
        raise InputError(f"there is no format {chosen}, only {', '.join(get_args(Format))}")
    survey = Survey(root)
    is_plain = chosen in ("class_folders", "demo", "make3d", "msrc", "scene8")
    entry = {"format": chosen} if is_plain else _entry(survey, chosen)
    has_classes = "masks" in entry or not {"depth", "saliency"} & set(entry)
    sheets = side_files(survey, entry["format"] == "folders" and has_classes)
    entry = {"format": entry["format"], "path": root.as_posix()} | entry | sheets
    return entry | (order_of_runs(entry) if entry["format"] == "run_lengths" else {})
