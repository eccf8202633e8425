from holistic.features.patches import Patches
from holistic.folds import chosen, cross_fit
from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.unaries.patch_classifier import fit_patch_classifier

job = Job(snakemake)
samples, inputs = job.training("samples", Sample), job.training("descriptors", Patches)
classes = len(job.classes)
job.write(
    *cross_fit(
        lambda kept: fit_patch_classifier(
            chosen(samples, kept), chosen(inputs, kept), classes, **job.settings
        ),
        job.fold,
    )
)
