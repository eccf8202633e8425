def result(path):
    """A table, a figure or a model."""
    return (project.result_folder("{name}", "{features}") / path).as_posix()


def step(path):
    """An intermediate."""
    return result(f"steps/{path}.parquet")


def fitted(path):
    """An intermediate of one split."""
    return step(f"{{split}}/{path}")


def log(path):
    return result(f"logs/{path}.log")


def fill(pattern, w, **values):
    """The pattern at a job's wildcards, for every combination of `values`."""
    return expand(pattern, **{**w, **values})


def shards_of(dataset, pattern, w):
    return fill(pattern, w, name=dataset, shard=project.shards(dataset, w.features))


def shards(pattern):
    return lambda w: shards_of(w.name, pattern, w)


def shown(path, kind, **labels):
    """A file that `--report` includes."""
    return report(
        result(path), category="{name}", subcategory=f"{{features}} {kind}", labels=labels
    )


def figure(name):
    return shown(f"figures/{name}.png", "figures", figure=name)


def tables(*names, key=None):
    """The outputs of some tables in each format, named as `gains_md` is."""
    outputs = {}
    for name in names:
        for suffix in targets.TABLE_FORMATS:
            path = f"tables/{name}.{suffix}"
            is_shown = suffix == "html"
            outputs[f"{key or name}_{suffix}"] = (
                shown(path, "tables", table=name) if is_shown else result(path)
            )
    return outputs


def summaries():
    page = shown("summary.html", "summary", page="summary")
    return {"summary_text": result("summary.txt"), "summary_page": page}
