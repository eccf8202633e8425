"""Labelling many photos and videos into a folder, and going on where an earlier call stopped."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from holistic.datasets.photos import Photo
from holistic.datasets.suffixes import is_video
from holistic.errors import InputError
from holistic.parallel import streamed_map
from holistic.pipeline.model import Model
from holistic.report.exports.formats import chosen_exports
from holistic.report.output import Answer, adding_to
from holistic.report.videos import save_video
from holistic.store.fingerprint import PACKAGE, checksum, digest

_LARGE_PIXELS = 25_000_000

Step = Answer | InputError | None
"""What became of a file. None if it was done before."""


def label_files(
    folder: Path, wanted: dict[Path, PurePosixPath], out: Path, tools: Sequence[str], coco: bool
) -> Iterator[bool | InputError]:
    """For each file: whether the model in `folder` labelled it now, or else why it could not.

    Each thread reads, labels and writes a photo of its own. Large photos and videos are left to
    the main thread, which shares their tiles or frames among all.
    """
    model = Model.load(folder)
    if model.kind != "joint" and (tools or coco or any(map(is_video, wanted))):
        raise InputError(
            f"{folder}: is a cascade, which has no masks to export or objects to count"
        )
    exports = chosen_exports(tools, coco, model.classes)
    files = [folder / "model.json", folder / "model.parquet", *sorted(PACKAGE.rglob("*.py"))]
    job = digest([*map(checksum, files), *sorted(set(tools)), str(coco)])
    with adding_to(out, model, exports, wanted, job) as output:

        def finish(path: Path, photo: Photo | None) -> Step:
            try:
                if photo is None:
                    save_video(output.writing_for(path), path, model)
                    return output.answer(path, {}, [])
                return output.save(path, photo.image, model.pipeline(photo, path))
            except InputError as error:
                return error

        def start(path: Path) -> Step | Callable[[], Step]:
            if output.is_done(path):
                return None
            try:
                photo = None if is_video(path) else model.read(path)
            except InputError as error:
                return error
            is_large = photo is None or math.prod(photo.shape) > _LARGE_PIXELS
            return functools.partial(finish, path, photo) if is_large else finish(path, photo)

        for started in streamed_map(start, wanted):
            step = started() if callable(started) else started
            if isinstance(step, Answer):
                output.add(step)
            yield step if isinstance(step, InputError) else step is not None
