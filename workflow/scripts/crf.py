from holistic.jobs.job import Job
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.joint.evidence import Evidence, Truth
from holistic.joint.training import TrainingSet, train_joint

job = Job(snakemake)
data = TrainingSet(
    job.training("evidence", Evidence),
    job.training("truth", Truth),
    job.fold,
    job.records("trees", PresenceTree),
    job.records("tables", SceneTable),
)
model, learned = train_joint(data, job.classes, job.settings)
job.write(model, to="model")
job.write(learned, to="learning")
