"""The manual's commands and code, run on a small data set."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from holistic.config.project import Project
from write_reference import derived_files

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["library.md", "parquet.md"])
def test_python(copy, monkeypatch, page):
    monkeypatch.chdir(copy.folder)
    code = "".join(blocks(ROOT / "docs" / page, "python"))
    assert code
    exec(code.replace("results/mine", "results/own"), {})


def test_commands(copy):
    """`init` has run already, under the name `own`."""
    pages = [page for page in PAGES if page.name != "labelling.md"]  # It has a test of its own.
    lines = "".join(block for page in pages for block in blocks(page, "sh")).splitlines()
    lines = [line for line in dict.fromkeys(lines) if re.match("holistic (?!init)", line)]
    lines.sort(key=lambda line: "evaluate" in line)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "\n".join(lines).replace("mine", "own")
    subprocess.run(
        ["bash", "-ec", script], cwd=copy.folder, env=os.environ | {"PATH": path}, check=True
    )
    assert (copy.folder / "labels/003.labels.png").exists()
    assert (copy.folder / "stages.png").exists()


def test_config_examples_are_valid():
    examples = [yaml.safe_load(block) for page in PAGES for block in blocks(page, "yaml")]
    assert len([Project(example) for example in examples]) >= 4


def test_the_schema_the_reference_and_the_environments_are_current():
    """`make reference` writes them."""
    for path, text in derived_files().items():
        assert path.read_text(encoding="utf-8") == text, path


def test_the_lower_bounds_are_the_versions_that_are_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    pinned = (ROOT / "constraints.txt").read_text().splitlines()
    for requirement in [*project["dependencies"], *extras["deep"], *extras["slurm"]]:
        name, oldest = re.match(r"([\w.-]+).*?>=([\d.]+)", requirement).groups()
        assert f"{name.replace('.', '-')}=={oldest}" in pinned


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"
