"""Photos without shapes: examples of nothing, or not labelled yet."""

from collections import Counter
from collections.abc import Iterable, Mapping

from holistic.datasets.catalogue import Entry, Options
from holistic.datasets.files import some
from holistic.datasets.survey import Survey
from holistic.datasets.tools.claims import Claim
from holistic.datasets.tools.drawings import Drawing
from holistic.datasets.walking import walk

OMIT_EMPTY = ("yolo", "run_lengths", "mask_files")
"""Formats whose convention is to write nothing for a photo without objects."""
_MOST_NEGATIVES = 1 / 3
"""Of a folder. Beyond that share, its labelling is more likely unfinished."""


def _folder(photo: str) -> str:
    return photo.rpartition("/")[0]


def _unmentioned(
    settled: Mapping[str, Claim], entries: Mapping[str, Entry], survey: Survey, options: Options
) -> list[str]:
    """The photos without any label file that the format's convention makes negatives."""
    choice = options.get("empty")
    if choice in ("skip", "marked") or (choice is None and options["format"] not in OMIT_EMPTY):
        return []
    if choice is None and any(claim.is_empty for claim in settled.values()):
        return []  # This tool does write down its negatives.
    labelled = Counter(map(_folder, settled))
    missing = [photo for photo in entries if photo not in settled]
    counts = Counter(map(_folder, missing))
    most = 1 if choice else _MOST_NEGATIVES
    folders = {f for f, n in counts.items() if labelled[f] and n <= most * (n + labelled[f])}
    # A photo with a pre-label that nobody has handed back is waiting to be labelled.
    texts = walk(survey.root, {".txt"}, predictions=True) if folders else []
    waiting = {path.stem for path in texts}
    return [
        p
        for p in missing
        if _folder(p) in folders and entries[p].files["image"].stem not in waiting
    ]


def assumes_negatives(entries: Iterable[Entry]) -> bool:
    """Whether any photo counts as a negative only because no file mentions it."""
    drawings = (entry.inline for entry in entries if isinstance(entry.inline, Drawing))
    return any(not drawing.outlines and drawing.source.is_dir() for drawing in drawings)


def with_negatives(
    settled: Mapping[str, Claim],
    entries: Mapping[str, Entry],
    survey: Survey,
    options: Options,
    notes: list[str],
) -> dict[str, Claim]:
    """The claims less those of photos that are not labelled yet, and with the negatives."""
    if not any(claim.drawing and not claim.is_empty for claim in settled.values()):
        return {
            photo: claim
            for photo, claim in settled.items()
            if not claim.drawing or claim.drawing.finished
        }
    choice, kept = options.get("empty"), {}
    for photo, claim in settled.items():
        is_finished = claim.drawing is not None and claim.drawing.finished
        if not claim.is_empty or choice == "background" or (is_finished and choice != "skip"):
            kept[photo] = claim
    if options["format"] != "folders":
        for photo in _unmentioned(settled, entries, survey, options):
            drawing = Drawing(survey.root, (photo,), None, [], finished=True)
            kept[photo] = Claim(options["format"], survey.root, drawing)
    if negatives := [photo for photo, claim in kept.items() if claim.is_empty]:
        notes.append(
            f"taken to show no object, since they have no shapes: {some(negatives)}. "
            "If they are not labelled yet, set `empty: skip`"
        )
    if options["format"] != "folders" and not choice and set(entries) - set(kept):
        notes.append(
            "photos without shapes are taken as not labelled yet. "
            "If they show no object, set `empty: background`"
        )
    return kept
