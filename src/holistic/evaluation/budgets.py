"""The rows of the table of accuracy by kind and amount of labels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    """How its few `masks` are chosen, if it has any, and what the `others` have, if they are used."""

    masks: str | None
    others: str | None


BUDGETS = {
    "clicks": Budget(None, "clicks"),
    "scribbles": Budget(None, "scribbles"),
    "boxes": Budget(None, "boxes"),
    "few_masks": Budget("drawn", None),
    "few_masks+unlabelled": Budget("drawn", "unlabelled"),
    "few_masks+tags": Budget("drawn", "tags"),
    "few_masks+boxes": Budget("drawn", "boxes"),
    "suggested_masks+unlabelled": Budget("suggested", "unlabelled"),
}
