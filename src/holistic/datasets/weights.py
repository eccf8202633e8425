"""Fetching a backbone's weights from a model hub or a local folder."""

import json
import shutil
from pathlib import Path

from holistic.errors import InputError
from holistic.store.atomic import atomic, write_text
from holistic.store.fingerprint import files_fingerprint

_FILES = ("*config.json", "*.safetensors", "*.safetensors.index.json")


def weight_files(folder: Path) -> list[Path]:
    return [path for pattern in _FILES for path in sorted(folder.glob(pattern))]


def fetch_backbone(name: str, revision: str, target: str) -> None:
    """Only JSON and safetensors files are taken, since they cannot carry code."""
    from huggingface_hub import snapshot_download  # Part of the deep extra.

    if (source := Path(name).expanduser()).is_dir():
        revision = f"local-{files_fingerprint(weight_files(source))}"
    else:
        try:
            source = Path(snapshot_download(name, revision=revision, allow_patterns=list(_FILES)))
        except (OSError, ValueError) as error:
            raise InputError(
                f"backbone {name}: is no folder, and could not be downloaded ({error})"
            ) from None
        revision = source.name
    if not any(path.suffix == ".safetensors" for path in weight_files(source)):
        raise InputError(f"backbone {name}: has no weights in the safetensors format")
    with atomic(target) as partial:
        write_text(partial / "source.json", json.dumps({"name": name, "revision": revision}))
        for path in weight_files(source):
            shutil.copyfile(path, partial / path.name)
