"""Reading config files, and laying one over another."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from holistic.datasets.files import read_text
from holistic.errors import InputError
from holistic.store.fingerprint import PACKAGE

USER_CONFIG = Path("config/config.yaml")


def read_yaml(path: Path) -> Any:
    """As YAML 1.2, where `no` is a word and a key may not stand twice."""
    try:
        return YAML(typ="safe", pure=True).load(read_text(path))
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        cause = " ".join(str(error).split("To suppress")[0].split())
        raise InputError(f"{path}: is not valid YAML ({cause})") from None


def user_config() -> Any:
    return read_yaml(USER_CONFIG) if USER_CONFIG.exists() else None


@functools.cache
def packaged() -> dict[str, Any]:
    """The public data sets and the papers' cascades."""
    return read_yaml(PACKAGE / "config" / "defaults.yaml")


def overlay(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, key by key at any depth."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            both_sections = isinstance(value, dict) and isinstance(below, dict)
            merged[key] = overlay(below or {}, value) if both_sections else value
    return merged
