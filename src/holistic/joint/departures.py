"""Where the default CRF departs from Yao et al.'s, in the order that the ladder adds them.

docs/papers.md gives the reason for each.
"""

from typing import Any

from holistic.settings import JointSettings

PRINTED_TAU = 20.0
"""That of the paper's best model."""
_IN_THE_CRF: dict[str, dict[str, Any]] = {
    "scene_given_classes": {},
    "area_weights": {"area_power": 0.0},
    "tree_counts": {"counts": "ones", "decode": "marginal", "epsilon": 1.0},
    "box_bias": {},
    "scaled_loss": {},
    "class_balance": {"balance": 0.0},
    "clipped_unary": {},
    "shared_weights": {},
    "class_biases": {},
    "prior_weights": {},
    "presence_evidence": {"link_segments": False},
    "mutual_information": {},
    "held_out_counts": {},
    "scene_score": {},
    "learned_tau": {"tau": PRINTED_TAU},
    "centred_shapes": {},
    "exclusion": {},
}
"""Each departure, with the value that any of the users' settings has before it."""
IN_THE_EVIDENCE = ("ward_regions", "stacked_unary", "rescorer", "proposals")
DEPARTURES = (*_IN_THE_CRF, *IN_THE_EVIDENCE, "pixel_shift")


def with_departures(settings: JointSettings, count: int) -> JointSettings:
    """The paper's settings, but for the first `count` departures towards the given ones."""
    printed = DEPARTURES[count:]
    changes: dict[str, Any] = {"printed": list(printed)}
    for name in printed:
        changes |= _IN_THE_CRF.get(name, {})
    if "pixel_shift" in printed:
        changes["loyalty"] = None
    return settings.model_copy(update=changes)
