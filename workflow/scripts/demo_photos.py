from holistic.datasets.demo import SCENES, render
from holistic.jobs.job import Job
from holistic.report.painting import save_picture
from holistic.store.atomic import atomic

job = Job(snakemake)
with atomic(job.output.photos) as folder:
    for scene in SCENES:
        save_picture(folder / f"{scene}.png", render("unseen", scene, 0)[0])
