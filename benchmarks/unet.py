"""Accuracy against CPU time on users' kinds of picture: ours, and a U-Net from ImageNet weights.

Both learn from the same training photos at the same scale, with the same crops and loss, on one
core. We are charged for all of `holistic.train`, and the U-Net only for its training steps.
"""

import copy
import os
import time
from pathlib import Path

import numpy as np

import holistic
from holistic.config.project import Project
from holistic.datasets.layouts import recognise
from holistic.datasets.photos import open_picture
from holistic.dense.crops import Crops
from holistic.dense.losses import ClassLoss
from holistic.dense.network import padded
from holistic.dense.views import Crop, Reader, View
from holistic.evaluation.measures import segmentation_measures
from holistic.evaluation.outcomes import pixel_outcome
from holistic.pipeline.describe import read_photos
from holistic.probabilities import ProbabilityMap
from holistic.sample import resize_labels
from holistic.windows import Window

DATASETS = ("crackforest", "cwfid", "dubai")
_ALLOWANCE = 5
_SHARES = (1 / 20, 1 / 5, 1 / 2, 1)
"""Of the U-Net's time, at which it is scored."""
_BATCH = 8
_RATE = 1e-3
_ENCODER_RATE = 3e-4
_AVERAGING = 0.98
"""The scored weights are a moving average, so that early points do not suffer a high rate."""


class Photos:
    def __init__(self, name):
        self.folder = Path("data", name)
        project = Project({"datasets": {name: recognise(self.folder)}}, writes=False)
        catalogue = project.catalogue(name)
        self.names = [category.name for category in catalogue.classes]
        self.samples, _ = read_photos(catalogue, catalogue.entries, 64)
        self.train = [entry for entry in catalogue.entries if entry.split != "test"]
        self.test = [entry for entry in catalogue.entries if entry.split == "test"]
        self._scale = project.scale(name, "deep")

    def view(self, entry):
        with open_picture(entry.files["image"]) as picture:
            shape = self._scale.working(picture.shape)
            image, _ = picture.read(Window.whole(shape), shape)
        return View(image, truth=resize_labels(self.samples[entry.id].full_mask, shape))

    def score(self, label):
        """Test mean IoU and each class's, of a function from an entry to its labels."""
        confusions = [
            pixel_outcome("", ("", None), label(e), self.samples[e.id].full_mask).confusion
            for e in self.test
        ]
        once = np.ones((1, len(confusions)))
        *_, overlap = segmentation_measures(("", None), confusions, self.names, once)
        classes = ", ".join(f"{name} {value[0]:.1f}" for name, value in overlap.by_label.items())
        return f"mean IoU {overlap.summary[0]:.1f} ({classes})"


def ours(photos, steps=None):
    began = time.process_time()
    model = holistic.train(photos.folder, features="deep", detail={"steps": steps})
    seconds = time.process_time() - began
    score = photos.score(lambda entry: model.predict(entry.files["image"]).labels)
    print(f"{photos.folder.name}, ours, {seconds:.0f} s: {score}", flush=True)
    return seconds


def peer(photos, seconds):
    import segmentation_models_pytorch as smp
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    views, rng = [photos.view(entry) for entry in photos.train], np.random.default_rng(0)
    reader, loss = Reader.of(views), ClassLoss(len(photos.names))
    crops = Crops(views, reader, loss, upright=False, rng=rng)
    network = smp.Unet("tu-resnet18.a1_in1k", encoder_weights=True, classes=loss.outputs)
    network = network.to(memory_format=torch.channels_last)
    average = copy.deepcopy(network).eval()
    rest = [*network.decoder.parameters(), *network.segmentation_head.parameters()]
    groups = [{"params": network.encoder.parameters()}, {"params": rest}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def run(model, inputs):
        pixels = torch.from_numpy(np.ascontiguousarray(inputs.pixels[..., :3]))
        with torch.autocast("cpu", enabled=has_bfloat16):
            return model(pixels.permute(0, 3, 1, 2)).float()

    def label(entry):
        view = photos.view(entry)
        shape = padded(view.shape[0], 32), padded(view.shape[1], 32)
        with torch.inference_mode():
            logits = run(average, reader.inputs([view], [Crop(np.divide(shape, 2), shape)]))
        found = ProbabilityMap(loss.outputs, view.shape, photos.samples[entry.id].full_shape)
        found.add(Window.whole(view.shape), logits[0, :, : view.shape[0], : view.shape[1]].numpy())
        return found.best()[0]

    spent, step = 0.0, 0
    for share in _SHARES:
        while spent < share * seconds:
            began, step = time.process_time(), step + 1
            pace = min(step / 30, 1, 2 * (1 - spent / seconds))
            for group, rate in zip(optimiser.param_groups, (_ENCODER_RATE, _RATE), strict=True):
                group["lr"] = pace * rate
            inputs, truth = crops.draw(_BATCH, rng)
            outputs = run(network, inputs)
            gradient, sums = loss.gradient(outputs.detach().numpy(), truth)
            loss.remember(sums)
            optimiser.zero_grad()
            outputs.backward(torch.from_numpy(gradient))
            optimiser.step()
            spent += time.process_time() - began
            if step % 4 == 0:
                pairs = zip(
                    average.state_dict().values(), network.state_dict().values(), strict=True
                )
                for mean, value in pairs:
                    if mean.is_floating_point():
                        mean.lerp_(value, max(1 - _AVERAGING**4, 16 / (step + 12)))
        score = photos.score(label)
        print(f"{photos.folder.name}, U-Net, {spent:.0f} s, {step} steps: {score}", flush=True)


def curves():
    os.environ["HOLISTIC_THREADS"] = "1"
    for name in DATASETS:
        photos = Photos(name)
        ours(photos, steps=150)
        peer(photos, _ALLOWANCE * ours(photos))
