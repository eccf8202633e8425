from holistic.evaluation.measures import joint_table, unscored
from holistic.evaluation.outcomes import Outcome
from holistic.jobs.reports import ReportJob

job = ReportJob(snakemake)
name = job.wildcards.table
outcomes = job.by_file("outcomes", Outcome)
frame = joint_table(name, outcomes, job.classes, job.settings["seed"])
job.write_table("table", frame, unscored(name, outcomes))
