from holistic.detection.part_model import PartModels
from holistic.detection.rescoring import Rescorer
from holistic.detection.votes import BoxVoter
from holistic.features.vocabulary import Vocabulary
from holistic.jobs.job import Job
from holistic.joint.model import JointModel
from holistic.learners.linear import Linear
from holistic.learners.network import Network
from holistic.pipeline.joint import ClassicParts, DeepParts, JointPipeline
from holistic.scenes.classifier import SceneClassifier
from holistic.scenes.pyramid import Dictionary
from holistic.segments.hierarchy import Segmenter
from holistic.store.models import write_model
from holistic.unaries.stacking import Stacker
from holistic.unaries.textonboost import TextonBoost

job = Job(snakemake)
classic = deep = None
if job.wildcards.features == "classic":
    classic = ClassicParts(
        job.record("vocabulary", Vocabulary),
        job.record("pixel_classifiers", TextonBoost),
        job.record("region_classifiers", Linear),
        job.record("stackers", Stacker),
        job.record("dictionary", Dictionary),
        job.optional("detector", PartModels),
    )
else:
    deep = DeepParts(
        job.settings["backbone_side"],
        job.record("pixel_classifiers", Network),
        job.optional("detector", BoxVoter),
    )
pipeline = JointPipeline(
    job.classes,
    job.settings["side"],
    classic,
    deep,
    job.record("segmenter", Segmenter),
    job.record("scene_classifiers", SceneClassifier),
    job.record("rescorers", Rescorer),
    job.record("model", JointModel),
)
about = {
    "kind": "joint",
    "features": job.wildcards.features,
    "classes": {category.index: category.name for category in job.classes},
    "scenes": pipeline.scene_classifier.scenes,
    "settings": job.settings["config"],
}
write_model(job.output.model, pipeline, about, *job.paths("backbone"))
