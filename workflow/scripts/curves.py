from holistic.crf.learning import Learned
from holistic.evaluation.curves import curve_images, threshold_points, time_points
from holistic.features.scores import PixelScores
from holistic.jobs.job import Job
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.report.joint_figures import curve_figure, write_curves
from holistic.sample import Sample
from holistic.segments.regions import Regions

job = Job(snakemake)
names = curve_images(job.roles)
samples = list(job.images("samples", Sample, names).values())
pixels = list(job.images("pixel_scores", PixelScores, names).values())
segments = list(job.images("segments", Regions, names).values())
evidence = list(job.images("evidence", Evidence, names).values())
models = job.record("models", FEATURE_SETS[job.wildcards.features].stages().models)
model, learned = job.record("model", JointModel), job.record("learning", Learned)
points = [
    *threshold_points(samples, pixels, models.segmenter),
    *time_points(samples, segments, evidence, model, learned),
]
curves = write_curves(job.output.curves, points)
for name in curves["curve"].unique():
    curve_figure(job.output[name], curves, name)
