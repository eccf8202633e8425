"""After any series of edits and kills, a build equals one made from nothing."""

import os
import shutil
import signal
import time

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from holistic.datasets import demo
from holistic.store.parquet import read_arrow
from projects import SMALL, Workspace, save

SETTINGS = [
    {"seed": 1},
    {"side": 128},
    {"shard_size": 20},
    {"crf": {"l2": 3}},
    {"segments": SMALL["segments"] | {"count": 12}},
    {"cascade": {"rounds": 1}},
    {"rows": {"taus": [3]}},
    {"sweep": {"crf.decode": ["map"]}},
]
SEEDS = range(int(os.environ.get("HOLISTIC_EDIT_SEEDS", 1)))


def any_photo(photos, rng):
    return rng.choice(sorted(path.stem for path in photos.glob("images/*")))


def files_of(photos, name):
    return (
        photos / f"images/{name}.png",
        photos / f"masks/{name}_mask.png",
        photos / f"depth/{name}.png",
    )


def add(workspace, photos, rng):
    name = f"new{rng.integers(10**6)}"
    image, labels = demo.render(name, "farm", 1)
    pictures = image, 2 * labels.mask + 1, (1000 * labels.depth).astype(np.uint16)
    for path, pixels in zip(files_of(photos, name), pictures, strict=True):
        save(path, pixels)


def delete(workspace, photos, rng):
    for path in files_of(photos, any_photo(photos, rng)):
        path.unlink()


def rename(workspace, photos, rng):
    name = any_photo(photos, rng)
    for old, new in zip(files_of(photos, name), files_of(photos, f"{name}b"), strict=True):
        old.rename(new)


def relabel(workspace, photos, rng):
    path = files_of(photos, any_photo(photos, rng))[1]
    save(path, np.asarray(Image.open(path))[:, ::-1])


def replace_photo(workspace, photos, rng):
    """By an older file, as when it is restored from a backup."""
    path = files_of(photos, any_photo(photos, rng))[0]
    save(path, 255 - np.asarray(Image.open(path)))
    os.utime(path, (1e9, 1e9))


def change_a_sheet(workspace, photos, rng):
    name, value = [("scenes", "desert"), ("splits", "test")][rng.integers(2)]
    table = pd.read_csv(photos / f"{name}.csv", dtype=str)
    table.iloc[rng.integers(len(table), size=3), 1] = value
    table.to_csv(photos / f"{name}.csv", index=False)


def drop_scenes(workspace, photos, rng):
    config = yaml.safe_load((workspace.folder / "config/config.yaml").read_text())
    config["datasets"]["own"].pop("scenes", None)
    workspace.configure(datasets=config["datasets"], cascades={"pair": {"depth": "ranges"}})


def change_a_setting(workspace, photos, rng):
    workspace.configure(**SETTINGS[rng.integers(len(SETTINGS))])


def lose_snakemakes_records(workspace, photos, rng):
    shutil.rmtree(workspace.folder / ".snakemake", ignore_errors=True)


def kill_a_run(workspace, photos, rng):
    run = workspace.start("run")
    time.sleep(rng.uniform(2, 9))
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    workspace.run("--unlock")


EDITS = [
    add,
    delete,
    rename,
    relabel,
    replace_photo,
    change_a_sheet,
    drop_scenes,
    change_a_setting,
    change_a_setting,
    lose_snakemakes_records,
]


def results(workspace):
    """Every model and table by value, and the names of the figures."""
    found = {}
    for folder in ("own", "pair"):
        for path in workspace.folder.glob(f"results/{folder}/classic/[mtfs]*/**/*.*"):
            name = path.relative_to(workspace.folder).as_posix()
            if "/steps/" not in name and not path.name.startswith("."):
                is_table = path.suffix == ".parquet" and "/tables/" in name
                found[name] = str(read_arrow(path).to_pylist()) if is_table else path.read_bytes()
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_an_incremental_build_equals_a_clean_one(copy, tmp_path, seed):
    rng = np.random.default_rng(seed)
    photos = copy.folder / "photos"
    # A pair of seeds makes every edit once. The last edits follow a whole run, so that each must be
    # noticed on its own.
    edits = np.random.default_rng(seed // 2).permutation(EDITS)[seed % 2 :: 2]
    for edit in edits[:2]:
        edit(copy, photos, rng)
    kill_a_run(copy, photos, rng)
    for edit in edits[2:-1]:
        edit(copy, photos, rng)
    copy.run()
    edits[-1](copy, photos, rng)
    copy.run()
    assert copy.pending() == {}

    clean = Workspace(tmp_path / "clean")
    for folder in ("photos", "config"):
        shutil.copytree(copy.folder / folder, clean.folder / folder)
    clean.run()
    ours, theirs = results(copy), results(clean)
    assert len(theirs) > 30
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name]] == []
