"""The outcomes of each task's own baseline, from observed photos."""

from collections.abc import Mapping, Sequence

from holistic.evaluation.methods import baseline_outcomes
from holistic.evaluation.outcomes import Outcome
from holistic.parallel import thread_map
from holistic.pipeline.stages import Observation
from holistic.sample import Category, Sample


def score_baselines(
    classes: Sequence[Category],
    scenes: Sequence[str],
    samples: Mapping[str, Sample],
    observations: Mapping[str, Observation],
    ablations: bool,
) -> list[Outcome]:
    def of_photo(name: str) -> list[Outcome]:
        photo = observations[name]
        observed = photo.pixels, photo.regions, photo.evidence, photo.detections
        return list(baseline_outcomes(samples[name], classes, scenes, *observed, ablations))

    return [outcome for outcomes in thread_map(of_photo, samples) for outcome in outcomes]
