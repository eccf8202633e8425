import functools
import inspect
import re
import time

from holistic.config import targets
from holistic.config.rows import SAVED_CASCADE, SAVED_JOINT
from holistic.datasets.files import some
from holistic.datasets.shards import SHARD_PATTERN, SPLIT_PATTERN, model_split
from holistic.jobs.currency import backdate, is_outdated
from holistic.jobs.events import effort_of, job_name
from holistic.jobs.memory import Needs, machine_megabytes
from holistic.jobs.recipes import Recipes
from holistic.parallel import has_accelerator
from holistic.jobs.superseded import remove_superseded
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.store.atomic import write_text

FEATURES = project.config.features
RESULTS = project.results.as_posix()
ENVIRONMENT = str(Path(workflow.basedir, "envs", "holistic.yaml"))
DATASETS = "|".join(project.datasets)
CASCADES = "|".join(project.cascades)
CLOCK = Path(".snakemake/holistic/clock")

recipes = Recipes(project)
needs = Needs(project)


wildcard_constraints:
    name="|".join(project.names),
    dataset=DATASETS,
    features="|".join(FEATURE_SETS),
    task="event|depth|scene|saliency",
    split=SPLIT_PATTERN,
    shard=SHARD_PATTERN,
    row="[^/]+",


include: "functions/paths.smk"
include: "functions/jobs.smk"
include: "functions/joint.smk"
include: "functions/cascade.smk"
include: "functions/runs.smk"
