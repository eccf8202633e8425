from holistic.evaluation.tasks import first_layer_outcomes
from holistic.jobs.cascades import CascadeJob
from holistic.tasks.target import fit_modules

job = CascadeJob(snakemake)
target = job.wildcards.task
seed = job.settings["seed"]
roles, datasets = job.split()
training = {task: job.part(roles, task, "train") for task in datasets}
modules, stacking = fit_modules(target, training, datasets, seed)
scored = job.part(roles, target, "test")
job.write("roles", *roles)
job.write("stacking", stacking)
job.write("outcomes", *first_layer_outcomes(modules, training[target], scored, seed))
job.write("modules", modules)
