from holistic.evaluation.curves import accuracies
from holistic.evaluation.outcomes import Outcome
from holistic.folds import Role, members
from holistic.jobs.job import Job
from holistic.report.joint_figures import curve_figure, write_curves
from holistic.sample import VOID
from holistic.store.parquet import read_by_id, read_records

job = Job(snakemake)
points, half = [], len(job.input.outcomes) // 2
for index, (roles, outcomes) in enumerate(
    zip(job.input.roles_by_split, job.input.outcomes, strict=True)
):
    count = len(members(read_by_id(roles, Role), "train"))
    confusions = [outcome.confusion for outcome in read_records(outcomes, Outcome)]
    points.append(
        (
            "learning_curve",
            "classic" if index < half else "deep",
            count,
            *accuracies(confusions, VOID),
        )
    )
curve_figure(job.output.figure, write_curves(job.output.curve, points), "learning_curve")
