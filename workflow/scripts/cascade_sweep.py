from holistic.evaluation.tasks import cascade_tables
from holistic.jobs.cascade_report import CascadeReportJob

job = CascadeReportJob(snakemake)
table, _ = cascade_tables("sweep", job.task_results(), job.settings["seed"])
job.write_table("sweep", table)
