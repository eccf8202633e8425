"""Adding to the user's config file, with its comments and layout kept."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from holistic.datasets.files import read_text
from holistic.store.atomic import write_text


def add_to_config(path: Path, name: str, entry: dict[str, Any], features: str | None) -> None:
    editor, text = YAML(), read_text(path) if path.exists() else ""
    editor.preserve_quotes, editor.width = True, 4096
    config = editor.load(text)
    # The parser drops a file that holds only comments.
    head, config = (
        ("", config) if config is not None else (text.rstrip() + "\n" if text.strip() else "", {})
    )
    if features:
        config["features"] = features
    if not config.get("datasets"):
        config["datasets"] = {}
    config["datasets"][name] = entry
    editor.dump(config, written := io.StringIO())
    write_text(path, head + written.getvalue())
