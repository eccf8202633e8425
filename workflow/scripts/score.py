from holistic.evaluation.outcomes import row_key
from holistic.features.scores import PixelScores
from holistic.folds import members
from holistic.jobs.observations import ObservingJob
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.pipeline.pixels import Dense
from holistic.pipeline.scoring import score_joint
from holistic.segments.regions import Regions

job = ObservingJob(snakemake)
labellings, outcomes = score_joint(
    row_key(job.wildcards.row),
    job.classes,
    job.record("model", JointModel),
    job.optional("dense", Dense),
    job.described(members(job.roles, "test")),
    job.images("pixel_scores", PixelScores),
    job.images("segments", Regions),
    job.images("evidence", Evidence),
)
job.write_images("labellings", labellings)
job.write("outcomes", *outcomes)
