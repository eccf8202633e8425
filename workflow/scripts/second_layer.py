from holistic.cascade.feedback import train_stack
from holistic.cascade.first_layer import StackingSet
from holistic.cascade.training import Training
from holistic.datasets.task_splits import TaskRole
from holistic.evaluation.outcomes import row_key
from holistic.evaluation.tasks import second_layer_outcomes
from holistic.jobs.cascades import CascadeJob
from holistic.tasks.target import Modules

job = CascadeJob(snakemake)
stack, _ = train_stack(job.record("stacking", StackingSet), Training(**job.settings))
scored = job.part(job.records("task_roles", TaskRole), job.wildcards.task, "test")
row = row_key(job.wildcards.row)
job.write("outcomes", *second_layer_outcomes(job.record("modules", Modules), stack, row, scored))
job.write("stack", stack)
