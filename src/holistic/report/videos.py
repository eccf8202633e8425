"""A video's counts by frame, and its overlay."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from holistic.errors import InputError
from holistic.parallel import streamed_map
from holistic.pipeline.model import Model
from holistic.report.predictions import Writing, counts_row, overlay
from holistic.store.sheets import csv_text

_USUAL_RATE = 25.0
"""Frames a second, for a file that states none."""
_MOST_IN_LEGEND = 24


def _frames(capture: cv2.VideoCapture) -> Iterator[tuple[float, np.ndarray]]:
    """Each one's time in seconds, and its RGB pixels."""
    while (frame := capture.read()[1]) is not None:
        yield capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)


def save_video(writing: Writing, path: Path, model: Model) -> None:
    """Frames are decoded, labelled and written at once, and only a few are held."""
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    # One legend serves all frames, so that they have one size.
    legend = range(len(model.classes) if len(model.classes) <= _MOST_IN_LEGEND else 0)

    def label(frame: tuple[float, np.ndarray]) -> tuple[dict[str, float], np.ndarray]:
        found = model.pipeline(photo := model.read(frame[1]), frame[1])
        picture, _ = overlay(photo.image, found, model.classes, legend)
        even = np.pad(picture, [*((0, side % 2) for side in picture.shape[:2]), (0, 0)], "edge")
        return {"seconds": round(frame[0], 3), **counts_row(found)}, even[..., ::-1]

    answers = streamed_map(label, _frames(capture))
    if (first := next(answers, None)) is None:
        raise InputError(f"{path}: is not a video that can be read")
    rate, size = capture.get(cv2.CAP_PROP_FPS) or _USUAL_RATE, first[1].shape[1::-1]
    with (
        writing(".overlay.mp4") as video,
        writing(".counts.csv") as counts,
        counts.open("w", encoding="utf-8", newline="") as sheet,
    ):
        writer = cv2.VideoWriter(str(video.absolute()), cv2.VideoWriter.fourcc(*"mp4v"), rate, size)
        if not writer.isOpened():
            raise InputError(f"{path}: its overlay cannot be written at {rate:g} frames a second")
        sheet.write(csv_text([["frame", *first[0]]]))
        for number, (row, picture) in enumerate(itertools.chain([first], answers)):
            sheet.write(csv_text([[number, *row.values()]]))
            writer.write(np.ascontiguousarray(picture))
        writer.release()
