"""`holistic predict`: a saved model on files and folders."""

import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from holistic.datasets.photos import turn_for
from holistic.errors import InputError
from holistic.parallel import limit_libraries, thread_count, thread_map
from holistic.pipeline.model import Model
from holistic.report.exports.formats import chosen_exports
from holistic.report.naming import given_photos
from holistic.report.output import Answer, adding_to

_PHOTOS_A_THREAD = 8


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

        def answer(path: Path) -> Answer | InputError:
            try:
                photo = model.read(path)
            except InputError as error:
                return error
            with turn_for(photo.shape[0] * photo.shape[1]):
                return output.save(path, photo.image, model.predict(photo))

        step = _PHOTOS_A_THREAD * thread_count()
        for start in range(0, len(paths), step):
            for result in thread_map(answer, paths[start : start + step]):
                progress.update()
                if isinstance(result, InputError):
                    progress.write(f"Skipped {result}", sys.stderr)
                    failed += 1
                else:
                    output.add(result)
    print(f"Labelled {len(paths) - failed} of {len(paths)} images into {out}")
    return not failed
