"""The manual's commands and code, run on a small data set."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from holistic.config.project import Project
from holistic.config.settings import defaults

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["library.md", "parquet.md"])
def test_python(built, monkeypatch, page):
    monkeypatch.chdir(built.folder)
    code = "".join(blocks(ROOT / "docs" / page, "python"))
    assert code
    exec(code.replace("results/mine", "results/own"), {})


def test_commands(copy):
    """`init` has run already, under the name `own`."""
    lines = "".join(block for page in PAGES for block in blocks(page, "sh")).splitlines()
    lines = [line for line in dict.fromkeys(lines) if re.match("holistic (?!init)", line)]
    lines.sort(key=lambda line: "evaluate" in line)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "\n".join(lines).replace("mine", "own")
    subprocess.run(
        ["bash", "-ec", script], cwd=copy.folder, env=os.environ | {"PATH": path}, check=True
    )
    assert (copy.folder / "labels/003.labels.png").exists()
    assert (copy.folder / "stages.png").exists()


def test_config_examples_are_valid_and_every_setting_is_explained():
    examples = [yaml.safe_load(block) for page in PAGES for block in blocks(page, "yaml")]
    assert len([Project(example) for example in examples]) >= 4
    text = (ROOT / "docs/config.md").read_text()
    for key in defaults().keys() - {"deep", "datasets", "cascades"}:
        for name in defaults()[key] if isinstance(defaults()[key], dict) else [key]:
            assert re.search(rf"[`.]{name}[`.]", text), name


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
