"""Black and white pictures, one for each class or each object of a photo."""

import re
from collections.abc import Iterable
from pathlib import Path

from holistic.datasets.names import image_id
from holistic.datasets.tools.drawings import Drawing, Export, Outline, class_name
from holistic.datasets.tools.rasters import PictureFile
from holistic.errors import InputError
from holistic.store.fingerprint import files_fingerprint

_FIELDS = {"{photo}": "(?P<photo>[^/]+)", "{class}": "(?P<name>[^/]+)", "*": "[^/]*"}


def fitting(pattern: str, paths: Iterable[Path], root: Path) -> dict[Path, re.Match[str]]:
    """The files whose path, less its suffix, fits a pattern such as `masks/{class}/{photo}`."""
    if pattern.count("{photo}") != 1 or pattern.count("{class}") > 1:
        raise InputError(f"`masks` is '{pattern}', but must be like masks/{{class}}/{{photo}}")
    pieces = re.split(r"(\{photo\}|\{class\}|\*)", pattern)
    expression = re.compile("".join(_FIELDS.get(piece) or re.escape(piece) for piece in pieces))
    return {path: found for path in paths if (found := expression.fullmatch(image_id(path, root)))}


def read(files: dict[Path, re.Match[str]], root: Path) -> Export:
    """Without `{class}` in the pattern, each file is one object of a single class."""
    outlines: dict[tuple[str, ...], list[Outline]] = {}
    objects = not any("name" in found.groupdict() for found in files.values())
    for path, found in files.items():
        before = found.string[: found.start("photo")]
        name = "object" if objects else class_name(found["name"])
        if not objects and found.start("name") < found.start("photo"):
            before = found.string[: found.start("name")]
        photo = before.rpartition("/")[0] + "/" + found["photo"]
        # The photo may lie in a folder of its own name.
        names = (f"{photo}/{found['photo']}".lstrip("/"), photo.lstrip("/"))
        picture = PictureFile(path, files_fingerprint([path]))
        outlines.setdefault(names, []).append(Outline(name, "raster", raster=picture))
    drawings = [
        Drawing(root, names, None, own, finished=True, objects=objects)
        for names, own in outlines.items()
    ]
    names_used = {outline.name for own in outlines.values() for outline in own}
    return Export(drawings, stuff=set() if objects else names_used)
