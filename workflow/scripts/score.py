from holistic.evaluation.methods import score_joint
from holistic.evaluation.outcomes import row_key
from holistic.features.scores import PixelScores
from holistic.jobs.job import Job
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.sample import Sample
from holistic.segments.regions import Regions

job = Job(snakemake)
labellings, outcomes = score_joint(
    row_key(job.wildcards.row),
    job.record("model", JointModel),
    job.scored("samples", Sample),
    job.images("pixel_scores", PixelScores),
    job.images("segments", Regions),
    job.images("evidence", Evidence),
)
job.write_images("labellings", labellings)
job.write("outcomes", *outcomes)
