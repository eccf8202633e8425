"""The shards of the folder that the target `<name>_predictions` labels."""

from pathlib import Path, PurePosixPath

from holistic.datasets.suffixes import VIDEO_SUFFIXES
from holistic.datasets.walking import IMAGE_SUFFIXES, walk
from holistic.errors import InputError
from holistic.seeds import stable_hash


def prediction_shards(folder: Path, count: int) -> dict[str, dict[Path, PurePosixPath]]:
    """Each shard's files with their names. A file's shard does not depend on the other files, and
    namesakes such as `a.jpg` and `a.png` share one, where their outputs get different stems.
    """
    shards: dict[str, dict[Path, PurePosixPath]] = {}
    for path in walk(folder, IMAGE_SUFFIXES | VIDEO_SUFFIXES):
        name = PurePosixPath(path.relative_to(folder).as_posix())
        key = ascii(str(name.parent / name.name.partition(".")[0]).casefold())
        shards.setdefault(f"{stable_hash(key) % count + 1}of{count}", {})[path] = name
    if not shards:
        raise InputError(f"{folder}: holds no photos to label; the config's `predict` names it")
    return dict(sorted(shards.items()))
