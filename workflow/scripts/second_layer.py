from holistic.cascade.feedback import train_stack
from holistic.cascade.first_layer import Evidence
from holistic.evaluation.tasks import task_outcomes
from holistic.jobs.task_job import TaskJob
from holistic.tasks.target import Modules

job = TaskJob(snakemake)
settings = {key: job.settings[key] for key in ("all_features", "sparse", "rounds", "seed")}
stack, _ = train_stack(job.record("evidence", Evidence), penalty=job.settings["lambda"], **settings)
job.write(stack, to="stack")
modules, scored, outcomes = job.record("modules", Modules), job.part(job.wildcards.task, "test"), []
if scored.samples:
    scores = modules.scores(modules.inputs(scored.images), stack)
    outcomes = task_outcomes(modules, job.settings["row"], list(scored.samples.values()), scores)
job.write(*outcomes, to="outcomes")
