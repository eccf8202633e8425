from holistic.jobs.job import Job
from holistic.unaries.stacking import Opinions, Stacker

job = Job(snakemake)
opinions, stacker = job.images("opinions", Opinions), job.held_out("stackers", Stacker)
job.write_each(opinions, lambda name: stacker(name)(opinions[name]))
