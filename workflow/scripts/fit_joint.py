from holistic.folds import training_folds
from holistic.jobs.job import Job
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Evidence, TrainingSet, Truth
from holistic.joint.training import fit_joint
from holistic.settings import JointSettings

job = Job(snakemake)
data = TrainingSet(
    job.records("evidence", Evidence),
    job.records("truth", Truth),
    training_folds(job.roles),
    job.records("trees", PresenceTree),
    job.records("tables", SceneTable),
)
model, learned = fit_joint(data, job.classes, job.typed(JointSettings))
job.write("learning", learned)
job.write("model", model)
