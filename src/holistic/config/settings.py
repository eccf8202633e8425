"""The user's config: checked against the schema, and laid over the packaged defaults."""

import difflib
import functools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from holistic.datasets.files import read_text
from holistic.errors import InputError, refuse
from holistic.store.fingerprint import PACKAGE

WORKFLOW = (
    PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1] / "workflow"
)
USER_CONFIG = Path("config/config.yaml")

Settings = dict[str, Any]


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(read_text(path), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not valid YAML ({error})") from None


@functools.cache
def defaults() -> Settings:
    return read_yaml(PACKAGE / "config" / "defaults.yaml")


@functools.cache
def _schema() -> Settings:
    return read_yaml(WORKFLOW / "schemas" / "config.schema.yaml")


def reserved_names() -> set[str]:
    """A data set's name is also a target, so it cannot be a rule's."""
    files = [WORKFLOW / "Snakefile", *WORKFLOW.glob("rules/*.smk")]
    return {
        name
        for path in files
        for name in re.findall(r"^rule (\w+):", read_text(path), re.MULTILINE)
    }


def overlay(*layers: Mapping[str, Any]) -> Settings:
    """Later layers win, key by key at any depth."""
    merged: Settings = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            merged[key] = (
                overlay(below, value)
                if isinstance(value, dict) and isinstance(below, dict)
                else value
            )
    return merged


def nested(key: str, value: Any) -> Settings:
    """`a.b` and 1 as `{"a": {"b": 1}}`."""
    return functools.reduce(lambda inner, name: {name: inner}, reversed(key.split(".")), value)


def lookup(settings: Mapping[str, Any], key: str) -> Any:
    return functools.reduce(lambda inner, name: inner[name], key.split("."), settings)


def _typed(value: Any, schema: Mapping[str, Any]) -> Any:
    """Snakemake's `--config` leaves nested values as text, and YAML does the same with 1e-3."""
    kinds = schema.get("type", "string")
    if value is None and kinds == "object":
        return {}
    if isinstance(value, dict):
        other = schema.get("additionalProperties") or {}
        return {
            str(k): _typed(v, schema.get("properties", {}).get(k, other)) for k, v in value.items()
        }
    if isinstance(value, list):
        return [_typed(item, schema.get("items", {})) for item in value]
    if isinstance(value, str) and "string" not in kinds:
        words = {"true": True, "false": False, "null": None, "none": None}
        number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", value, re.IGNORECASE)
        value = float(value) if number else words.get(value.lower(), value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _problems(config: Settings) -> Iterator[str]:
    for error in jsonschema.Draft202012Validator(_schema()).iter_errors(config):
        path = "".join(f"{part}." for part in error.absolute_path)
        if error.validator != "additionalProperties":
            yield f"{path.rstrip('.') or 'the file'}: {error.message}"
            continue
        known = dict(error.schema).get("properties", {})
        for key in sorted(set(error.instance) - set(known)):
            close = difflib.get_close_matches(key.lower(), known, 1)
            yield f"{path}{key}: no such key" + (f"; did you mean {close[0]}?" if close else "")


def checked(config: Any) -> Settings:
    typed = _typed(config, _schema())
    refuse("The config cannot be used", _problems(typed))
    return typed
