from holistic.dense.scale import Scale
from holistic.folds import members
from holistic.jobs.observations import ObservingJob
from holistic.pipeline.budget_runs import budget_outcomes
from holistic.settings import EvidenceSettings, JointSettings

job = ObservingJob(snakemake)
outcomes = budget_outcomes(
    job.features,
    job.classes,
    job.roles,
    job.described(members(job.roles, "train", "test")),
    job.typed(EvidenceSettings),
    Scale(**job.settings["scale"]) if job.settings["scale"] else None,
    JointSettings(**job.settings["crf"]),
    job.wildcards.budget,
    int(job.wildcards.draw),
)
job.write("outcomes", *outcomes)
