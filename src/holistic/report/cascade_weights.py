"""The figures of a second layer's weights (Figures 5 to 7 of Li et al.)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from holistic.cascade.kernel_machine import KERNEL
from holistic.cascade.stack import Link, Stack
from holistic.cascade.views import COARSE
from holistic.evaluation.cascade_rows import AS_WRITTEN, CASCADE
from holistic.evaluation.tasks import RowStack
from holistic.features.grid import resize
from holistic.report.charts import chart, matrix, node
from holistic.sample import Sample

_MAPS = ("depth", "saliency")
_BASES = ("level", "row", "row²", "column²")
_MOST_CLASSES = 12
"""Attribute maps are drawn for so many classes, those with the largest weights."""
_TILE = 96
_GAP = 8


def written_stack(stacks: Sequence[RowStack]) -> Stack | None:
    """The first split's second layer of the paper's full model, if that was built."""
    return next((s.stack for s in stacks if (s.method, s.variant) == (CASCADE, AS_WRITTEN)), None)


def _attribute_maps(
    axes: Any, link: Link, names: Sequence[str], photos: Mapping[str, np.ndarray]
) -> None:
    """For each class, an example photo over the weights given to each region of a map."""
    shown = np.sort(np.argsort(-np.abs(link.weights).sum(axis=0), kind="stable")[:_MOST_CLASSES])
    reach = np.abs(link.weights).max()
    lefts = (_TILE + _GAP) * np.arange(len(shown))
    for left, k in zip(lefts, shown, strict=True):
        across = (left, left + _TILE)
        if names[k] in photos:
            photo = resize(photos[names[k]], (_TILE, _TILE)).clip(0, 255).astype(np.uint8)
            axes.imshow(photo, extent=(*across, _TILE + _GAP, 2 * _TILE + _GAP))
        weights = link.weights[:, k].reshape(COARSE, -1)
        image = axes.imshow(weights, "RdBu_r", vmin=-reach, vmax=reach, extent=(*across, 0, _TILE))
    axes.set(xlim=(0, lefts[-1] + _TILE), ylim=(0, 2 * _TILE + _GAP), yticks=[], frame_on=False)
    axes.set_xticks(lefts + _TILE / 2, [names[k] for k in shown], rotation=20, ha="right")
    axes.figure.colorbar(image, shrink=0.7)


def _weight_bars(axes: Any, links: Sequence[Link], names: Mapping[str, Sequence[str]]) -> None:
    """The weights that are not zero, of a second layer with one output."""
    weights = {}
    for link in links:
        values = link.weights.reshape(len(link.mean), -1)
        for source, basis in zip(*values.nonzero(), strict=True):
            name = link.task + (f": {names[link.task][source]}" if len(values) > 1 else "")
            weights[name + (f", by {_BASES[basis]}" if basis else "")] = values[source, basis]
    axes.barh(list(weights), list(weights.values()), color="#6c9bc4")
    axes.tick_params(axis="y", labelsize=min(9, 250 / len(weights)))
    axes.axvline(0, color="black", lw=0.8)
    axes.invert_yaxis()


def weights_figure(
    path: str,
    stack: Stack,
    classes: Mapping[str, np.ndarray | None],
    samples: Sequence[Sample],
    model: str,
) -> None:
    """The weights from each module to the target. `samples` are examples of its classes."""
    target = stack.target
    # One score stands for the second of two classes.
    names = {t: [t] if c is None else list(c[1:] if len(c) == 2 else c) for t, c in classes.items()}
    alone = [
        link
        for link in stack.module_links
        if target not in _MAPS and (link.task in _MAPS or len(stack.bias) > 1)
    ]
    others = [link for link in stack.module_links if link.task not in {a.task for a in alone}]
    rows = max(len(alone) + bool(others), 1)
    with chart(path, (9, 3.2 * rows + 1.5 * bool(others)), rows=rows) as panels:
        for axes, link in zip(panels, alone, strict=False):
            axes.set_title(f"Weights from {link.task} to {target} ({model})")
            if link.task in _MAPS:
                photos = {getattr(sample, target): sample.image for sample in samples}
                _attribute_maps(axes, link, names[target], photos)
            else:
                matrix(axes, link.weights, names[link.task], names[target], signed=True)
        if others:
            panels[-1].set_title(f"Weights to {target} ({model})")
            _weight_bars(panels[-1], others, names)
        elif not alone:
            node(panels[0], 0.5, 0.5, f"No module's output has a weight for {target} ({model})")
            panels[0].axis("off")


def _task_graph(axes: Any, stacks: Sequence[Stack], title: str) -> None:
    sources = [stack.target for stack in stacks]
    sources += [KERNEL] * any(link.task == KERNEL for stack in stacks for link in stack.links)
    for row, stack in enumerate(stacks):
        sizes = {
            link.task: float(np.linalg.norm(link.weights)) for link in stack.links if not link.raw
        }
        for task, size in sizes.items():
            width = 0.5 + 5 * size / max(sizes.values())
            axes.plot([0, 1], [-sources.index(task), -row], "tab:blue", lw=width)
        node(axes, 1, -row, f"{stack.target}: {stack.inputs_kept} of {stack.inputs} inputs")
    for row, task in enumerate(sources):
        node(axes, 0, -row, task)
    axes.set(title=title, xlim=(-0.3, 1.4), ylim=(-len(stacks) - 0.5, 0.5))
    axes.axis("off")


def task_graph_figure(path: str, saved: Sequence[Stack], written: Sequence[Stack]) -> None:
    """The links from the first layer to the second, beside any of the cascade as `written`."""
    graphs = {"as written": written, "saved model": saved} if written else {"saved model": saved}
    with chart(path, (6 * len(graphs), 1.4 + 0.7 * len(saved)), columns=len(graphs)) as panels:
        for axes, (model, stacks) in zip(panels, graphs.items(), strict=True):
            _task_graph(axes, stacks, f"Links kept from the first layer to the second ({model})")
