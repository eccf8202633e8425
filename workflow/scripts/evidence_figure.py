from holistic.detection.detections import Detections
from holistic.jobs.job import Job
from holistic.joint.cooccurrence import PresenceTree, SceneTable
from holistic.pipeline.feature_sets import FEATURE_SETS
from holistic.report.joint_figures import scene_table_figure, shapes_figure, tree_figure

job = Job(snakemake)
stages = FEATURE_SETS[job.wildcards.features].stages()
masks = stages.shape_masks(
    job.record("models", stages.models), job.records("detections", Detections)
)
draw, subject = {
    "presence_tree": (tree_figure, job.record("trees", PresenceTree)),
    "scene_table": (scene_table_figure, job.record("tables", SceneTable)),
    "shapes": (shapes_figure, masks),
}[job.wildcards.figure]
draw(job.output.figure, subject, job.classes)
job.write_receipt("The receipt of a figure.")
