"""Finding a data set's files, and reading them as text."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from holistic.datasets.walking import is_stray
from holistic.errors import InputError


def require(path: Path, what: str) -> Path:
    if not path.exists():
        raise InputError(f"{path}: not found; it should be {what}")
    return path


def find_folder(root: Path, name: str, depth: int = 3) -> Path | None:
    """The nearest folder of that name in any letter case, since archives nest differently."""
    level = [root]
    for _ in range(depth):
        level = [
            Path(item.path)
            for folder in level
            for item in sorted(os.scandir(folder), key=lambda item: item.name)
            if item.is_dir() and not is_stray(item.name)
        ]
        for folder in level:
            if folder.name.casefold() == name.casefold():
                return folder
    return None


def require_folder(root: Path, name: str) -> Path:
    if found := find_folder(root, name):
        return found
    raise InputError(f"{root}: holds no folder named {name}")


def some(names: Collection[str], most: int = 5, separator: str = ", ") -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return separator.join(islice(names, most)) + more


@contextmanager
def parsing(place: object, what: str) -> Iterator[None]:
    """Report a missing field or a value of the wrong type as a fault of the file at `place`."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{place}: is not usable {what} (a record has no {error})") from None
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{place}: is not usable {what} ({error})") from None


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it with that encoding") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON ({error})") from None


def read_xml(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.parse(path).getroot()
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: is not valid XML ({error})") from None


def read_yaml_as_text(path: Path) -> Any:
    """Every value stays a string, since a class may be called `no`."""
    try:
        return yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: is not valid YAML ({error})") from None
