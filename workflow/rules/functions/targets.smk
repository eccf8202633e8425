def table_files(*tables):
    return [result(f"tables/{table}.{suffix}") for table in tables for suffix in TABLE_FORMATS]


def optional_results(name, possible):
    """The results that need scenes or objects: those that the data set allows, or the others."""
    groups = [
        (project.has_scenes(name), [*table_files("scene"), *rules.scene_table_figure.output]),
        (project.has_objects(name), [*table_files("detection"), *rules.shapes_figure.output]),
    ]
    return [pattern for has, patterns in groups if has == possible for pattern in patterns]


def results_of(name):
    """Every table, figure and model of a data set or a cascade."""
    if FEATURES == "deep":
        require_deep_extra()
    if name in project.cascades:
        patterns = [*table_files("cascade", "gains"), *rules.cascade_figures.output]
        patterns += expand(rules.task_figures.output, task=project.tasks(name), allow_missing=True)
    else:
        patterns = [
            *table_files("segmentation", "gains", "confusion", "counts"),
            *rules.joint_figures.output,
        ]
        patterns += optional_results(name, True)
    patterns += table_files("sweep") if project.sweep_rows(name, FEATURES) else []
    files = expand([*patterns, result("model")], name=name, features=FEATURES)
    return files + (
        [*results_of("demo_cascade"), *rules.demo_photos.output] if name == "demo" else []
    )


def built(*names):
    return plain_errors(
        lambda w: [file for name in names or project.default_targets() for file in results_of(name)]
    )
