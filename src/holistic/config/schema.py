"""The whole config file as types, and checking a user's overlay against them."""

import difflib
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError

from holistic.datasets.options import DatasetOptions
from holistic.errors import refuse
from holistic.settings import Section, Settings, Text, Whole, section, setting

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
_MayBeEmpty = BeforeValidator(lambda given: given or {})


class Source(Section):
    url: Text = Field(description="where to fetch an archive")
    checksum: Text | None = setting(None, "such as `sha256:...`")
    into: Text | None = setting(None, "the subfolder to unpack it into")
    only: Text | None = setting(None, "a pattern of the files to take")


class DatasetEntry(DatasetOptions):
    settings: Settings = section(Settings)
    predict: Text | None = setting(None, "the folder that the target `<name>_predictions` labels")
    prediction_shards: Whole = setting(8, "how many jobs share that folder", ge=1, le=10_000)
    sources: list[Source] = setting([], "what the target `<name>_download` fetches")


class CascadeEntry(Section):
    event: Name | None = setting(None, "the data set of the event task")
    depth: Name | None = setting(None, "the data set of the depth task")
    scene: Name | None = setting(None, "the data set of the scene task")
    saliency: Name | None = setting(None, "the data set of the saliency task")
    objects: Name | None = setting(None, "the data set that trains the event module's detectors")
    settings: Settings = section(Settings)


class Config(Settings):
    """The user's overlay on the packaged defaults. docs/config.md explains each key."""

    features: Literal["classic", "deep"] = setting(
        "classic", "hand-crafted features, or `deep` for a frozen backbone"
    )
    data_dir: Text = setting("data", "a data set's `path` defaults to `<data_dir>/<name>`")
    results_dir: Text = setting("results", "where everything is written", pattern=r"^[^{}]*$")
    evaluate_on: Literal["test", "validation"] = setting(
        "test",
        "`validation` scores the `val` images, or a quarter of the training images, "
        "and writes under `validation/`",
    )
    backbone: Text = setting(
        "facebook/dinov2-small",
        "a hub name or local folder of a vision transformer with safetensors weights",
    )
    backbone_revision: Text = setting("main", "the model records the commit that this resolves to")
    backbone_precision: Literal["int8", "float32"] = setting(
        "int8", "of DINOv2's matrix products on a processor; or `float32`"
    )
    backbone_side: Whole = setting(448, "the long side of the backbone's input", ge=28, le=1024)
    backbone_cascade_side: Whole = setting(
        280, "the side of its square input in cascades", ge=28, le=1024
    )
    datasets: Annotated[dict[Name, DatasetEntry], _MayBeEmpty] = setting({}, "data sets by name")
    cascades: Annotated[dict[Name, CascadeEntry], _MayBeEmpty] = setting({}, "cascades by name")

    @property
    def backbone_source(self) -> tuple[str, str, str]:
        """What `find_backbone` takes."""
        return self.backbone, self.backbone_revision, self.backbone_precision


def _keys_at(place: tuple[int | str, ...]) -> list[str]:
    """The keys that the section at a place in the config may have."""
    schema = Config.model_json_schema()
    node = schema
    for key in place:
        if "properties" in node:
            node = node["properties"][key]
        else:
            node = node.get("items") or next(iter(node["patternProperties"].values()))
        node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    return list(node["properties"])


def _problems(error: ValidationError) -> Iterator[str]:
    for problem in error.errors():
        place = problem["loc"]
        path = ".".join(str(part) for part in place if part != "[key]") or "the file"
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(str(place[-1]).lower(), _keys_at(place[:-1]), 1)
            yield f"{path}: no such key" + (f"; did you mean {close[0]}?" if close else "")
        elif problem["type"] == "missing":
            yield f"{path}: is missing"
        elif problem["type"] == "model_type":
            yield f"{path}: {problem['input']!r} should be a mapping of keys to values"
        else:
            cause = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            yield f"{path}: {problem['input']!r} {cause.replace('String should', 'should')}"


def checked(config: Any) -> dict[str, Any]:
    """The keys that `config` gives, with their values typed. All problems are raised at once."""
    try:
        given = Config.model_validate(config).model_dump(exclude_unset=True)
    except ValidationError as error:
        refuse("The config cannot be used", _problems(error))
        raise
    for entries in (given.get("datasets", {}), given.get("cascades", {})):
        for name, entry in entries.items():
            entries[name] = {key: value for key, value in entry.items() if value is not None}
    return given
