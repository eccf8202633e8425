"""Tiny untrained backbones. GPUs are mocked: no test here runs on a real one."""

import importlib
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from holistic.errors import InputError
from holistic.features import backbone

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
safetensors = pytest.importorskip("safetensors.torch")
torch_encoder = pytest.importorskip("holistic.features.torch_encoder")
dinov2 = pytest.importorskip("holistic.features.dinov2")

IMAGE = np.random.default_rng(0).integers(256, size=(32, 48, 3), dtype=np.uint8)
TINY = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2}
TINY |= {"patch_size": 8, "image_size": 32}


@pytest.fixture(autouse=True)
def plain_processor(monkeypatch):
    importlib.import_module("torch._dynamo")  # It cannot be imported beside these mocks.
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict, raising=False)


def saved(folder, name="Dinov2Model", **options):
    kind = getattr(transformers, name)
    torch.manual_seed(0)
    kind(kind.config_class(**TINY | options)).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("name", "options", "leading"),
    [
        ("Dinov2Model", {}, 1),
        ("Dinov2WithRegistersModel", {"num_register_tokens": 4}, 5),
        ("ViTForImageClassification", {"intermediate_size": 8}, 1),
        ("SiglipVisionModel", {"intermediate_size": 8}, 0),
    ],
)
def test_the_summary_is_the_class_token_or_else_the_mean_patch(tmp_path, name, options, leading):
    (patches,) = backbone.Backbone(saved(tmp_path, name, **options))([IMAGE[:, :32]], 32)
    pixels = (IMAGE[:, :32] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        model = transformers.AutoModel.from_pretrained(tmp_path)
        (tokens,) = model(torch.tensor(pixels).float().permute(2, 0, 1)[None])[0].numpy()
    assert patches.grid.reshape(16, 12) == pytest.approx(tokens[leading:], abs=patches.scale)
    assert patches.summary == pytest.approx(tokens[0] if leading else tokens.mean(0), abs=5e-3)


@pytest.mark.parametrize("shape", [(32, 32), (16, 24), (56, 16), (72, 88)])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Dinov2Model", {}),
        ("Dinov2ForImageClassification", {}),
        ("Dinov2WithRegistersModel", {"num_register_tokens": 4}),
    ],
)
def test_the_runtime_gives_what_transformers_does(tmp_path, name, options, shape):
    path = saved(tmp_path, name, num_hidden_layers=4, **options) / "model.safetensors"
    weights = safetensors.load(path.read_bytes())
    weights = {name: own + 0.2 * torch.randn(own.shape) for name, own in weights.items()}
    safetensors.save_file(weights, path, {"format": "pt"})
    pixels = np.random.default_rng(0).standard_normal((2, *shape, 3), np.float32)
    expected = np.array(torch_encoder.TorchEncoder(tmp_path)(pixels))
    model = dinov2.Dinov2.read(tmp_path)
    exact, rounded = (np.array(dinov2.RuntimeEncoder(model, int8)(pixels)) for int8 in (0, 1))
    assert np.abs(exact - expected).max() < 1e-4
    assert 1e-4 < np.abs(rounded - expected).mean() < 0.03


def test_without_torch_other_backbones_are_refused_with_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr(backbone, "has_torch", lambda: False)
    assert backbone.Backbone(saved(tmp_path))([IMAGE], 48)[0].levels.shape == (4, 6, 12)
    with pytest.raises(InputError, match=r"pip install '.\[deep\]'"):
        backbone.Backbone(saved(tmp_path, use_swiglu_ffn=True))


@pytest.mark.parametrize("renamed", ["", "norm1"])
def test_weights_under_other_names_are_refused(tmp_path, renamed):
    path = saved(tmp_path) / "model.safetensors"
    weights = safetensors.load(path.read_bytes())
    weights = {("other." if renamed in name else "") + name: w for name, w in weights.items()}
    safetensors.save_file(weights, path, {"format": "pt"})
    with pytest.raises(InputError, match="weights of Dinov2Model are missing"):
        backbone.Backbone(tmp_path)


def test_weights_of_another_shape_and_a_cut_file_are_refused(tmp_path):
    config = saved(tmp_path) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"hidden_size": 16}))
    with pytest.raises(InputError, match="another shape"):
        backbone.Backbone(tmp_path)
    weights = saved(tmp_path) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(InputError, match="not a usable"):
        backbone.Backbone(tmp_path)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ConvNextModel", {"num_stages": 1, "hidden_sizes": [8], "depths": [1]}),
        (
            "SwinModel",
            {
                "embed_dim": 8,
                "depths": [1, 1],
                "num_attention_heads": [1, 1],
                "num_heads": [1, 1],
                "window_size": 2,
            },
        ),
        ("ViTMAEModel", {"intermediate_size": 8}),
        ("YolosModel", {"intermediate_size": 8, "image_size": [32, 32]}),
    ],
)
def test_outputs_that_are_no_patch_grid_are_refused(tmp_path, name, options):
    with pytest.raises(InputError, match="not a usable"):
        backbone.Backbone(saved(tmp_path, name, **options))([IMAGE], 32, square=True)


@pytest.mark.parametrize(("native", "expected"), [(True, "bfloat16"), (False, "float32")])
def test_bfloat16_is_used_only_where_it_is_native(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert torch_encoder._device_and_type() == ("cpu", getattr(torch, expected))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (8, 0) if native else (7, 5))
    assert torch_encoder._device_and_type() == ("cuda", getattr(torch, expected))


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_threads_take_turns_on_a_gpu(monkeypatch, tmp_path, device):
    move = torch.Tensor.to

    def stay_on_the_processor(tensor, *arguments, **options):
        own = ["cpu" if str(argument) == device else argument for argument in arguments]
        return move(tensor, *own, **options)

    monkeypatch.setattr(torch.Tensor, "to", stay_on_the_processor)
    monkeypatch.setattr(torch_encoder, "_device_and_type", lambda: (device, torch.float32))
    monkeypatch.setattr(backbone, "_uses_gpu", lambda: True)
    networks = [backbone.Backbone(saved(tmp_path)) for _ in range(2)]
    inside, crowds = set(), []

    def enter(*_):
        inside.add(threading.get_ident())
        time.sleep(0.02)
        crowds.append(len(inside))

    for network in networks:
        network._encoder._model.register_forward_pre_hook(enter)
        network._encoder._model.register_forward_hook(
            lambda *_: inside.discard(threading.get_ident())
        )
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda network: network([IMAGE] * 3, 48), networks * 2))
    assert crowds == [1] * 4
    assert [[patches.levels.shape for patches in own] for own in found] == [[(4, 6, 12)] * 3] * 4
