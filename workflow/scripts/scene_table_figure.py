from holistic.jobs.job import Job
from holistic.joint.cooccurrence import SceneTable
from holistic.report.joint_figures import scene_table_figure

job = Job(snakemake)
scene_table_figure(job.output.figure, job.record("tables", SceneTable), job.classes)
