from holistic.cascade.training import Training
from holistic.evaluation.studies import run_study, study_rows
from holistic.jobs.cascades import CascadeJob
from holistic.tasks.target import task_data
from holistic.tasks.variants import VariantTrainer

job = CascadeJob(snakemake)
target = job.wildcards.task
roles, datasets = job.split()
data, axes = task_data(target, {t: job.part(roles, t, "train") for t in datasets}, datasets)
table = {method: Training(**own) for method, own in job.settings["rows"].items()}
outcomes, stacks = run_study(
    VariantTrainer(target, data, axes, job.settings["seed"]),
    study_rows(job.wildcards.study, table),
    job.part(roles, target, "test"),
)
job.write("stacks", *stacks)
job.write("outcomes", *outcomes)
