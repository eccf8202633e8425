from holistic.detection.detections import Detections
from holistic.detection.part_model import PartModels
from holistic.jobs.job import Job
from holistic.report.joint_figures import mean_shapes, shapes_figure

job = Job(snakemake)
shapes = mean_shapes(list(job.images("detections", Detections).values()), job.classes)
for detector in job.records("detector", PartModels):
    for component in detector.components:
        rows, columns, _ = component.proposal.shape
        shapes.setdefault(job.classes[component.label].name, []).append(
            (component.shape, rows / columns)
        )
shapes_figure(job.output.figure, shapes)
