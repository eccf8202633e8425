from holistic.datasets.task_splits import TaskRole
from holistic.evaluation.heads import head_outcomes
from holistic.jobs.cascades import CascadeJob
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.tasks.heads import fit_task_head

job = CascadeJob(snakemake)
task = job.wildcards.task
roles = job.records("task_roles", TaskRole)
training, scored = (job.part(roles, task, part) for part in ("train", "test"))
run = FEATURE_SETS[job.wildcards.features].head_pass()
head = fit_task_head(task, training.samples, training.images.features, **job.settings, run=run)
job.write("outcomes", *head_outcomes(head, scored))
job.write("head", head)
