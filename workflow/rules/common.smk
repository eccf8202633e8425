import dataclasses
import functools
import re

from holistic.config.project import require_deep_extra
from holistic.datasets.shards import (
    SHARD_PATTERN,
    SPLIT_PATTERN,
    entries_fingerprint,
    model_split,
    scored_splits,
    shard_entries,
    splits_fingerprint,
)
from holistic.datasets.weights import weight_files
from holistic.folds import FOLDS
from holistic.jobs.stages import stage_parameter
from holistic.jobs.superseded import remove_other_shards, remove_other_splits
from holistic.store.fingerprint import PACKAGE, digest, files_fingerprint

FEATURES = project.config["features"]
RESULTS = Path(project.config["results_dir"]).expanduser().as_posix()
ENVIRONMENT = str(Path(workflow.basedir, "envs", "holistic.yaml"))
DEEP_ENVIRONMENT = str(Path(workflow.basedir, "envs", "deep.yaml"))
BACKBONE = f"{RESULTS}/_backbone"
TABLE_FORMATS = ("parquet", "md", "tex", "html")


wildcard_constraints:
    name="|".join([*project.datasets, *project.cascades]),
    dataset="|".join(project.datasets),
    features="classic|deep",
    task="event|depth|scene|saliency",
    split=SPLIT_PATTERN,
    shard=SHARD_PATTERN,
    fold=r"-?\d+",
    row="[^/]+",
    table=r"\w+",


def step(path):
    """An intermediate that no fitted model informs."""
    return f"{RESULTS}/{{name}}/{{features}}/steps/{path}.parquet"


def fitted(path):
    """An intermediate of one split."""
    return step(f"{{split}}/{path}")


def result(path):
    """Tables, figures and models. Those of validation runs are kept apart."""
    return f"{RESULTS}/{{name}}/{{features}}/{'validation/' * project.validating}{path}"


def scoring(path):
    """An intermediate of all the scored splits."""
    return step(f"{project.config['evaluate_on']}_{path}")


def log_of(output):
    return re.sub(r"(?<={features}.)(steps.)?(.*?)(\.parquet)?$", r"logs/\2.log", output)


def fill(pattern, w, **values):
    """The pattern at a job's wildcards, for every combination of `values`."""
    return expand(pattern, **{**w, **values})


def plain_errors(function):
    """Report bad input by its message alone."""

    @functools.wraps(function)
    def guarded(w):
        try:
            return function(w)
        except InputError as error:
            raise WorkflowError(str(error)) from None

    return guarded


def shard_names(name, features, parts):
    return [shard for shard in project.shards(name, features) if shard.startswith(parts)]


def shards(pattern, parts=("train",), **values):
    """A file for each shard of some parts of the data set: train, test or boxes."""
    return lambda w: fill(pattern, w, shard=shard_names(w.name, w.features, parts), **values)


def scored_parts(name, features, task=None):
    return ("test",) if project.splits(name, features, task) == ["test"] else ("train",)


def scored_shards(pattern):
    return lambda w: shards(pattern, scored_parts(w.name, w.features))(w)


def of_first_split(pattern):
    """Figures show the first scored split."""

    def files(w):
        parts, splits = scored_parts(w.name, w.features), project.splits(w.name, w.features)
        names = shard_names(w.name, w.features, parts) if "{shard}" in pattern else ""
        return fill(pattern, w, split=splits[0], shard=names or [""], row="full", fold=FOLDS[-1])

    return files


def of_saved_split(pattern):
    return lambda w: fill(
        pattern,
        w,
        split=model_split(project.splits(w.name, w.features)),
        row="full",
        fold=FOLDS[-1],
    )


def when(condition, files):
    """The files, or none for jobs that have no use for them."""
    return lambda w: (files(w) if callable(files) else fill(files, w)) if condition(w) else []


def classic(w):
    return w.features == "classic"


def deep(w):
    return w.features == "deep"


def has_objects(w):
    return project.has_objects(w.name)


def stage(script, *keys, more=None, **by_features):
    """A rule's one parameter: a hash of its code, the settings named by `keys`, and `more(w)`."""

    def parameter(w):
        features = w.get("features", FEATURES)
        settings = project.settings(w.name, features) if w.get("name") else project.config
        wanted = [*keys, *by_features.get(features, ())]
        return stage_parameter(
            script.format(features=features), settings, wanted, more(w) if more else {}
        )

    return parameter


include: "functions/datasets.smk"
include: "functions/joint.smk"
include: "functions/cascade.smk"
include: "functions/report.smk"
include: "functions/targets.smk"
include: "functions/superseded.smk"
