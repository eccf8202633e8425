"""Adding to the user's config file, with its comments and layout kept."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import SingleQuotedScalarString

from holistic.datasets.files import read_text
from holistic.store.atomic import write_text

_FLAGS_IN_YAML_1_1 = ("y", "n", "yes", "no", "on", "off")


def _as_text(value: Any) -> Any:
    """Snakemake reads `--configfile` as YAML 1.1, where a bare `no` is false."""
    is_flag = isinstance(value, str) and value.lower() in _FLAGS_IN_YAML_1_1
    return SingleQuotedScalarString(value) if is_flag else value


def add_to_config(path: Path, name: str, entry: dict[str, Any], features: str | None) -> None:
    editor = YAML()
    editor.preserve_quotes = True
    editor.width = 4096
    text = read_text(path) if path.exists() else ""
    config, comments = editor.load(text), ""
    if config is None:  # The parser drops a file that holds only comments.
        config, comments = {}, text.rstrip() + "\n" if text.strip() else ""
    if features:
        config["features"] = features
    if not config.get("datasets"):
        config["datasets"] = {}
    config["datasets"][_as_text(name)] = {key: _as_text(value) for key, value in entry.items()}
    editor.dump(config, written := io.StringIO())
    write_text(path, comments + written.getvalue())
