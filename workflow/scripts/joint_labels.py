from holistic.evaluation.budgets import budget_tables
from holistic.evaluation.outcomes import Outcome
from holistic.jobs.reports import ReportJob
from holistic.report.joint_figures import labels_figure

job = ReportJob(snakemake)
whole = [*job.records("whole", Outcome), *job.records("whole_pixels", Outcome)]
runs = job.by_file("outcomes", Outcome)
table, gains = budget_tables(runs, whole, job.classes, job.settings["seed"])
labels_figure(job.output.figure, table)
job.write_table("labels_gains", gains, note="budgets_gains")
job.write_table("labels", table, note="budgets")
