from holistic.evaluation.tasks import cascade_table
from holistic.jobs.cascade_report import CascadeReportJob

job = CascadeReportJob(snakemake)
job.write_table("sweep", cascade_table("sweep", job.task_results(), job.settings["seed"]))
