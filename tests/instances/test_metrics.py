"""Panoptic quality, mask AP and counts, against pycocotools and slow, obvious versions."""

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from holistic.evaluation.instances import mask_metrics, mask_outcome
from holistic.instances.truth import UNKNOWN, instances_in
from holistic.sample import CROWD, VOID

CLASSES = [1, 2]


def painted(boxes, labels):
    numbers, mask = np.zeros((40, 50), np.int32), np.zeros((40, 50), np.uint8)
    for number, ((top, left, height, width), label) in enumerate(zip(boxes, labels, strict=True)):
        where = np.s_[top : top + height, left : left + width]
        numbers[where], mask[where] = number + 1, label
    return mask, numbers


def photos(seed, with_void):
    """Each one's true and found instances, and the found ones' scores, best first."""
    rng = np.random.default_rng(seed)
    for _ in range(6):
        boxes = np.hstack([rng.integers(2, 34, (7, 2)), rng.integers(6, 16, (7, 2))])
        labels = rng.choice(CLASSES, 7)
        mask, numbers = painted(boxes, labels)
        if with_void:
            mask[:, 20:27] = VOID
        moved = boxes + rng.integers(-2, 3, boxes.shape)
        theirs, found = painted(moved[1:], np.where(rng.random(6) < 0.8, labels[1:], 1))
        found = instances_in(theirs, CLASSES, found)
        yield (
            instances_in(mask, CLASSES, numbers),
            found,
            np.sort(rng.random(len(found.label)))[::-1],
        )


def metrics(scored, accepted):
    outcomes = [mask_outcome(f.numbers, f.label, score, accepted, t) for t, f, score in scored]
    return {
        name: own[0] for name, own in mask_metrics(outcomes, CLASSES, np.ones((1, len(scored))))
    }


def masks_of(instances, label, most=None):
    return [instances.numbers == k + 1 for k in np.flatnonzero(instances.label[:most] == label)]


@pytest.mark.parametrize("seed", range(10))
def test_panoptic_quality_and_counts_are_the_obvious_ones(seed):
    scored = list(photos(seed, with_void=True))
    found_metrics = metrics(scored, accepted=5)
    for column, label in enumerate(CLASSES):
        overlaps, false, missed, miscounted, total = [], 0, 0, 0, 0
        for truth, found, _ in scored:
            objects, void = masks_of(truth, label), truth.numbers == UNKNOWN
            hits = wrong = 0
            for mask in masks_of(found, label, 5):
                best = max([(mask & o).sum() / ((mask | o) & ~void).sum() for o in objects] or [0])
                overlaps += [best] * int(best > 0.5)
                hits += best > 0.5
                wrong += best <= 0.5 and void[mask].mean() <= 0.5
            false, missed = false + wrong, missed + len(objects) - hits
            miscounted, total = miscounted + abs(hits + wrong - len(objects)), total + len(objects)
        quality = sum(overlaps) / (len(overlaps) + false / 2 + missed / 2)
        assert found_metrics["pq"][column] == pytest.approx(100 * quality)
        assert found_metrics["count_error"][column] == pytest.approx(100 * miscounted / total)


@pytest.mark.parametrize("seed", range(10))
def test_mask_ap_is_that_of_pycocotools(seed):
    scored, truths, answers = list(photos(seed, with_void=False)), [], []
    for image, (truth, found, score) in enumerate(scored):
        for rows, own in ((truths, truth), (answers, found)):
            for k, label in enumerate(own.label.tolist()):
                runs = coco_mask.encode(np.asfortranarray(own.numbers == k + 1, np.uint8))
                row = {"id": len(rows) + 1, "image_id": image, "category_id": label, "iscrowd": 0}
                row |= {"segmentation": runs, "area": 1}
                rows.append(row | ({"score": score[k]} if own is found else {}))
    truth = COCO()
    truth.dataset = {
        "images": [{"id": k, "height": 40, "width": 50} for k in range(len(scored))],
        "categories": [{"id": label} for label in CLASSES],
        "annotations": truths,
    }
    truth.createIndex()
    judge = COCOeval(truth, truth.loadRes(answers), "segm")
    judge.params.iouThrs = np.array([0.5 + 1e-9])
    judge.evaluate()
    judge.accumulate()
    expected = 100 * judge.eval["precision"][0, :, :, 0, -1].mean(axis=0)
    assert metrics(scored, accepted=3)["mask_ap"] == pytest.approx(expected)


def test_pieces_stand_in_where_no_number_is_stated_and_crowds_are_unknown():
    mask = np.uint8([[1, 1, 1, 0, 1, 0, 1, 2, 3, VOID]])
    stated = np.array([[7, 7, 4, 0, 0, 0, CROWD, 7, 9, 0]])
    found = instances_in(mask, [1, 2], stated)
    assert found.numbers.tolist() == [[2, 2, 1, 0, 3, 0, UNKNOWN, 4, 0, UNKNOWN]]
    assert found.label.tolist() == [1, 1, 1, 2]
