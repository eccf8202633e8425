from holistic.evaluation.outcomes import AS_WRITTEN, row_key
from holistic.jobs.studies import StudyJob
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.pipeline.printed import Study
from holistic.settings import EvidenceSettings, JointSettings

job = StudyJob(snakemake)
training = job.seen("train")
study = Study(
    job.classes,
    training + job.seen("test"),
    len(training),
    job.records("trees", PresenceTree),
    job.records("tables", SceneTable),
    job.typed(EvidenceSettings),
    job.settings["context_boxes"],
)
rows = {row_key(name): JointSettings(**own) for name, own in job.settings["rows"]}
detectors = study.detectors() if job.wildcards.study == AS_WRITTEN else []
job.write("outcomes", *detectors, *study.crfs(rows))
