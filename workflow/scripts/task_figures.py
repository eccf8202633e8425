from holistic.cascade.stack import Stack
from holistic.evaluation.tasks import TaskOutcome
from holistic.jobs.job import Job
from holistic.report.cascade_figures import gallery_images, results_figure, weights_figure
from holistic.sample import Sample
from holistic.tasks.target import Modules

job = Job(snakemake)
outcomes = job.records("outcomes", TaskOutcome)
samples = job.images("samples", Sample, gallery_images(outcomes))
results_figure(job.output.results, list(samples.values()), outcomes)
weights_figure(job.output.weights, job.record("stack", Stack), job.record("modules", Modules))
job.write_receipt("The receipt of a task's two figures.")
