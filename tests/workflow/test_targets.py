"""The targets that label a folder, and that compare budgets of labels."""

import pandas as pd
import pytest
import yaml

from projects import save, scenes


def test_a_folder_is_labelled_in_shards_and_a_rerun_does_only_new_photos(copy):
    config = yaml.safe_load((copy.folder / "config/config.yaml").read_text())
    assert "name the folder" in copy.run("own_predictions", fails=True)
    config["datasets"]["own"] |= {"predict": "new", "prediction_shards": 2}
    copy.configure(**config)
    photos = {f"day/{name}.png": image for name, _, image, _ in scenes(7)}
    for name in list(photos)[:6]:
        save(copy.folder / "new" / name, photos[name])
    (copy.folder / "new/broken.jpg").write_text("no photo")
    assert "broken.jpg" in copy.run("own_predictions")
    assert copy.pending("own_predictions") == {}
    results = copy.folder / "results/own/classic"
    before = (results / "predictions/day/001.labels.png").stat().st_mtime_ns

    save(copy.folder / "new/day/006.png", photos["day/006.png"])
    (copy.folder / "new/day/000.png").unlink()
    copy.run("own_predictions")
    logs = [path.read_text() for path in results.glob("logs/predictions/*.log")]
    assert any("Labelled 1 new" in log for log in logs)
    assert (results / "predictions/day/001.labels.png").stat().st_mtime_ns == before
    assert not (results / "predictions/day/000.labels.png").exists()
    copy.holistic("predict", results / "model", "new", "--out", "direct", fails=True)
    for read, name in ((pd.read_csv, "counts.csv"), (pd.read_parquet, "objects.parquet")):
        assert read(results / "predictions" / name).equals(read(copy.folder / "direct" / name))


def test_the_table_of_labels_has_each_budget_with_its_control(copy):
    copy.configure(label_budgets=["few_masks+boxes"], label_draws=1)
    copy.run("own_labels")
    table = copy.table("labels").query("metric == 'global'").set_index(["variant", "method"]).value
    assert set(table.index) == {
        (budget, method)
        for budget in ("few_masks+boxes", "all_masks")
        for method in ("full", "without_crf")
    }
    full, control = (table["few_masks+boxes", method] for method in ("full", "without_crf"))
    assert min(full, control) > 30
    gains = copy.table("labels_gains").query("metric == 'global' and variant != 'all_masks'")
    assert gains.value.item() == pytest.approx(full - control)
    assert (copy.folder / "results/own/classic/figures/labels.png").exists()
