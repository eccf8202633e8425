def cascade_outcome_files(w):
    files = {}
    for task in project.tasks(w.name):
        at = {
            "task": task,
            "split": project.splits(w.name, w.features, task),
            "row": scored_rows(w),
        }
        baselines = fill(rules.first_layer.output.outcomes, w, task=task, split=at["split"])
        files[f"{task}_baselines"] = [] if w.table == "sweep" else baselines
        files[f"{task}_outcomes"] = fill(rules.second_layer.output.outcomes, w, **at)
        files[f"{task}_stacks"] = fill(rules.second_layer.output.stack, w, **at)
    return files


def counts_objects(w):
    return classic(w) and {"objects", "event"} <= set(project.cascades[w.name])


def of_dataset(pattern, w, dataset, parts=("train", "test", "boxes")):
    names = shard_names(dataset, w.features, parts)
    return expand(pattern, name=dataset, features=w.features, shard=names)


def of_objects(pattern, parts=("train", "boxes")):
    return lambda w: sorted(set(of_dataset(pattern, w, project.cascades[w.name]["objects"], parts)))


def split_datasets(w):
    """The data sets that a target's split, or the detectors' training set, depends on."""
    objects = {} if w.get("task") else {"objects": project.cascades[w.name]["objects"]}
    return project.tasks(w.name) | objects


def cascade_checks(w):
    return {
        task: of_dataset(rules.ingest.output.checks, w, dataset)
        for task, dataset in split_datasets(w).items()
    }


def cascade_listing(w):
    return {"tasks": {task: split_listing(dataset) for task, dataset in split_datasets(w).items()}}


def task_inputs(w, task, parts):
    dataset = project.tasks(w.name)[task]
    counted = counts_objects(w) and task in (w.task, "event")
    names = shard_names(dataset, w.features, parts) if counted else []
    return {
        f"{task}_samples": of_dataset(rules.ingest.output.samples, w, dataset, parts),
        f"{task}_features": of_dataset(rules.task_features.output.features, w, dataset, parts),
        f"{task}_counts": fill(rules.object_counts.output.counts, w, dataset=dataset, shard=names),
    }


def scored_inputs(w):
    return task_inputs(w, w.task, scored_parts(w.name, w.features, w.task))


def first_layer_inputs(w):
    inputs = {}
    for task in project.tasks(w.name):
        inputs |= task_inputs(w, task, ("train", "test") if task == w.task else ("train",))
    return inputs
