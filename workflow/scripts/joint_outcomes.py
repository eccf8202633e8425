from holistic.evaluation.methods import judge_joint
from holistic.jobs.job import Job
from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel
from holistic.parallel import thread_map
from holistic.sample import Sample
from holistic.segments.regions import Regions
from holistic.store.parquet import write_by_id
from holistic.unaries.pixels import PixelScores

job = Job(snakemake)
samples, pixels = job.scored("samples", Sample), job.scored("scores", PixelScores)
segments, evidence = job.scored("segments", Regions), job.scored("evidence", Evidence)
model, row = job.record("model", JointModel), job.settings["row"]
judged = thread_map(
    lambda name: judge_joint(
        row, model, samples[name], pixels[name], segments[name], evidence[name]
    ),
    samples,
)
write_by_id(job.output.labellings, {outcome.id: labelling for labelling, outcome in judged})
job.write(*(outcome for _, outcome in judged), to="outcomes")
