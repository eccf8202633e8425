from holistic.crf.learning import Learned
from holistic.evaluation.curves import MOST_IMAGES, threshold_points, time_points
from holistic.folds import members
from holistic.jobs.job import Job
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.report.joint_figures import write_curves
from holistic.sample import Sample
from holistic.seeds import stable_hash
from holistic.segments.hierarchy import Segmenter
from holistic.segments.regions import Regions
from holistic.unaries.pixels import PixelScores

job = Job(snakemake)
names = sorted(members(job.roles, "test"), key=stable_hash)[:MOST_IMAGES]
samples, pixels, segments, evidence = (
    list(job.images(name, kind, names).values())
    for name, kind in (
        ("samples", Sample),
        ("scores", PixelScores),
        ("segments", Regions),
        ("evidence", Evidence),
    )
)
points = [
    *threshold_points(samples, pixels, job.record("segmenter", Segmenter)),
    *time_points(
        samples,
        segments,
        evidence,
        job.record("model", JointModel),
        job.record("learning", Learned),
    ),
]
write_curves(job.output.curves, points)
