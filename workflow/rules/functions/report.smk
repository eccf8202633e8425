def figure(name):
    return report(
        result(f"figures/{name}.png"),
        category="{name}",
        subcategory="{features} figures",
        labels={"figure": name},
    )


def table_outputs():
    files = {suffix: result(f"tables/{{table}}.{suffix}") for suffix in TABLE_FORMATS}
    shown = report(
        files["html"],
        caption="../report/table.rst",
        category="{name}",
        subcategory="{features} tables",
        labels={"table": "{table}"},
    )
    return files | {"html": shown}


def table_context(w):
    """What a table says of itself. Published figures stand only beside the data they were measured on."""
    cascade = w.name in project.cascades
    datasets = (
        project.tasks(w.name)
        if cascade
        else dict.fromkeys(("segmentation", "detection", "scene"), w.name)
    )
    names = sorted(set(datasets.values()))
    captions = {project.catalogue(name).caption for name in names} - {""}
    return {
        "caption": " ".join(
            [*sorted(captions), *["Scored on validation images."] * project.validating]
        ),
        "published_for": {
            task: name for task, name in datasets.items() if project.is_standard(name)
        },
        "published": digest([(PACKAGE / "report/published.csv").read_text()]),
        "data": entries_fingerprint(
            [
                e
                for name in names
                for shard in project.shards(name, w.features).values()
                for e in shard
            ]
        ),
        "rows": scored_rows(w),
        "config": project.recorded_settings(w.name, w.features),
    }


def of_task(pattern, **values):
    def files(w):
        tasks = [w.task] if w.get("task") else project.tasks(w.name)
        at = [{"task": task, "split": project.splits(w.name, w.features, task)} for task in tasks]
        return [file for each in at for file in fill(pattern, w, **(each | values))]

    return files


def saved_tasks(pattern):
    def files(w):
        tasks = [w.task] if w.get("task") else project.tasks(w.name)
        at = [
            {"task": task, "split": model_split(project.splits(w.name, w.features, task))}
            for task in tasks
        ]
        return [fill(pattern, w, row="sparse_ccm_feedback", **each)[0] for each in at]

    return files


def model_context(w):
    return {"config": project.recorded_settings(w.name, w.features)}
