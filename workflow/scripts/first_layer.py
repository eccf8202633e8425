from holistic.evaluation.tasks import first_layer_outcomes
from holistic.jobs.task_job import TaskJob
from holistic.tasks.inputs import TASKS
from holistic.tasks.target import fit_modules

job = TaskJob(snakemake)
target, datasets, seed = job.wildcards.task, job.settings["tasks"], job.settings["seed"]
training = {task: job.part(task, "train") for task in TASKS if task in datasets}
modules, evidence = fit_modules(target, training, datasets, seed)
job.write(modules, to="modules")
job.write(evidence, to="evidence")
scored = job.part(target, "test")
job.write(
    *(first_layer_outcomes(modules, training[target], scored, seed) if scored.samples else []),
    to="outcomes",
)
