"""What weak labels give on the shared data sets, from `init` to a score, and what they cost."""

import shutil
from dataclasses import replace
from pathlib import Path

import generated
import numpy as np
from PIL import Image
from trials import Trials
from workflows import command, scratch

from holistic.config.project import Project
from holistic.evaluation.budgets import BUDGETS
from holistic.pipeline.budgets import scribbles, weakened, within_budget
from holistic.sample import VOID, to_png
from holistic.store.parquet import read_frame

_KINDS = ("unlabelled", "tags", "clicks", "boxes")


def _mean_iou(folder, photos):
    command(folder, "init", photos, "--name", "mine")
    command(folder, "run", "--cores", 2)
    table = read_frame(folder / "results/mine/deep/tables/segmentation.parquet")
    return table.query("method == 'full' and metric == 'mean_iou' and label.isna()").value.item()


def scribbled():
    """Strokes on 5% of the training pixels. The test photos keep their masks."""
    for name in ("cwfid", "dubai"):
        with scratch(features="deep") as folder:
            photos, rng = (
                shutil.copytree(Path("data", name), folder / name),
                np.random.default_rng(0),
            )
            for path in sorted(photos.glob("train/masks/*")):
                Image.fromarray(scribbles(np.asarray(Image.open(path)), rng)).save(path)
            print(f"{name} from scribbles: mean IoU {_mean_iou(folder, photos):.1f}", flush=True)


def _pool(trials, name, count=500):
    """Another data set's photos, without their labels."""
    catalogue = Project().catalogue(name)
    entries = catalogue.entries[:: max(len(catalogue.entries) // count, 1)][:count]
    pool = {}
    for own in trials.read(catalogue, entries)[0].values():
        void, key = to_png(np.full(own.shape, VOID, np.uint8)), f"{name}/{own.id}"
        blank = replace(own, id=key, mask_png=void, full_mask_png=None)
        pool[key] = weakened(blank, "unlabelled", False, trials.classes, np.random.default_rng(0))
    return pool


def _few_and_others(trials, least=10):
    """Two masks a class, or `least` masks, and the other training photos."""
    photos, rng = trials.described(trials.training), np.random.default_rng(0)
    few = dict(within_budget(photos, trials.classes, BUDGETS["few_masks"], 0, 0))
    free = rng.permutation([name for name in trials.training if name not in few]).tolist()
    missing = max(least - len(few), 0)
    few |= {name: trials.training[name] for name in free[:missing]}
    return dict(sorted(few.items())), [trials.training[name] for name in sorted(free[missing:])]


def _with(trials, few, others, kind):
    rng = np.random.default_rng(0)
    added = {own.id: weakened(own, kind, False, trials.classes, rng) for own in others}
    if kind == "unlabelled":
        return trials.run(few, added)
    return trials.run(dict(sorted((few | added).items())), {})


def additions(names=("crackforest", "cwfid", "dubai", "msrc"), kinds=_KINDS):
    """What weak labels on the other training photos add to a few masks."""
    for name in names:
        few, others = _few_and_others(trials := Trials(name))
        print(f"{name}, {len(few)} masks: {(alone := trials.run(few, {}))}", flush=True)
        print(f"  all masks: {trials.run(trials.training, {}).over(alone)}", flush=True)
        for kind in kinds:
            print(f"  and {kind}: {_with(trials, few, others, kind).over(alone)}", flush=True)


def pools():
    """Unlabelled photos on VOC2007: of something else, and beside many masks."""
    few, _ = _few_and_others(trials := Trials("voc2007"))
    half, others = _few_and_others(trials, len(trials.training) // 2)
    print(f"{len(half)} masks: {(alone := trials.run(half, {}))}", flush=True)
    print(f"  and the others: {_with(trials, half, others, 'unlabelled').over(alone)}", flush=True)
    for masks, name in ((few, "nyu500"), (trials.training, "ecssd")):
        print(f"{len(masks)} masks: {(alone := trials.run(masks, {}))}", flush=True)
        print(f"  and {name}: {trials.run(masks, _pool(trials, name)).over(alone)}", flush=True)


def many_unlabelled():
    """Each job's memory, with 40 masks and 10,000 unlabelled photos."""
    with scratch(features="deep") as folder:
        generated.mostly_unlabelled(folder / "photos", 10_000)
        command(folder, "init", "photos", "--name", "mine")
        command(folder, "run", "--cores", 2)
