from holistic.evaluation.tasks import cascade_tables
from holistic.jobs.cascade_report import CascadeReportJob

job = CascadeReportJob(snakemake)
table, gains = cascade_tables(job.wildcards.study, job.task_results(), job.settings["seed"])
job.write_table("gains", gains)
job.write_table("table", table)
