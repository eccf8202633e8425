"""Which potentials changed an image's answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from holistic.joint.evidence import Evidence
from holistic.joint.model import JointModel

_GROUPS = {
    "segment and super-segment agreement": ("agreement",),
    "class presence": ("presence_link", "presence_segment_link"),
    "class co-occurrence": ("presence_tree",),
    "scene and class": ("scene_class", "scene_never"),
    "box shape": ("shape",),
    "box and class": ("box_link",),
    "box exclusion": ("box_exclusion",),
}


def explain(model: JointModel, evidence: Evidence, names: Sequence[str]) -> Iterator[str]:
    """For each group of potentials, how the answer would differ without it."""
    answer = model.infer(evidence)
    for group, prefixes in _GROUPS.items():
        off = np.array([name.startswith(prefixes) for name in model.crf.weight_names])
        crf = replace(model.crf, weights=model.crf.weights * ~off)
        without = replace(model, crf=crf).infer(evidence)
        moved = np.zeros((len(names),) * 2)
        np.add.at(
            moved,
            (without.segment, answer.segment),
            evidence.area * (without.segment != answer.segment),
        )
        effects = [
            f"{moved[a, b]:.1%} of the image from {names[a]} to {names[b]}"
            for a, b in np.argwhere(moved)
        ]
        effects += [
            f"a {names[evidence.label[row]]} box {'on' if answer.on[row] else 'off'}"
            for row in np.flatnonzero(answer.on != without.on)
        ]
        if answer.scene != without.scene:
            effects.append(f"the scene from {without.scene} to {answer.scene}")
        yield f"{group}: {'turned ' + '; '.join(effects) if effects else 'changed nothing'}"
