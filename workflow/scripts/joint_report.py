from holistic.jobs.joint_report import JointReportJob

job = JointReportJob(snakemake)
job.write_tables()
job.write_figures()
job.write_summary()
