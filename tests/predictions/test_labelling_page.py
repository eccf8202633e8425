"""The commands of docs/labelling.md, with the part of the person and their tool played here."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from holistic.config.files import read_yaml
from holistic.config.project import Project
from projects import SMALL, Workspace, save, scenes

PAGE = Path(__file__).parents[2] / "docs/labelling.md"
BLOCKS = {
    section.partition("\n")[0]: re.findall(r"^```sh\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
    for section in PAGE.read_text().split("\n## ")[1:]
}
WITHOUT_TOOLS = "labelme() { :; }; label-studio() { :; }; set -o pipefail\n"


def shell(folder, block):
    """The pre-labels go inside the data set, where they could be mistaken for truth."""
    script = WITHOUT_TOOLS + block.replace("prelabels", "photos/prelabels")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert not done.returncode, done.stderr.decode()[-3000:]
    return done.stdout.decode()


def labelled(folder, monkeypatch):
    monkeypatch.chdir(folder)
    catalogue = Project(read_yaml(Path("config/config.yaml"))).catalogue("mine")
    assert not catalogue.problems
    return {entry.files["image"].stem for entry in catalogue.entries}


@pytest.fixture(scope="module")
def first_round(tmp_path_factory):
    """A project with a trained model and a batch, and the photos that were labelled for it."""
    folder = tmp_path_factory.mktemp("rounds")
    masks = {}
    for name, _, image, labels in scenes(24):
        save(folder / f"photos/images/{name}.png", image)
        masks[name] = labels.mask
    Workspace(folder).configure(features="classic", **SMALL)
    choose, train = BLOCKS["The first round"]
    chosen = [Path(line).stem for line in shell(folder, choose).splitlines()]
    for name in chosen:
        save(folder / f"photos/masks/{name}.png", masks[name])
    held_out = "".join(f"{name},test\n" for name in chosen[-2:])
    (folder / "photos/splits.csv").write_text(f"id,split\n{held_out}")
    shell(folder, train)
    shell(folder, *BLOCKS["Choose the next photos"])
    return folder, set(chosen)


def use_the_tool(title, folder):
    prelabels = folder / "photos/prelabels"
    if title == "CVAT":
        shutil.copy(prelabels / "cvat.xml", folder / "annotations.xml")
    elif title == "Label Studio":
        tasks = json.loads((prelabels / "label-studio.json").read_text())
        submitted = [task | {"annotations": task["predictions"]} for task in tasks]
        (folder / "project-1.json").write_text(json.dumps(submitted))
    elif "COCO" in title:
        shutil.copy(prelabels / "coco.json", folder / "instances_default.json")


@pytest.mark.parametrize("title", list(BLOCKS)[2:7])
def test_pre_labels_count_once_they_are_handed_back(first_round, title, tmp_path, monkeypatch):
    folder, first = shutil.copytree(first_round[0], tmp_path / "copy"), first_round[1]
    batch = {path.stem for path in folder.glob("batch/*")}
    assert (len(first), len(batch - first)) == (12, 4)
    export, hand_back = BLOCKS[title]
    shell(folder, export)
    assert labelled(folder, monkeypatch) == first
    use_the_tool(title, folder)
    shell(folder, hand_back)
    assert labelled(folder, monkeypatch) == first | batch
    if title == "LabelMe":
        shell(folder, *BLOCKS["Train again"])
        roles = pd.read_parquet(folder / "results/mine/classic/steps/test/roles.parquet")
        assert set(roles.id[roles.part == "train"]) > batch


def test_a_pre_label_corrected_in_place_counts_alone(first_round, tmp_path, monkeypatch):
    folder, first = shutil.copytree(first_round[0], tmp_path / "copy"), first_round[1]
    shell(folder, BLOCKS["Tools that edit YOLO files"][0])
    path = min(folder.glob("photos/prelabels/labels/*.txt"))
    path.write_text(path.read_text().splitlines()[0])
    assert labelled(folder, monkeypatch) == first | {path.stem}
