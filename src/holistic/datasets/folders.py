"""Folders of photos, masks, depth and saliency images that pair up by stem."""

import functools
from pathlib import Path

from holistic.datasets.catalogue import Annotation, Catalogue, Entry, Options
from holistic.datasets.files import LABEL_ENDING, Matcher, by_id, folders_named, split_of
from holistic.datasets.label_images import fit_to_photo, read_depth, read_saliency
from holistic.datasets.legend import Legend, read_legend
from holistic.datasets.photos import Photo
from holistic.datasets.walking import walk
from holistic.errors import InputError

_KINDS = {"masks": "mask", "depth": "depth", "saliency": "saliency"}


def _files(root: Path, key: str, name: str) -> tuple[list[Path], Path]:
    """The images in one of the data set's folders, and the folder that their ids start from."""
    if not (folders := folders_named(root, name)):
        raise InputError(f"{root / name}: not found; the config's `{key}` names it")
    paths = [path for folder in folders for path in walk(folder)]
    return paths, folders[0] if folders == [root / name] else root


def catalogue(root: Path, options: Options) -> Catalogue:
    photos, base = _files(root, "images", options.get("images", "images"))
    labels = {
        kind: _files(root, key, options[key]) for key, kind in _KINDS.items() if key in options
    }
    for kind, (paths, folder) in labels.items():
        if paths == photos:  # One folder holds both, such as x.jpg and x_mask.png.
            labels[kind] = [path for path in paths if LABEL_ENDING.search(path.stem)], folder
    taken = {path for paths, _ in labels.values() for path in paths}
    problems: list[str] = []
    notes: list[str] = []
    images = by_id((path for path in photos if path not in taken), base, problems)
    matcher = Matcher(images)
    paired = {kind: matcher.pair(*found, problems, notes) for kind, found in labels.items()}
    entries = [
        Entry(
            name,
            {"image": path} | {k: p[name] for k, p in paired.items() if name in p},
            split_of(name),
        )
        for name, path in images.items()
    ]
    legend = Legend([], {}, {})
    if masks := list(paired.get("mask", {}).values()):
        listing = root / options["classes"] if "classes" in options else None
        legend = read_legend(
            listing,
            masks,
            options.get("unpainted"),
            Path(options["cache"]) if "cache" in options else None,
        )
    annotate = functools.partial(_annotate, legend, options.get("depth_scale", 1.0))
    return Catalogue(entries, legend.classes, annotate, notes=notes, problems=problems)


def _annotate(legend: Legend, depth_scale: float, entry: Entry, photo: Photo) -> Annotation:
    mask, depth, saliency = (entry.files.get(kind) for kind in _KINDS.values())
    return Annotation(
        mask=fit_to_photo(legend.read(mask), photo, mask) if mask else None,
        depth=read_depth(depth, depth_scale) if depth else None,
        saliency=read_saliency(saliency, photo) if saliency else None,
    )
