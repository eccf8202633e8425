import contextlib
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from holistic.config.editing import add_to_config
from holistic.config.files import read_yaml
from holistic.config.project import Project
from holistic.config.schema import CascadeEntry, Config, DatasetEntry
from holistic.errors import InputError
from holistic.settings import CascadeSettings, CrfSettings


def test_text_from_the_command_line_is_typed():
    crf = Project(
        {"crf": {"tau": "3", "loyalty": "None", "link_segments": "true", "l2": "1e-3"}}
    ).config.crf
    assert (crf.tau, crf.loyalty, crf.link_segments, crf.l2) == (3, None, True, 0.001)


def test_the_users_values_win_over_presets_and_the_feature_sets():
    project = Project({"crf": {"loyalty": 2}, "datasets": {"voc2007": {"settings": {"side": 200}}}})
    deep = project.settings("voc2007", "deep")
    assert (deep.crf.loyalty, deep.side, deep.segments.count, deep.crf.balance) == (2, 200, 49, 0.3)
    assert deep.ablations
    assert not project.config.ablations


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"crf": {"taus": 1}}, "crf.taus: no such key; did you mean tau"),
        (
            {"datasets": {"a": {"format": "coco", "mask": "m"}}},
            "a.mask: no such key; did you mean masks",
        ),
        ({"datasets": {"a": {"settings": {"crf": {"L2": 1}}}}}, "did you mean l2"),
        ({"datasets": {"a b": {"format": "coco"}}}, "datasets.a b"),
        ({"datasets": {"score": {"format": "coco"}}}, "score: is the name of a rule"),
        ({"datasets": {"msrc_download": {"format": "coco"}}}, "is the name of a rule"),
        ({"datasets": {"a": None}}, "datasets.a: needs a format"),
        ({"cascades": {"a": {"scene": "b"}}}, "no data set is named b"),
        ({"seed": True}, "seed: True should be a number"),
        ({"crf": {"l2": float("nan")}}, "crf.l2: nan should be a finite number"),
        ({"crf": 3}, "crf: 3 should be a mapping"),
        ({"sweep": {"side": [1]}}, "sweep.side"),
        ([1], "the file"),
    ],
)
def test_bad_configs_name_the_key(config, message):
    with pytest.raises(InputError, match=message):
        Project(config)


def test_a_bad_value_in_a_sweep_is_refused():
    with pytest.raises(InputError, match=r"crf\.l2: -1 should be greater than 0"):
        Project({"sweep": {"crf.l2": [1, -1]}}).rows("demo", "classic", True)


def test_a_key_that_stands_twice_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text("crf: {l2: 2}\nseed: 1\ncrf: {tau: 3}\n")
    with pytest.raises(InputError, match=r'a\.yaml: .*duplicate key "crf"'):
        read_yaml(tmp_path / "a.yaml")


@pytest.mark.parametrize("name", ["no", "On", "null", "007", "1e3", "2024-01-01"])
def test_names_that_look_like_other_values_stay_names(tmp_path, name):
    path = tmp_path / "config.yaml"
    add_to_config(path, name, {"format": "coco", "path": name}, None)
    for config in (read_yaml(path), yaml.safe_load(path.read_text())):
        assert Project(config).options(name)["path"] == name


def test_paths_may_start_at_home():
    project = Project({"results_dir": "~/out", "data_dir": "~/in"})
    assert project.result_folder("msrc", "deep") == Path.home() / "out/msrc/deep"
    options = project.options("msrc")
    assert Path(options["path"]) == Path.home() / "in/msrc"
    assert Path(options["cache"]).is_relative_to(Path.home() / "out")


KINDS = (Config, DatasetEntry, CascadeEntry, CrfSettings, CascadeSettings)
KEYS = st.sampled_from(
    [*(key for kind in KINDS for key in kind.model_fields), "demo", "crf.l2", 1, None]
)
VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | KEYS
CONFIGS = st.recursive(
    VALUES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2)
)


@settings(max_examples=300)
@given(st.dictionaries(KEYS, CONFIGS, max_size=2))
def test_any_config_gives_a_project_or_an_input_error(config):
    with contextlib.suppress(InputError):
        project = Project(config)
        for sweep in (False, True):
            assert all(row.name for row in project.rows("demo_cascade", "deep", sweep))


@settings(max_examples=300)
@given(st.text("a1:-[]{},&*!|>'\"%#? \n\t<=~\x00é", max_size=20))
def test_any_text_gives_yaml_or_an_input_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzzed.yaml"
    path.write_text(text, encoding="utf-8")
    with contextlib.suppress(InputError):
        assert Project(read_yaml(path)).config.features
