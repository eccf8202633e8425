"""A user's data set: photos with masks, with drawings from labelling tools, or with both."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from holistic.datasets import voc
from holistic.datasets.catalogue import Annotation, Catalogue, Entry, Options
from holistic.datasets.files import some
from holistic.datasets.folders import paired_entries
from holistic.datasets.label_images import read_depth, read_saliency
from holistic.datasets.legend import CITYSCAPES_LIST, Legend, read_legend
from holistic.datasets.looks import photos_and_masks
from holistic.datasets.masks import class_key
from holistic.datasets.matching import Matcher
from holistic.datasets.names import LABEL_ENDING, below, by_id, image_id, split_of
from holistic.datasets.pairings import readings
from holistic.datasets.photos import Photo, read_photo
from holistic.datasets.split_lists import listed_splits, worded_splits
from holistic.datasets.survey import Survey
from holistic.datasets.tools import labelme, mask_files
from holistic.datasets.tools.claims import Claim, claims_of, settle
from holistic.datasets.tools.classes import drawn_classes, used_names
from holistic.datasets.tools.drawings import Drawing, Export
from holistic.datasets.tools.exports import TITLES, read_exports, remarks
from holistic.datasets.tools.label_studio import BRUSH_FILE
from holistic.datasets.tools.negatives import with_negatives
from holistic.datasets.tools.painting import LINE_WIDTH, Painter
from holistic.datasets.tools.weak import with_known_tags, with_weak_drawings
from holistic.errors import InputError, refuse
from holistic.sample import VOID, Category
from holistic.store.fingerprint import digest

_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-f]{32}")
"""Roboflow's augmented copies of a photo differ only in this hash."""


@dataclass(frozen=True)
class _MaskMeaning:
    """A digest of the legend. Other masks can change it, so it must show in this one's entry."""

    kinds: ClassVar = ()
    legend: str


def _folder_photos(
    survey: Survey, options: Options, listing: Catalogue
) -> tuple[list[Entry], list[Entry]]:
    """The photos in the config's folders, and those elsewhere, which only a drawing can label."""
    root = survey.root
    entries, known = paired_entries(survey, options, listing.problems, listing.notes)
    waiting = [entry.files["image"] for entry in entries if not entry.has("mask")]
    misplaced = {path for path in waiting if LABEL_ENDING.search(path.stem)}
    rest = [path for path in survey.files() if path not in known or path in misplaced]
    photos, groups = photos_and_masks(survey, rest, is_whole=False)
    photos = [path for path in photos if path not in known]
    waiting = [path for path in waiting if path not in misplaced]
    for reading in readings(root, waiting + photos, groups) if "masks" in options else ():
        masks = [below(mask, root) for mask in reading.masks.values()]
        remark = f"{some(masks, 3)} look like masks, but the config's `masks` does not take them in"
        # A second set of masks for all photos was passed over on purpose, and a new batch was not.
        folders = {mask.parent for mask in reading.masks.values()}
        count = sum(path.parent in folders for group in groups for path in group)
        is_new = 2 * len(set(reading.masks) & set(waiting)) > count
        (listing.problems if is_new else listing.notes).append(f"{remark}; move them there")
    taken = {entry.id for entry in entries}
    others = by_id(photos, root, [])
    return entries, [
        Entry(n, {"image": p}, split_of(n)) for n, p in others.items() if n not in taken
    ]


def drawn_photos(
    survey: Survey, options: Options
) -> tuple[list[Path], dict[Path, Path], Export | None]:
    """The photos of a data set of drawings, any masks beside them, and any `mask_files`."""
    root = survey.root
    pictures = [path for path in survey.files() if not BRUSH_FILE.fullmatch(path.stem)]
    photos, groups = photos_and_masks(survey, pictures)
    if options.get("format") == "mask_files":
        painted = (path for group in groups for path in group)
        parts = mask_files.fitting(str(options.get("masks")), sorted(painted), root)
        return [p for p in pictures if p not in parts], {}, mask_files.read(parts, root)
    masks: dict[Path, Path] = {}
    taken: set[Path] = set()
    for reading in readings(root, photos, groups):
        masks = reading.masks | masks
        taken.update(reading.masks.values())
    return [path for path in pictures if path not in taken], masks, None


def _classes(
    drawings: list[Drawing], exports: list[Export], legend: Legend, options: Options
) -> list[Category]:
    """Beside masks, drawings must keep to the masks' classes."""
    if not legend.classes:
        background = options.get("unpainted", "background") == "background"
        sources = sorted({str(drawing.source) for drawing in drawings})
        return drawn_classes(drawings, exports, background, some(sources, 1)) if drawings else []
    known = {class_key(category.name) for category in legend.classes} | {"background"}
    if unknown := [name for key, name in used_names(drawings).items() if key not in known]:
        source = next(d.source for d in drawings if any(o.name == unknown[0] for o in d.outlines))
        raise InputError(
            f"{source}: has the class {unknown[0]}, but the masks' classes are "
            f"{some([c.name for c in legend.classes], 30)}; add it to the list in `classes`"
        )
    return legend.classes


def _annotate(
    legend: Legend, painter: Painter, options: Options, entry: Entry, photo: Photo
) -> Annotation:
    files, frame, own = entry.files, options.get("label_frame"), Annotation()
    if isinstance(entry.inline, Drawing):
        own = painter(entry.inline, photo)
    elif "mask" in files:
        own = voc.with_object_mask(legend.read(files["mask"], photo, frame), entry, photo, frame)
    if "objects" in files:
        own = replace(own, boxes=voc.read_objects(files["objects"], painter.position))
    if "depth" in files:
        own = replace(own, depth=read_depth(files["depth"], options.get("depth_scale", 1.0)))
    if "saliency" in files:
        own = replace(own, saliency=read_saliency(files["saliency"], photo, frame))
    return own


def _load(entry: Entry, side: int) -> Photo:
    path = entry.files["image"]
    return (
        labelme.embedded_photo(path, side)
        if path.suffix.lower() == ".json"
        else read_photo(path, side)
    )


def _with_drawings(entries: dict[str, Entry], settled: Mapping[str, Claim]) -> None:
    """A file's split counts, unless it is the only one: then its name is no more than a name."""
    drawings = {photo: claim.drawing for photo, claim in settled.items() if claim.drawing}
    is_divided = len({d.split for d in drawings.values()}) > 1 or len(drawings) < len(settled)
    for photo, drawing in drawings.items():
        entry = entries.get(photo) or Entry(photo, {"image": drawing.source}, split_of(photo))
        split = (drawing.split if is_divided else None) or entry.split
        files = {kind: path for kind, path in entry.files.items() if kind != "mask"}
        entries[photo] = replace(entry, files=files, inline=drawing, split=split)


def _grouped(entry: Entry) -> Entry:
    found = _ROBOFLOW_COPY.fullmatch(entry.id)
    return replace(entry, group=found[1]) if found else entry


def catalogue(root: Path, options: Options) -> Catalogue:
    survey, listing = Survey(root, options.get("cache")), Catalogue([])
    problems, notes = listing.problems, listing.notes
    parts, others = None, list[Entry]()
    if options["format"] == "folders":
        own, others = _folder_photos(survey, options, listing)
        masks = {e.files["image"]: e.files["mask"] for e in own if e.has("mask")}
    else:
        photos, masks, parts = drawn_photos(survey, options)
        if not isinstance(options.get("images", ""), str):
            raise InputError(f"{root}: only the format folders takes a list as `images`")
        base = root / options.get("images", "")
        if "images" in options:
            hidden = set(survey.files()) - set(photos)
            photos = [path for path in Survey(base).files() if path not in hidden]
        own = [
            Entry(n, {"image": p}, split_of(n)) for n, p in by_id(photos, base, problems).items()
        ]
    # Label files know a photo by its path from the root, which may be more than its id.
    entries = {_key(entry, root): entry for entry in (*others, *own)}
    matcher = Matcher(entries)
    exports = read_exports(survey, matcher, options, problems) | (
        {"mask_files": [parts]} if parts else {}
    )
    if options["format"] not in ("folders", *exports):
        refuse(f"{root} cannot be used", problems)
        raise InputError(f"{root}: has no {TITLES[options['format']]} files for its photos")
    exports = with_known_tags(exports, has_masks=bool(masks))
    claims = claims_of(exports, matcher, root, problems, notes)
    for key, entry in entries.items():
        if mask := masks.get(entry.files["image"]):
            claims.setdefault(key, []).insert(0, Claim("folders", mask))
    settled = settle(claims, root, options, problems, notes)
    unread = [str(claim.source) for claim in settled.values() if not claim.drawing]
    if unread and options["format"] != "folders":
        problems.append(
            f"{some(unread, 3)} look like masks, which {options['format']} does not read; "
            "remove them, or run `holistic init --format folders`, which reads both"
        )
    settled = with_negatives(settled, entries, survey, options, notes)
    _with_drawings(entries, with_weak_drawings(settled, options))
    splits = worded_splits(entries) | listed_splits(survey, matcher, entries, problems, notes)
    for key, fields in splits.items():
        entries[key] = replace(entries[key], **fields)
    stems = {entry.files["image"].stem for entry in own} if others else set()
    strays = {e.id for e in others if e.files["image"].stem in stems}
    kept = [_grouped(e) for e in entries.values() if e.inline or e.id not in strays]
    if left := sorted(strays - {entry.id for entry in kept}):
        notes.append(f"taken for previews or copies of photos with the same names: {some(left)}")
    return _finished(replace(listing, entries=kept), exports, survey, options)


def _key(entry: Entry, root: Path) -> str:
    path = entry.files["image"]
    return image_id(path, root) if path.parts[: len(root.parts)] == root.parts else entry.id


def _finished(
    listing: Catalogue, exports: Mapping[str, list[Export]], survey: Survey, options: Options
) -> Catalogue:
    """With the classes, and the means to read labels."""
    entries = listing.entries
    if options.get("classes") == CITYSCAPES_LIST:  # Its test masks are published blank.
        entries = [
            replace(e, files={"image": e.files["image"]}) if e.split == "test" else e
            for e in entries
        ]
    masks = [entry.files["mask"] for entry in entries if "mask" in entry.files]
    legend = read_legend(masks, survey, options) if masks else Legend()
    drawings = [entry.inline for entry in entries if entry.inline]
    files = [export for own in exports.values() for export in own]
    # A batch from another tool does not renumber the classes.
    main = sorted(exports.get(options["format"], files), key=lambda own: -len(own.drawings))
    classes = _classes(drawings, main, legend, options)
    position = {class_key(category.name): k for k, category in enumerate(classes)}
    ignores = options.get("unpainted") == "ignore"
    width = options.get("line_width", LINE_WIDTH)
    painter = Painter(
        position,
        VOID if ignores else position.get("background", VOID),
        width,
        None if masks else options.get("label_frame"),  # Beside masks, it speaks of those.
    )
    listing.notes.extend(legend.remarks())
    listing.notes.extend(remarks(drawings, files, width))
    if masks and drawings:
        listing.notes.append(f"{len(masks)} photos have masks, and {len(drawings)} have drawings")
    meaning = _MaskMeaning(digest([repr(legend)]))
    entries = [replace(e, inline=meaning) if "mask" in e.files else e for e in entries]
    if masks:
        entries = voc.with_own_object_masks(entries)
        entries, classes = voc.with_own_objects(entries, classes, survey, listing.notes)
    annotate = functools.partial(_annotate, legend, painter, options)
    return replace(
        listing, entries=entries, classes=classes, annotate=annotate, load=_load, legend=legend
    )
