"""Fitting the detectors whose counts the event module reads."""

from collections.abc import Mapping, Sequence

from holistic.folds import Role
from holistic.pipeline.classic import fit_detector
from holistic.sample import Category, Sample, object_positions
from holistic.settings import EvidenceSettings
from holistic.tasks.event import ObjectCounter, fit_counter


def counted_classes(classes: Sequence[Category], counted: Sequence[str]) -> dict[int, str]:
    """The name at each position of the object classes that `counted` names."""
    wanted = {name.casefold() for name in counted}
    names = {k: classes[k].name for k in object_positions(classes)}
    return {k: name for k, name in names.items() if name.casefold() in wanted}


def fit_object_counter(
    names: dict[int, str],
    roles: Mapping[str, Role],
    samples: Mapping[str, Sample],
    settings: EvidenceSettings,
) -> ObjectCounter:
    """Part models for the classes in `names`. Inner fold 0 is kept out to set their thresholds."""
    seen = [sample for name, sample in samples.items() if roles[name].fold != 0]
    unseen = [sample for name, sample in samples.items() if roles[name].fold == 0]
    detector = fit_detector(seen, names, settings.detection, settings.seed)
    return fit_counter(detector, unseen, settings.seed)
