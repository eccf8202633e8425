import numpy as np

from holistic.detection.detections import Detections
from holistic.detection.rescoring import fit_rescorers, gather_candidates
from holistic.jobs.job import Job
from holistic.sample import Sample, object_positions
from holistic.segments.regions import Regions
from holistic.unaries.unary import Unary

job = Job(snakemake)
segments, unary = job.training("segments", Regions), job.training("unary", Unary)
detections = job.training("detections", Detections) or [Detections.join([])] * len(segments)
proposed = np.array(object_positions(job.classes) if job.settings["propose"] else [], np.int64)
candidates = [
    gather_candidates(*image, proposed) for image in zip(detections, segments, unary, strict=True)
]
truth = [sample.boxes for sample in job.training("samples", Sample)]
job.write(
    *fit_rescorers(
        candidates, truth, job.fold, len(job.classes), proposed, job.settings["candidates"]
    )
)
