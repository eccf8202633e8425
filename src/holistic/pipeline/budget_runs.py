"""Training and scoring a model on a budget of labels: every phase after `describe`, in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from holistic.datasets.ingest import check_of
from holistic.dense.scale import Scale
from holistic.evaluation.budgets import BUDGETS
from holistic.evaluation.outcomes import CONTROL, Outcome, pixel_outcome
from holistic.folds import Role, members
from holistic.joint.training import fit_joint
from holistic.parallel import tracked_map
from holistic.pipeline.budgets import within_budget
from holistic.pipeline.describe import Described
from holistic.pipeline.evidence import observe
from holistic.pipeline.feature_sets import FeatureSet
from holistic.pipeline.fitting import fit_stages, taught_by_crf, with_dense_head
from holistic.pipeline.pixels import Tiling, decode, pixel_probabilities
from holistic.progress import step
from holistic.sample import Category
from holistic.settings import EvidenceSettings, JointSettings


def budget_outcomes(
    features: FeatureSet,
    classes: Sequence[Category],
    roles: Mapping[str, Role],
    photos: Described,
    settings: EvidenceSettings,
    scale: Scale | None,
    crf: JointSettings,
    variant: str,
    draw: int,
) -> list[Outcome]:
    """The joint model's, and those of a control that has no CRF, in training or after."""
    budget = BUDGETS[variant]
    whole = {name: photos.samples[name] for name in members(roles, "train")}
    samples = within_budget(replace(photos, samples=whole), classes, budget, draw, settings.seed)
    own_roles = {
        name: replace(roles[name], part="unlabelled")
        if sample.is_partial and budget.others == "unlabelled"
        else roles[name]
        for name, sample in samples.items()
    }
    checks = {name: check_of(sample, len(classes)) for name, sample in samples.items()}
    settings = settings.model_copy(update={"seed": settings.seed + draw})
    trained = replace(photos, samples=samples)
    with step(0.25):
        stages = fit_stages(features, classes, own_roles, checks, trained, settings, scale)
    with step(0.3, "dense head"):
        control = fitted = with_dense_head(stages, features, trained, scale)
    with step(0.3, "dense head"):
        if scale and stages.teaching.has_guesses and settings.teach_by_crf:
            fitted = with_dense_head(taught_by_crf(stages), features, trained, scale)
    with step(0.05):
        joint, _ = fit_joint(fitted.training_set, classes, crf)

    def score(name: str) -> list[Outcome]:
        sample = photos.samples[name]
        observed = observe(features, stages.models, sample, photos.descriptions[name])
        seen = observed.overview(sample.full_shape)
        tiling = Tiling.of(photos.tiles(name), seen.image)
        answers = {
            "full": decode(joint, fitted.dense, seen, tiling)[0],
            CONTROL: pixel_probabilities(control.dense, seen, tiling),
        }
        return [
            pixel_outcome(name, (method, variant), found.classes.best()[0], sample.full_mask)
            for method, found in answers.items()
        ]

    with step(0.1, "scoring"):
        return [outcome for pair in tracked_map(score, members(roles, "test")) for outcome in pair]
