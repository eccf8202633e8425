from holistic.features.vocabulary import WordMaps
from holistic.folds import chosen, cross_fit
from holistic.jobs.job import Job
from holistic.sample import Sample
from holistic.unaries.textonboost import fit_textonboost

job = Job(snakemake)
samples, inputs = job.training("samples", Sample), job.training("descriptors", WordMaps)
classes = len(job.classes)
job.write(
    *cross_fit(
        lambda kept: fit_textonboost(
            chosen(samples, kept), chosen(inputs, kept), classes, **job.settings
        ),
        job.fold,
    )
)
