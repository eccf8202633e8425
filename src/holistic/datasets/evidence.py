"""The evidence in a folder for each format."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holistic.datasets import voc
from holistic.datasets.class_lists import CITYSCAPES
from holistic.datasets.files import find_folder, some
from holistic.datasets.frames import frame_of
from holistic.datasets.legend import CITYSCAPES_LIST
from holistic.datasets.looks import photos_and_masks, spread
from holistic.datasets.mask_patterns import parts_pattern
from holistic.datasets.mask_values import scan
from holistic.datasets.matching import Matcher
from holistic.datasets.names import MASK_WORDS, PHOTO_WORDS, below, image_id, split_named, words
from holistic.datasets.own import drawn_photos
from holistic.datasets.pairings import Reading, is_side_product, readings
from holistic.datasets.side_files import side_files
from holistic.datasets.survey import MASK_SUFFIXES, Survey
from holistic.datasets.tools.claims import claims_of, photos_by_format
from holistic.datasets.tools.exports import TITLES, read_exports
from holistic.datasets.tools.label_studio import BRUSH_FILE
from holistic.datasets.walking import IMAGE_SUFFIXES
from holistic.datasets.weak_sheets import WEAK_SHEETS

_NAMED_FOLDERS = {"depth": ("depth", "depths"), "saliency": ("saliency", "salient", "binarymasks")}
_HALF = 0.5
_FEW_FOLDERS = 3


@dataclass(frozen=True)
class Match:
    """A config `entry`, the evidence for it, and the `photos` that it labels."""

    entry: dict[str, Any]
    reason: str
    photos: frozenset[str] = frozenset()


def published_format(survey: Survey) -> str | None:
    """The format of a published data set, if its telling files are there."""
    root = survey.root
    if find_folder(root, "GroundTruth") and find_folder(root, "TextonBoostSplits"):
        return "msrc"
    ranges = [path for path in survey.files({".mat"}) if path.name.startswith("depth_sph_corr-")]
    if len(ranges) > _HALF * len(survey.files()):
        return "make3d"
    return "voc" if voc.is_official(root) else None


def _named_folders(survey: Survey) -> dict[str, str]:
    """Depth and saliency cannot be told from photos and masks by their looks."""
    found: dict[str, str] = {}
    for parts in sorted(
        {path.parts[len(survey.root.parts) : -1] for path in survey.files(MASK_SUFFIXES)}
    ):
        for k, part in enumerate(parts):
            lead = parts[: k - 1] if k and split_named(parts[k - 1]) else parts[:k]
            for key, names in (*_NAMED_FOLDERS.items(), ("images", (*PHOTO_WORDS, "rgb"))):
                if "".join(words(part)) in names:
                    found.setdefault(key, "/".join([*lead, part]))
    return found


def _cityscapes(reading: Reading, survey: Survey) -> dict[str, str]:
    """Its own classes, unless only its file names were borrowed."""
    ending = re.search(r"gt(Fine|Coarse)_label(Train)?Ids$", reading.keys.get("mask_names", ""))
    if not ending:
        return {}
    contents = scan(spread(sorted(reading.masks.values()), 20), Survey(survey.root))
    values = set().union(*(own.values for own in contents.values()))
    known = set(range(len(CITYSCAPES)) if ending[2] else CITYSCAPES)
    is_own = max(values - {255}, default=0) <= max(known) and len(values & known) >= (
        10 if ending[2] else 2
    )
    return {"classes": CITYSCAPES_LIST} if is_own else {}


def mask_matches(survey: Survey) -> Iterator[Match]:
    """Each way in which pictures label the photos."""
    root, named = survey.root, _named_folders(survey)
    extra = {key: named[key] for key in _NAMED_FOLDERS if key in named}
    apart = {Path(name).name for name in extra.values()}
    pictures = [
        path
        for path in survey.files(MASK_SUFFIXES)
        if apart.isdisjoint(path.parts[len(root.parts) :]) and not BRUSH_FILE.fullmatch(path.stem)
    ]
    photos, groups = photos_and_masks(survey, pictures)
    photos = [path for path in photos if path.suffix.lower() != ".npy"]
    masks = [path for group in groups for path in group]
    if pattern := parts_pattern(root, photos, masks):
        reason = f"{len(masks)} black and white pictures are named as {pattern}"
        yield Match(
            {"format": "mask_files", "masks": pattern},
            reason,
            frozenset(image_id(p, root) for p in photos),
        )
        return
    found = list(readings(root, photos, groups))
    widest = max((len(reading.masks) for reading in found), default=0)
    # A logo or a chart may share a photo's name, but then few photos have such a partner.
    found = [r for r in found if len(r.masks) > _HALF * widest and len(r.masks) > len(masks) / 20]
    for reading in [r for r in found if not is_side_product(r)] or found:
        entry = {"format": "folders", **reading.keys, **extra, **_cityscapes(reading, survey)}
        if frame := frame_of(reading.masks.items()):
            entry["label_frame"] = frame
        photo, mask = (below(path, root) for path in next(iter(reading.masks.items())))
        reason = f"{len(reading.masks)} photos have a mask, as {photo} has {mask}"
        yield Match(entry, reason, frozenset(image_id(path, root) for path in reading.masks))
    if not found and extra and "images" in named:
        yield Match({"format": "folders", **named}, f"it has folders of {' and '.join(extra)}")


def tool_matches(survey: Survey, problems: list[str]) -> Iterator[Match]:
    """Each tool whose files label some photos. Why others do not is added to `problems`."""
    root = survey.root
    if not survey.files({".json", ".xml", ".txt", ".csv", ".tsv"}):
        return
    matcher = Matcher(image_id(path, root) for path in drawn_photos(survey, {})[0])
    exports = read_exports(survey, matcher, {}, problems)
    notes: list[str] = []
    labelled = photos_by_format(claims_of(exports, matcher, root, problems, notes))
    for name, own in exports.items():
        if name in labelled:
            reason = f"{TITLES[name]} files label {len(labelled[name])} photos"
            yield Match({"format": name}, reason, frozenset(labelled[name]))
        else:
            skipped = sum((export.skipped for export in own), Counter[str]())
            causes = notes + [f"{count} {what}" for what, count in skipped.items()]
            problems.append(
                f"the {TITLES[name]} files label none of its photos: "
                + ("; ".join(causes) or "they have no shapes")
            )


def unread_labels(survey: Survey) -> Iterator[str]:
    """Signs of labels that no format reads."""
    root, pictures = survey.root, survey.files()
    if any(BRUSH_FILE.fullmatch(path.stem) for path in pictures):
        yield "Label Studio's PNG files do not name their photos; put its JSON export beside them"
    matcher = Matcher(image_id(path, root) for path in pictures)
    files = survey.files({".json", ".xml", ".txt", ".mat"})
    if paired := [path for path in files if matcher.find(image_id(path, root))]:
        is_voc = paired[0].suffix.lower() == ".xml" and b"<bndbox" in paired[0].read_bytes()
        cause = (
            "has boxes in VOC's XML, which is read only beside masks; "
            "export them as COCO, YOLO or boxes.csv"
            if is_voc
            else "is in no format that is read"
        )
        yield f"{below(paired[0], root)} belongs to a photo, but {cause}"
    if pictures and not photos_and_masks(survey, pictures)[0]:
        yield "it has masks but no photos; export them too, or copy them into the folder"
    if archives := [path.name for path in survey.files({".zip"})]:
        yield f"{some(archives)} must be unpacked first"


def sheets_match(survey: Survey) -> Match | None:
    """Photos whose only labels are in CSV files."""
    if not (sheets := [key for key in WEAK_SHEETS if key in side_files(survey, False)]):
        return None
    inside = (
        survey.inside(survey.root / "images", IMAGE_SUFFIXES)
        if (survey.root / "images").is_dir()
        else []
    )
    images = "images" if len(inside) == len(survey.files()) else "."
    return Match({"format": "folders", "images": images}, f"it has {' and '.join(sheets)}")


def class_folders_match(survey: Survey) -> Match | None:
    """Two or more folders of photos and nothing else, named neither for splits nor for roles."""
    pictures = survey.files()
    names = {path.parent.name for path in pictures if path.parent != survey.root}
    plain = {"".join(words(name)) for name in names}
    if len(names) < 2 or any(map(split_named, names)) or plain & PHOTO_WORDS:
        return None
    stems = Counter(path.stem for path in pictures)
    if len(names) <= _FEW_FOLDERS < len(stems) and set(stems.values()) == {len(names)}:
        return None  # Every photo has a namesake in each folder, so they may belong together.
    masks = sum(map(len, photos_and_masks(survey, pictures)[1]))
    if masks > len(pictures) / (2 * len(names)) or (plain & MASK_WORDS and len(plain) < 2):
        return None
    return Match(
        {"format": "class_folders"}, f"its photos lie in the folders {some(sorted(names))}"
    )
