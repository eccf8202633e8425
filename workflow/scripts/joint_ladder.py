from holistic.evaluation.measures import ladder_tables
from holistic.evaluation.outcomes import Outcome
from holistic.jobs.reports import ReportJob

job = ReportJob(snakemake)
ladder, gains = ladder_tables(job.by_file("outcomes", Outcome), job.classes, job.settings["seed"])
job.write_table("ladder_gains", gains)
job.write_table("ladder", ladder)
