"""Write the files that follow from the typed settings and from pyproject.toml: `make reference`."""

import io
import json
import re
import tomllib
from pathlib import Path

from pydantic import BaseModel
from ruamel.yaml import YAML

from holistic.config.schema import Config
from holistic.datasets.options import DatasetOptions
from holistic.pipeline.feature_sets import Deep
from holistic.settings import Settings

ROOT = Path(__file__).parents[1]
_WRITTEN = "Written by scripts/write_reference.py"
_ENVIRONMENT = f"""\
# {_WRITTEN}, for `--software-deployment-method conda`.
# Jobs import holistic itself from the installation that started Snakemake.
channels: [conda-forge]
dependencies:
  - python ={(ROOT / ".python-version").read_text().strip()}
  - pip
  - pip:
"""


def _shown(value):
    if isinstance(value, list | dict):
        return ", ".join(map(_shown, value)) or "none"
    if isinstance(value, str):
        return f"`{value}`"
    return f"{value:g}" if isinstance(value, float) else json.dumps(value)


def _setting_rows(kind, deep, skipped=(), prefix=""):
    for name, field in kind.model_fields.items():
        key = field.alias or name
        if key in skipped:
            continue
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from _setting_rows(field.annotation, deep.get(key, {}), prefix=f"{prefix}{key}.")
        else:
            with_deep = _shown(deep[key]) if key in deep else ""
            yield [f"`{prefix}{key}`", _shown(field.default), with_deep, field.description]


def _table(header, rows):
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _config_page(page):
    general = _setting_rows(Config, {}, skipped=[*Settings.model_fields, "datasets", "cascades"])
    options = DatasetOptions.model_fields.items()
    tables = {
        "general": _table(["key", "default", "meaning"], ([a, b, d] for a, b, _, d in general)),
        "settings": _table(
            ["key", "default", "with `deep`", "meaning"], _setting_rows(Settings, Deep.defaults)
        ),
        "dataset": _table(["key", "meaning"], ([f"`{k}`", f.description] for k, f in options)),
    }
    return re.sub(
        r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{tables[found[2]]}\n\n{found[3]}",
        page,
        flags=re.DOTALL,
    )


def _schema():
    editor = YAML(typ="safe", pure=True)
    editor.default_flow_style = None
    editor.width = 4096
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    editor.dump(schema | Config.model_json_schema(), text := io.StringIO())
    return (
        f"# {_WRITTEN}, from holistic/settings.py and holistic/config/schema.py.\n{text.getvalue()}"
    )


def derived_files():
    """The text that each should have."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    page = ROOT / "docs/config.md"
    files = {
        page: _config_page(page.read_text(encoding="utf-8")),
        ROOT / "workflow/schemas/config.schema.yaml": _schema(),
    }
    for name in ("holistic", "deep"):
        libraries = project["dependencies"] + project["optional-dependencies"].get(name, [])
        lines = [f"      - {each}\n" for each in libraries if not each.startswith("snakemake")]
        files[ROOT / f"workflow/envs/{name}.yaml"] = _ENVIRONMENT + "".join(lines)
    return files


if __name__ == "__main__":
    for path, text in derived_files().items():
        path.write_text(text, encoding="utf-8")
