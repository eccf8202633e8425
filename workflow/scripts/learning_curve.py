from holistic.evaluation.curves import learning_point
from holistic.evaluation.outcomes import Outcome
from holistic.folds import Role
from holistic.jobs.job import Job
from holistic.report.joint_figures import curve_figure, write_curves

job = Job(snakemake)
points = [
    learning_point(features, roles, outcomes)
    for features in job.settings["sizes"]
    for roles, outcomes in zip(
        job.by_file(f"{features}_roles", Role),
        job.by_file(f"{features}_outcomes", Outcome),
        strict=True,
    )
]
curve_figure(job.output.figure, write_curves(job.output.curve, points), "learning_curve")
