from holistic.cascade.stack import Stack
from holistic.evaluation.tasks import RowStack, TaskOutcome
from holistic.jobs.job import Job
from holistic.report.cascade_figures import gallery_images, results_figure
from holistic.report.cascade_weights import weights_figure, written_stack
from holistic.sample import Sample
from holistic.tasks.target import Modules

job = Job(snakemake)
outcomes = job.records("outcomes", TaskOutcome)
samples = list(job.images("samples", Sample, gallery_images(outcomes)).values())
results_figure(job.output.results, samples, outcomes)
written = written_stack(job.records("study_stacks", RowStack))
weights_figure(
    job.output.weights,
    written or job.record("stack", Stack),
    job.record("modules", Modules).classes,
    samples,
    "as written" if written else "saved model",
)
job.write_receipt("The receipt of a task's two figures.")
