from holistic.cascade.stack import Stack
from holistic.jobs.job import Job
from holistic.report.cascade_figures import bars_figure, task_graph_figure
from holistic.store.parquet import read_frame

job = Job(snakemake)
bars_figure(job.output.bars, read_frame(job.input.table))
task_graph_figure(job.output.graph, {stack.target: stack for stack in job.records("stacks", Stack)})
