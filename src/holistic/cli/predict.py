"""`holistic predict`: a saved model on files and folders."""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from holistic.datasets.photos import Photo
from holistic.errors import InputError
from holistic.parallel import limit_libraries, thread_count, thread_map
from holistic.pipeline.model import Model
from holistic.report.exports.formats import chosen_exports
from holistic.report.naming import given_photos
from holistic.report.output import Answer, adding_to

_PHOTOS_A_THREAD = 8
_LARGE_PIXELS = 25_000_000

Read = tuple[Path, Photo | InputError]


def _in_turns(photos: Sequence[Read]) -> Iterator[list[Read]]:
    """Threads share small photos, and the tiles of one large photo at a time."""

    def is_large(pair: Read) -> bool:
        return isinstance(pair[1], Photo) and math.prod(pair[1].shape) > _LARGE_PIXELS

    for large, group in itertools.groupby(photos, is_large):
        run = list(group)
        yield from ([pair] for pair in run) if large else [run]


def predict_files(
    folder: Path, arguments: Sequence[Path], out: Path, tools: Sequence[str], coco: bool
) -> bool:
    """Whether every image could be read. One that cannot is reported, and the rest are done."""
    limit_libraries()
    wanted = given_photos(arguments, out)
    model = Model.load(folder)
    if (tools or coco) and model.kind != "joint":
        raise InputError(f"{folder}: is a cascade, which has no masks or boxes to export")
    exports = chosen_exports(tools, coco, model.classes)
    paths, failed = list(wanted), 0
    with (
        adding_to(out, model, exports, wanted) as output,
        tqdm(total=len(paths), unit="image", disable=None) as progress,
    ):

        def answer(path: Path, photo: Photo | InputError) -> Answer | InputError:
            if isinstance(photo, InputError):
                return photo
            try:
                found = model.pipeline(photo, path)
            except InputError as error:
                return error
            return output.save(path, photo.image, found)

        def read(path: Path) -> Photo | InputError:
            try:
                return model.read(path)
            except InputError as error:
                return error

        step = _PHOTOS_A_THREAD * thread_count()
        for start in range(0, len(paths), step):
            batch = paths[start : start + step]
            photos = list(zip(batch, thread_map(read, batch), strict=True))
            for group in _in_turns(photos):
                for result in thread_map(lambda pair: answer(*pair), group):
                    progress.update()
                    if isinstance(result, InputError):
                        progress.write(f"Skipped {result}", sys.stderr)
                        failed += 1
                    else:
                        output.add(result)
    print(f"Labelled {len(paths) - failed} of {len(paths)} images into {out}")
    return not failed
