from holistic.detection.detections import Detections
from holistic.evaluation.methods import baseline_outcomes
from holistic.jobs.job import Job
from holistic.joint.cooccurrence import SceneTable
from holistic.joint.evidence import Evidence
from holistic.sample import Sample
from holistic.segments.regions import Regions
from holistic.unaries.pixels import PixelScores

job = Job(snakemake)
samples, pixels = job.scored("samples", Sample), job.scored("scores", PixelScores)
segments, evidence = job.scored("segments", Regions), job.scored("evidence", Evidence)
detections, scenes = job.scored("detections", Detections), job.record("tables", SceneTable).scenes
job.write(
    *(
        outcome
        for name, sample in samples.items()
        for outcome in baseline_outcomes(
            sample,
            job.classes,
            scenes,
            pixels[name],
            segments[name],
            evidence[name],
            detections.get(name),
        )
    )
)
