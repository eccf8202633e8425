"""How far a long job has come, for whoever listens.

A job is divided into named steps, and a step among the items of its main loop. Each piece reports
its share of the whole as it ends, so the reports add up to 1 however many threads make them.
"""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

Listener = Callable[[str, float], None]
"""Told the current step's title, and a further share of the job that is done."""


@dataclass
class _Piece:
    listener: Listener
    title: str
    share: float
    unreported: float


_current: ContextVar[_Piece | None] = ContextVar("piece", default=None)
_lock = threading.Lock()


def listen(listener: Listener, title: str) -> None:
    """Treat all that this thread does from now on as one job."""
    _current.set(_Piece(listener, title, 1.0, 1.0))


def _take(piece: _Piece, fraction: float) -> float:
    with _lock:
        share = min(fraction * piece.share, piece.unreported)
        piece.unreported -= share
    return share


@contextmanager
def step(fraction: float, title: str | None = None) -> Iterator[None]:
    """The work inside is that fraction of the enclosing step, or of the job."""
    if (outer := _current.get()) is None:
        yield
        return
    share = _take(outer, fraction)
    piece = _Piece(outer.listener, title or outer.title, share, share)
    piece.listener(piece.title, 0.0)
    token = _current.set(piece)
    try:
        yield
    finally:
        _current.reset(token)
    piece.listener(piece.title, _take(piece, 1.0))


def advance(fraction: float) -> None:
    """A further fraction of the current step is done."""
    if piece := _current.get():
        piece.listener(piece.title, _take(piece, fraction))


def track[Item](items: Collection[Item], fraction: float = 1.0) -> Iterator[Item]:
    """The items of a loop that is that fraction of the current step."""
    for item in items:
        yield item
        advance(fraction / len(items))
