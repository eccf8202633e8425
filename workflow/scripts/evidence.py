from holistic.detection.detections import Detections
from holistic.detection.rescoring import Rescorer
from holistic.jobs.job import Job
from holistic.joint.evidence import gather_evidence, gather_truth
from holistic.sample import Sample
from holistic.scenes.classifier import SceneClassifier, SceneFeatures
from holistic.segments.regions import Regions
from holistic.store.parquet import write_by_id
from holistic.unaries.unary import Unary

job = Job(snakemake)
samples, segments = job.images("samples", Sample), job.images("segments", Regions)
unary, features = job.images("unary", Unary), job.images("features", SceneFeatures)
detections, none = job.images("detections", Detections), Detections.join([])
classifier = job.held_out("scene_classifiers", SceneClassifier)
rescorer = job.held_out("rescorers", Rescorer)

evidence = {
    name: gather_evidence(
        segments[name],
        unary[name],
        features[name],
        detections.get(name, none),
        classifier(name),
        rescorer(name),
    )
    for name in samples
}
write_by_id(job.output.evidence, evidence)
job.write_each(
    [name for name in samples if job.roles[name].part == "train"],
    lambda name: gather_truth(
        samples[name], classifier(name).scenes, segments[name], evidence[name]
    ),
    to="truth",
)
