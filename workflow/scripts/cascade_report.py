from pathlib import Path

from holistic.cascade.stack import Stack
from holistic.evaluation.tasks import cascade_table
from holistic.jobs.cascade_report import CascadeReportJob
from holistic.report.cascade_figures import bars_figure, task_graph_figure
from holistic.report.summary import cascade_summary, write_summary

job = CascadeReportJob(snakemake)
results = job.task_results()
table = cascade_table("cascade", results, job.settings["seed"])
job.write_table("cascade", table)
job.write_table("gains", cascade_table("gains", results, job.settings["seed"]))
bars_figure(job.output.bars, table)
task_graph_figure(
    job.output.task_graph, {stack.target: stack for stack in job.records("stacks", Stack)}
)
summary = cascade_summary(job.title, table, job.settings["rows"][-1])
write_summary(
    Path(job.output.summary_text).parent, summary, "task_graph", "The links that were kept"
)
