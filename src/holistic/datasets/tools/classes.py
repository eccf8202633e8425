"""The classes of a data set that has drawings."""

from collections.abc import Iterable, Mapping, Sequence

from holistic.datasets.masks import class_key, is_background, is_void, palette_colour
from holistic.datasets.tools.drawings import Drawing, Export
from holistic.errors import InputError
from holistic.sample import MAX_CLASSES, VOID, Category


def used_names(drawings: Iterable[Drawing]) -> dict[str, str]:
    """A spelling of each class that is drawn, by `class_key`."""
    names = sorted({outline.name for drawing in drawings for outline in drawing.outlines})
    return {class_key(name): name for name in names if not is_void(name)}


def _indices(names: Mapping[str, str], exports: Sequence[Export]) -> dict[str, int]:
    """The tool's own index where it is free, and else the lowest that is."""
    index: dict[str, int] = {}
    for export in exports:
        for name, number in export.indices.items():
            if class_key(name) in names and 0 <= number < VOID and number not in index.values():
                index.setdefault(class_key(name), number)
    free = iter(sorted(set(range(VOID)) - set(index.values())))
    for key in sorted(set(names) - set(index), key=lambda key: (not is_background(key), key)):
        index[key] = next(free)
    return index


def drawn_classes(
    drawings: Sequence[Drawing], exports: Sequence[Export], background: bool, source: object
) -> list[Category]:
    """The classes that the drawings use, and one for unpainted pixels if they are `background`."""
    names = used_names(drawings)
    if background and any(not d.is_weak or "boxes" in d.kinds for d in drawings):
        names.setdefault("background", "background")
    if len(names) > MAX_CLASSES:
        raise InputError(f"{source}: has {len(names)} classes; the limit is {MAX_CLASSES}")
    index = _indices(names, exports)
    stuff = {class_key(name) for export in exports for name in export.stuff} | {"background"}
    # A click or a scribble does not say that its class comes as objects.
    bounded = (o for d in drawings for o in d.outlines if not d.is_weak or o.kind == "box")
    stuff |= set(names) - {class_key(outline.name) for outline in bounded}
    return [
        Category(
            index[key], names[key], palette_colour(index[key]), key not in stuff, is_background(key)
        )
        for key in sorted(names, key=index.__getitem__)
    ]
