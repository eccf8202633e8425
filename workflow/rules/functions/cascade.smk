def task_checks(w):
    return {
        f"{task}_checks": shards_of(dataset, rules.task_features.output.checks, w)
        for task, dataset in project.tasks(w.name).items()
    }


def of_objects(pattern):
    return lambda w: shards_of(project.cascades[w.name]["objects"], pattern, w)


def counter(w):
    counts = project.counted_objects(w.name, w.features)
    return fill(rules.object_counter.output.counter, w) if counts else []


def task_inputs(w, task):
    """The event module reads object counts on its own images and on the target's."""
    dataset = project.tasks(w.name)[task]
    counted = counter(w) and task in (w.task, "event")
    names = project.shards(dataset, w.features) if counted else []
    return {
        f"{task}_samples": shards_of(dataset, rules.task_features.output.samples, w),
        f"{task}_features": shards_of(dataset, rules.task_features.output.features, w),
        f"{task}_counts": fill(rules.object_counts.output.counts, w, dataset=dataset, shard=names),
    }


def target_inputs(w):
    return task_inputs(w, w.task)


def first_layer_inputs(w):
    inputs = task_checks(w)
    for task in project.tasks(w.name):
        inputs |= task_inputs(w, task)
    return inputs


def in_task_splits(pattern, w, task, **values):
    return fill(pattern, w, task=task, split=project.splits(w.name, w.features, task), **values)


@plain_errors
def task_results(w, task, table):
    """One task's outcomes and second layers, for one of the cascade's tables."""
    sweep = table == "sweep"
    rows = row_names(w, sweep) if sweep or table == "cascade" else [SAVED_CASCADE]
    studies = [] if sweep else targets.studies(project, w.name, w.features, table)
    second, study = rules.second_layer.output, rules.cascade_study.output
    baselines = in_task_splits(rules.first_layer.output.outcomes, w, task)
    if task in project.dense_tasks(w.name, w.features):
        baselines += in_task_splits(rules.task_head.output.outcomes, w, task)
    return {
        "outcomes": [
            *(baselines if table == "cascade" else []),
            *in_task_splits(second.outcomes, w, task, row=rows),
            *in_task_splits(study.outcomes, w, task, study=studies),
        ],
        "stacks": in_task_splits(second.stack, w, task, row=rows),
        "study_stacks": in_task_splits(study.stacks, w, task, study=studies),
    }


def cascade_results(w, table):
    files = task_checks(w)
    for task in project.tasks(w.name):
        files |= {f"{task}_{kind}": own for kind, own in task_results(w, task, table).items()}
    return files


def of_saved_tasks(pattern, tasks_of=lambda name, features: project.tasks(name)):
    """The saved model's file for the job's task, or for each task."""

    def files(w):
        tasks = [w.task] if w.get("task") else tasks_of(w.name, w.features)
        splits = {task: model_split(project.splits(w.name, w.features, task)) for task in tasks}
        return [
            fill(pattern, w, task=task, split=splits[task], row=SAVED_CASCADE)[0] for task in tasks
        ]

    return files
