from holistic.crf.learning import Learned
from holistic.evaluation.curves import curve_images, threshold_points, time_points
from holistic.features.scores import PixelScores
from holistic.folds import members
from holistic.jobs.job import Job
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.report.joint_figures import curve_figure, write_curves
from holistic.sample import Sample
from holistic.segments.boundaries import fit_boundaries
from holistic.segments.regions import Regions

job = Job(snakemake)
names = curve_images(job.roles)
samples = list(job.images("samples", Sample, names).values())
pixels = list(job.images("pixel_scores", PixelScores, names).values())
segments = list(job.images("segments", Regions, names).values())
evidence = list(job.images("evidence", Evidence, names).values())
training = list(job.images("samples", Sample, members(job.roles, "train")).values())
model, learned = job.record("model", JointModel), job.record("learning", Learned)
points = [
    *threshold_points(samples, pixels, fit_boundaries(training, None, job.settings["seed"])),
    *time_points(samples, segments, evidence, model, learned),
]
curves = write_curves(job.output.curves, points)
for name in curves["curve"].unique():
    curve_figure(job.output[name], curves, name)
