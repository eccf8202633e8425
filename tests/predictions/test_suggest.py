"""`suggest` covers what is not labelled yet, and prefers what a model doubts."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from typer.testing import CliRunner

import holistic
from holistic.cli.main import app
from holistic.datasets.copies import Copies
from holistic.extras import can_run_a_backbone
from holistic.pipeline.suggestions import Coverage, doubt
from projects import save, scenes

STORED = Path(__file__).parents[1] / "format_1"
SCENES = list(scenes(24))


def configure(**config):
    Path("config").mkdir(exist_ok=True)
    Path("config/config.yaml").write_text(yaml.safe_dump({"features": "classic"} | config))


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    """Photo `n` is of the scene type `n % 4`."""
    monkeypatch.chdir(tmp_path)
    configure()
    for name, _, image, _ in SCENES:
        save(Path(f"own/images/{name}.png"), image)


def label(numbers):
    for number in numbers:
        save(Path(f"own/masks/{number:03d}.png"), SCENES[number][3].mask)


def run(folder, count, *options):
    words = ["suggest", folder, "--count", count, *options]
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def suggest(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    paths = [Path(line) for line in result.stdout.splitlines()]
    assert all(path.is_file() for path in paths)
    return [int(path.stem) for path in paths]


def test_the_first_photos_show_each_kind_however_rare():
    kinds = [0] * 18 + [1] * 3 + [2] * 3
    for (name, _, image, _), kind in zip(SCENES, kinds, strict=True):
        save(Path(f"own/images/{name}.png"), image // 4 + 160 * np.eye(3, dtype=np.uint8)[kind])
    assert sorted(kinds[number] for number in suggest("own", 3)) == [0, 1, 2]
    assert suggest("own", 6)[:3] == suggest("own", 3)


def test_folders_of_unlabelled_photos_are_not_classes():
    for name, *_ in SCENES:
        Path(folder := f"days/day{int(name) % 2}").mkdir(parents=True, exist_ok=True)
        shutil.copy(f"own/images/{name}.png", folder)
    assert len(suggest("days", 3)) == 3


@pytest.mark.parametrize("folder", ["own", "own/images"])
def test_labelled_photos_masks_and_copies_are_never_suggested(folder):
    label(range(8))
    for number in (3, 20):
        save(Path(f"own/images/1{number:02d}.jpg"), Image.fromarray(SCENES[number][2]).reduce(2))
    assert sorted(number % 100 for number in suggest(folder, 100)) == list(range(8, 24))


def test_new_photos_cover_what_the_configs_data_set_lacks():
    label(labelled := [0, 1, 3, 4, 5, 7])
    configure(datasets={"own": {"format": "folders", "path": "own", "masks": "masks"}})
    shutil.copytree("own/images", "inbox")
    chosen = suggest("inbox", 100)
    assert chosen[0] % 4 == 2
    assert sorted(chosen + labelled) == list(range(24))


def test_a_bad_photo_is_named_and_the_rest_are_weighed():
    Path("own/images/bad.jpg").write_text("no photo")
    result = run("own", 2)
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 2)
    assert "bad.jpg: cannot be decoded" in result.stderr


@pytest.mark.parametrize("kind", ["joint_classic", "joint_deep"])
def test_with_a_model(kind):
    if "deep" in kind and not can_run_a_backbone():
        pytest.skip("needs the deep extra")
    label(range(20))
    chosen = suggest("own", 2, "--model", STORED / kind)
    assert len(set(chosen) & {20, 21, 22, 23}) == 2


def test_a_model_doubts_a_strange_photo_more():
    model = holistic.load(STORED / "joint_classic")
    usual = [model.read(image) for _, _, image, _ in SCENES[:4]]
    strange = [model.read(photo.image[::-1, :, ::-1]) for photo in usual]
    assert sum(doubt(model, p) for p in strange) > 1.5 * sum(doubt(model, p) for p in usual)


def test_doubt_decides_between_photos_that_cover_as_much():
    random = np.random.default_rng(0)
    vectors = np.repeat(np.eye(4), 5, axis=0) + random.normal(0, 0.01, (20, 4))
    coverage = Coverage(vectors, [0], Copies(random.integers(256, size=(20, 32, 32)), 0.8))
    allowed = np.arange(20) > 0
    for group in (1, 2, 3):
        (chosen,) = coverage.choose_doubted(allowed, 1, lambda k, group=group: k // 5 == group)
        assert chosen // 5 == group
