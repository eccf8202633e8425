from holistic.cascade.stack import Stack
from holistic.evaluation.tasks import TaskOutcome
from holistic.jobs.job import Job
from holistic.report.cascade_figures import map_gallery, task_confusion_figure, weights_figure
from holistic.sample import Sample
from holistic.seeds import stable_hash
from holistic.tasks.target import Modules

job = Job(snakemake)
outcomes = job.records("baselines", TaskOutcome) + job.records("outcomes", TaskOutcome)
if outcomes[0].true:
    task_confusion_figure(
        job.output.results, [o for o in outcomes if o.method == "sparse_ccm_feedback"]
    )
else:
    names = sorted({outcome.id for outcome in outcomes}, key=stable_hash)[:5]
    map_gallery(job.output.results, list(job.images("samples", Sample, names).values()), outcomes)
weights_figure(job.output.weights, job.record("stack", Stack), job.record("modules", Modules))
