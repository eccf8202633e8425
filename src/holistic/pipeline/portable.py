"""A deep model's backbone and dense head as one ONNX graph, from a photo to class probabilities."""

import json

import numpy as np

from holistic.dense.autodiff import convolve
from holistic.dense.head import DenseHead
from holistic.dense.network import PATCH_LEVEL, STRIDE, GridInput, Inputs, forward
from holistic.errors import InputError
from holistic.features.backbone import colour_moments
from holistic.features.dinov2 import Dinov2
from holistic.features.patches import AFFINITY
from holistic.pipeline.joint import JointPipeline
from holistic.pipeline.model import Model
from holistic.pipeline.tiles import ALIKE, longest_tile
from holistic.sample import MIN_SIDE
from holistic.symbols import Graph, Symbol

_MARGIN = (2, 4)
"""The patches that are repeated before and after the grid, as far as the head can look."""
_CUBIC = {"mode": "cubic", "antialias": 1}
_SMOOTH = {"mode": "linear", "antialias": 1}


def _convolve(weights: Symbol, bias: Symbol, maps: Symbol, rectify: bool) -> Symbol:
    planes, filters = (
        maps.apply("Transpose", perm=[0, 3, 1, 2]),
        weights.apply("Transpose", perm=[3, 2, 0, 1]),
    )
    out = planes.apply("Conv", filters, bias, auto_pad="SAME_UPPER")
    return (out.apply("Relu") if rectify else out).apply("Transpose", perm=[0, 2, 3, 1])


convolve.register(Symbol, _convolve)


def _whole(length: Symbol, least: int) -> Symbol:
    return length.apply("Round").apply("Max", float(least)).astype(np.int64)


def _in_context(last: Symbol, earlier: Symbol) -> Symbol:
    """As `Patches.in_context`, for tokens (tiles, patches, depth)."""
    centred = last - last.apply("ReduceMean", [1])
    centred /= centred.apply("ReduceL2", [2]) + 1e-6
    affinity = (centred @ centred.swapaxes(1, 2) / AFFINITY).apply("Softmax")
    return last.apply("Concat", earlier, affinity @ last, axis=2)


def _patches(pipeline: JointPipeline, backbone: Dinov2, image: Symbol) -> Symbol:
    """The grid (1, rows, columns, depth) of a working `image`, from tiles that abut."""
    files = pipeline.features.backbone
    assert pipeline.dense and files
    scale, sides = pipeline.dense.scale, [side.astype(np.float32) for side in image.shape[1:3]]
    longest, long_side = float(longest_tile(scale, pipeline.side)), sides[0].apply("Max", sides[1])
    # As in `Cutter`, a photo of one tile shares its overview's patches if their sizes are alike.
    is_shared = long_side.apply("LessOrEqual", longest)
    if not scale.side:
        enlarged = (long_side * (scale.zoom / pipeline.side)).apply("Log").apply("Abs")
        is_shared = is_shared.apply("And", enlarged.apply("LessOrEqual", np.log(ALIKE)))
    whole = image.graph.constant(float(pipeline.features.backbone_side or 0)) / long_side
    zoom = is_shared.apply("Where", whole, float(scale.zoom))
    counts = [(side / longest).apply("Ceil") for side in sides]
    rows, columns = (
        _whole(side / count * zoom / float(backbone.patch), 2)
        for side, count in zip(sides, counts, strict=True)
    )
    down, across = (count.astype(np.int64) for count in counts)
    height, width = rows * backbone.patch, columns * backbone.patch
    mean, spread = colour_moments(files.folder)
    pixels = (image.resized([down * height, across * width, 3], **_CUBIC) - mean) / spread
    tiles = pixels.reshape(down, height, across, -1).swapaxes(1, 2).reshape(-1, height, width, 3)
    tokens = backbone.tokens(tiles, files.precision == "int8")
    features = _in_context(*(own[:, 1 + backbone.registers :] for own in tokens))
    grid = features.reshape(down, across, rows, -1).swapaxes(1, 2)
    return grid.reshape(1, down * rows, across * columns, -1)


def _interpolation(cells: Symbol, length: Symbol, padded: Symbol, stride: int) -> Symbol:
    """A matrix (1, `padded` / `stride`, cells with their margin), for cells that cover `length`."""

    def counting(count: Symbol) -> Symbol:
        return cells.graph.apply("Range", 0, count.reshape(), 1, rank=1).astype(np.float32)

    step = cells.astype(np.float32) / length.astype(np.float32) * float(stride)
    places = (counting(padded // stride) + 0.5) * step + (_MARGIN[0] - 0.5)
    distance = (places[:, None] - counting(cells + sum(_MARGIN))).apply("Abs")
    return (distance * -1.0 + 1.0).apply("Relu")[None, :]


def _logits(head: DenseHead, image: Symbol, grid: Symbol) -> Symbol:
    graph, reader, sides = image.graph, head.reader, image.shape[1:3]
    assert reader.patches
    padded = [(side + (STRIDE - 1)) // STRIDE * STRIDE for side in sides]
    colours = ((image - reader.colours.mean) / reader.colours.spread).apply("Pad", [0] * 7 + [1])
    more = graph.vector([0, 0, 0, 0, 0, padded[0] - sides[0], padded[1] - sides[1], 0])
    values = (grid - reader.patches.mean) / reader.patches.spread
    values = values.apply("Pad", [0] * 7 + [reader.patch_depth - len(reader.patches.mean)])
    before, after = _MARGIN
    values = values.apply("Pad", [0, before, before, 0, 0, after, after, 0], mode="edge")
    to_level, to_pixels = (
        tuple(
            _interpolation(*own, stride) for own in zip(grid.shape[1:3], sides, padded, strict=True)
        )
        for stride in (2 ** (PATCH_LEVEL + 1), 1)
    )
    patches = GridInput(values, (to_level[0], to_level[1]), (to_pixels[0], to_pixels[1]))
    weights = {name: graph.constant(own) for name, own in zip(head.names, head.arrays, strict=True)}
    outputs = forward(weights, Inputs(colours.apply("Pad", more, mode="reflect"), patches))
    return outputs[:, :, : sides[0], : sides[1]]


def onnx_file(model: Model, name: object) -> bytes:
    """Its input `photo` is RGB bytes (height, width, 3), and its output `probabilities` is
    (height, width, classes). The metadata `classes` and `indices` are JSON lists in that order.

    Raises:
        InputError: with the model's `name`, if it has no such network.
    """
    pipeline = model.pipeline
    files = pipeline.features.backbone
    if not (isinstance(pipeline, JointPipeline) and files and (dense := pipeline.dense)):
        raise InputError(
            f"{name}: only a joint model with `deep` features and a dense head can be exported"
        )
    if dense.head.reader.bands:
        raise InputError(f"{name}: reads more than colours of 8 bits, which the export cannot")
    if (backbone := Dinov2.read(files.folder)) is None:
        raise InputError(f"{name}: its backbone is not DINOv2, the only one that can be exported")
    graph = Graph()
    photo = graph.input("photo", np.uint8, ["height", "width", 3])
    sides = [side.astype(np.float32) for side in photo.shape[:2]]
    factor = graph.constant([float(dense.scale.factor or 1)])
    if dense.scale.side:
        fitting = graph.constant(float(dense.scale.side)) / sides[0].apply("Max", sides[1])
        factor = factor.apply("Min", fitting)
    working = [_whole(side * factor, MIN_SIDE) for side in sides]
    image = photo.astype(np.float32)[None, :].resized([*working, 3], **_SMOOTH)
    logits = _logits(dense.head, image, _patches(pipeline, backbone, image))
    sharpness = pipeline.joint.shift.own_sharpness if pipeline.joint.shift else 1.0
    planes = (logits[:, : len(model.classes)] * sharpness).apply("Softmax", axis=1)
    planes = planes.resized(photo.shape[:2], mode="linear")
    probabilities = planes.apply("Squeeze", [0], rank=3).apply("Transpose", perm=[1, 2, 0])
    about = {
        "classes": json.dumps([category.name for category in model.classes]),
        "indices": json.dumps([category.index for category in model.classes]),
    }
    return graph.file({"probabilities": probabilities}, about)
