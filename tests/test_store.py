import dataclasses

import numpy as np
import pandas as pd
import pytest

from holistic.evaluation.tables import Measure, long_table
from holistic.report.published import published_rows
from holistic.report.tables import write_table
from holistic.store.atomic import atomic
from holistic.store.parquet import read_records, write_records
from holistic.store.sheets import write_csv


@dataclasses.dataclass
class Inner:
    values: np.ndarray


@dataclasses.dataclass
class Outer:
    name: str | None
    inner: Inner | None
    many: list[Inner]


def test_records_come_back_as_written(tmp_path):
    records = [
        Outer("é", Inner(np.ones((2, 0, 3), np.float16)), []),
        Outer(None, None, [Inner(np.array([True, False])), Inner(np.eye(2, dtype=bool))]),
    ]
    write_records(tmp_path / "a.parquet", records)
    assert repr(read_records(tmp_path / "a.parquet", Outer)) == repr(records)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.float16, np.float32])
def test_arrays_keep_their_type_and_order_and_can_be_changed(tmp_path, dtype):
    arrays = [np.arange(24).astype(dtype).reshape(2, 3, 4).T[::2], np.zeros((0, 2), dtype)]
    arrays.append(np.array(7, dtype))
    write_records(tmp_path / "a.parquet", [Inner(own) for own in arrays])
    for found, own in zip(read_records(tmp_path / "a.parquet", Inner), arrays, strict=True):
        np.testing.assert_array_equal(found.values, own, strict=True)
        assert found.values.flags.writeable


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "a") as partial:
        partial.write_text(str(partial.write_text("half") / 0))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_names_stay_text(tmp_path):
    name = r"<b>a|b</b> \input{x} 5% $_"
    table = long_table(
        [Measure("scene", "full", None, "accuracy", np.ones(3), {name: np.ones(3)})], 0
    )
    write_table(tmp_path / "scene.parquet", table, {"caption": ""})
    assert pd.read_parquet(tmp_path / "scene.parquet").label[1] == name
    assert r"\<b\>a\|b\</b\> \\input{x} 5% \$\_" in (tmp_path / "scene.md").read_text()
    assert r"\textbackslash{}input\{x\} 5\% \$\_" in (tmp_path / "scene.tex").read_text()
    assert "<th>&lt;b&gt;a|b&lt;/b&gt; " in (tmp_path / "scene.html").read_text()
    write_csv(tmp_path / "a.csv", [(1, "=SUM(A1), b")])
    assert (tmp_path / "a.csv").read_text() == '1,"\'=SUM(A1), b"\n'


def test_published_figures_stand_only_beside_their_own_data():
    rows = published_rows({"scene": "scene8", "event": "sports8"})
    assert set(rows.task) == {"scene"}
    assert rows[rows.method == "sparse_ccm_feedback"].value.item() == 85.3
