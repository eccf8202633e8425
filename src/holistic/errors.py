"""The one exception that means "fix your input" rather than "report a bug"."""

from collections.abc import Iterable


class InputError(ValueError):
    """A file or setting cannot be used. The message names it and the cause."""


def refuse(subject: str, problems: Iterable[str]) -> None:
    """Raise one error that lists every problem, if there are any."""
    if lines := [f"\n  - {problem}" for problem in problems]:
        raise InputError(f"{subject}:{''.join(lines)}")
