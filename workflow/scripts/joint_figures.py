from holistic.evaluation.methods import Labelling
from holistic.evaluation.outcomes import Outcome
from holistic.jobs.job import Job
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.report.joint_figures import (
    best_and_worst,
    confusion_figure,
    curve_figure,
    gallery_row,
    tree_figure,
)
from holistic.report.painting import save_picture, sheet
from holistic.sample import Sample
from holistic.store.parquet import read_frame
from holistic.unaries.pixels import PixelScores

job = Job(snakemake)
curves, model = read_frame(job.paths("curves")[0]), job.record("model", JointModel)
for name in ("thresholds", "training_time", "inference_time"):
    curve_figure(job.output[name], curves, name)
confusion_figure(job.output.confusion, read_frame(job.input.confusion), job.classes)
tree_figure(job.output.presence_tree, model.tree, job.classes)

for gallery, names in zip(
    ("best", "worst"), best_and_worst(job.records("outcomes", Outcome)), strict=True
):
    samples, pixels = job.images("samples", Sample, names), job.images("scores", PixelScores, names)
    evidence = job.images("evidence", Evidence, names)
    joint = job.images("labellings", Labelling, names)
    rows = [
        gallery_row(samples[n], job.classes, model.table.scenes, pixels[n], evidence[n], joint[n])
        for n in names
    ]
    save_picture(job.output[gallery], sheet(rows))
