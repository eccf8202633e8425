from pathlib import Path

from holistic.cascade.stack import Stack
from holistic.evaluation.tasks import cascade_tables
from holistic.jobs.cascade_report import CascadeReportJob
from holistic.report.cascade_figures import bars_figure
from holistic.report.cascade_weights import task_graph_figure, written_stack
from holistic.report.summary import cascade_summary, write_summary

job = CascadeReportJob(snakemake)
results = job.task_results()
table, gains = cascade_tables("cascade", results, job.settings["seed"])
job.write_table("cascade", table)
job.write_table("gains", gains)
bars_figure(job.output.bars, table)
written = [stack for _, stacks in results if (stack := written_stack(stacks))]
task_graph_figure(job.output.task_graph, job.records("stacks", Stack), written)
summary = cascade_summary(job.title, table, job.settings["rows"][-1])
write_summary(
    Path(job.output.summary_text).parent, summary, "task_graph", "The links that were kept"
)
