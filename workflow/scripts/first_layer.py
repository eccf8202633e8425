from holistic.datasets.task_splits import task_roles
from holistic.evaluation.tasks import first_layer_outcomes
from holistic.jobs.cascades import CascadeJob
from holistic.tasks.inputs import TASKS
from holistic.tasks.target import fit_modules

job = CascadeJob(snakemake)
target = job.wildcards.task
seed = job.settings["seed"]
sets = job.task_sets()
roles = task_roles(sets, target, job.wildcards.split)
training = {task: job.part(roles, task, "train") for task in TASKS if task in sets}
modules, stacking = fit_modules(target, training, {task: sets[task].name for task in sets}, seed)
scored = job.part(roles, target, "test")
job.write("roles", *roles)
job.write("stacking", stacking)
job.write("outcomes", *first_layer_outcomes(modules, training[target], scored, seed))
job.write("modules", modules)
