"""Finding a backbone's weights on a model hub or in a local folder, and copying them."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from holistic.errors import InputError
from holistic.store.atomic import atomic, write_text
from holistic.store.fingerprint import files_fingerprint

_FILES = ("*config.json", "*.safetensors", "*.safetensors.index.json")
_LONGEST_WAIT = 24 * 3600
"""Seconds. The hub's client crashes if the environment asks it to wait over 24 days."""


def weight_files(folder: Path) -> list[Path]:
    return [path for pattern in _FILES for path in sorted(folder.glob(pattern))]


@dataclass(frozen=True)
class BackboneFiles:
    """A `folder` of weights, the `name` and exact `revision` that they were found under, and the
    `precision` that they run in on a processor.
    """

    folder: Path
    name: str
    revision: str
    precision: str

    @classmethod
    def of_copy(cls, folder: Path) -> BackboneFiles:
        """Those that `copy_to` wrote."""
        try:
            source = json.loads((folder / "source.json").read_bytes())
            return cls(
                folder, source["name"], source["revision"], source.get("precision", "float32")
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / 'source.json'}: is missing or damaged ({error})") from None

    @property
    def source(self) -> dict[str, str]:
        return {"name": self.name, "revision": self.revision, "precision": self.precision}

    def copy_to(self, target: str | Path) -> None:
        with atomic(target) as partial:
            write_text(partial / "source.json", json.dumps(self.source))
            for path in weight_files(self.folder):
                shutil.copyfile(path, partial / path.name)


def find_backbone(name: str, revision: str, precision: str) -> BackboneFiles:
    """Only JSON and safetensors files are downloaded, since they cannot carry code."""
    if (folder := Path(name).expanduser()).is_dir():
        revision = f"local-{files_fingerprint(weight_files(folder))}"
    else:
        from huggingface_hub import constants, snapshot_download  # Part of the extras.

        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
        try:
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=list(_FILES)))
        except (OSError, ValueError) as error:
            raise InputError(
                f"backbone {name}: is no folder, and could not be downloaded ({error})"
            ) from None
        revision = folder.name
    if not any(path.suffix == ".safetensors" for path in weight_files(folder)):
        raise InputError(f"backbone {name}: has no weights in the safetensors format")
    return BackboneFiles(folder, name, revision, precision)
