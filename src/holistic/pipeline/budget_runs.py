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
from holistic.pipeline.evidence import fit_evidence, observe
from holistic.pipeline.feature_sets import FeatureSet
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
    row: tuple[str, str],
    draw: int,
) -> list[Outcome]:
    """`row` names the method and the budget. The control has no CRF, in training or after."""
    budget, has_crf = BUDGETS[row[1]], row[0] != CONTROL
    whole = {name: photos.samples[name] for name in members(roles, "train")}
    samples = within_budget(replace(photos, samples=whole), classes, budget, draw, settings.seed)
    own_roles = {
        name: replace(roles[name], part="unlabelled")
        if sample.is_partial and budget.others == "unlabelled"
        else roles[name]
        for name, sample in samples.items()
    }
    checks = {name: check_of(sample, len(classes)) for name, sample in samples.items()}
    settings = settings.model_copy(update={"teach_by_crf": has_crf, "seed": settings.seed + draw})
    with step(0.8):
        trained = replace(photos, samples=samples)
        fitted = fit_evidence(features, classes, own_roles, checks, trained, settings, scale)
    with step(0.05):
        joint = fit_joint(fitted.training_set, classes, crf)[0] if has_crf else None

    def score(name: str) -> Outcome:
        sample = photos.samples[name]
        observed = observe(features, fitted.models, sample, photos.descriptions[name])
        seen = observed.overview(sample.full_shape)
        where = fitted.dense, seen, Tiling.of(photos.tiles(name), seen.image)
        found = decode(joint, *where)[0] if joint else pixel_probabilities(*where)
        return pixel_outcome(name, row, found.classes.best()[0], sample.full_mask)

    with step(0.15, "scoring"):
        return tracked_map(score, members(roles, "test"))
