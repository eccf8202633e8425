"""Which drawings outline all that their photo shows, and which only point at things."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from holistic.datasets.catalogue import Options
from holistic.datasets.masks import class_key
from holistic.datasets.tools.claims import Claim
from holistic.datasets.tools.classes import used_names
from holistic.datasets.tools.drawings import Drawing, Export

_POINTING = {"point", "box", "rectangle"}


def with_known_tags(exports: dict[str, list[Export]], has_masks: bool) -> dict[str, list[Export]]:
    """Flags may mean anything, such as `done`. Without masks, only drawn classes are tags."""
    drawn = used_names(d for own in exports.values() for export in own for d in export.drawings)

    def known(drawing: Drawing) -> Drawing:
        tags = tuple(tag for tag in drawing.tags if class_key(tag) in drawn)
        return (
            drawing
            if has_masks or not drawn or tags == drawing.tags
            else replace(drawing, tags=tags)
        )

    return {
        name: [replace(export, drawings=list(map(known, export.drawings))) for export in own]
        for name, own in exports.items()
    }


def _lines_are_scribbles(drawings: Iterable[Drawing]) -> bool:
    """Lines of one class trace thin things, such as cracks. Scribbles need two."""
    stroked = {
        class_key(outline.name)
        for drawing in drawings
        if {outline.kind for outline in drawing.outlines} <= _POINTING | {"line"}
        for outline in drawing.outlines
        if outline.kind == "line"
    }
    return len(stroked) > 1


def with_weak_drawings(settled: Mapping[str, Claim], options: Options) -> dict[str, Claim]:
    """A drawing of only points, boxes, scribbles and tags is weak.

    If unpainted pixels are said to be background, its shapes are outlines after all.
    """
    kinds = _POINTING
    if options.get("unpainted") == "background":
        kinds = {"box"}
    elif _lines_are_scribbles(claim.drawing for claim in settled.values() if claim.drawing):
        kinds = _POINTING | {"line"}

    def judged(claim: Claim) -> Claim:
        own = claim.drawing
        if not own or claim.is_empty or any(o.kind not in kinds for o in own.outlines):
            return claim
        outlines = [replace(o, kind="box") if o.kind == "rectangle" else o for o in own.outlines]
        return replace(claim, drawing=replace(own, outlines=outlines, is_weak=True))

    return {photo: judged(claim) for photo, claim in settled.items()}
