def wildcards_of(jobs, rule_name, *names):
    return {tuple(job.wildcards[name] for name in names) for job in jobs if job.name == rule_name}


def all_shards(name, features):
    """With those of test images, which a validation run does not list."""
    return shard_entries(
        project.catalogue(name).entries, project.settings(name, features)["shard_size"]
    )


def remove_superseded(jobs):
    """Leave of each data set in the run what a clean build would have."""
    for name, features in wildcards_of(jobs, "ingest", "name", "features"):
        remove_other_shards(Path(RESULTS, name, features, "steps"), all_shards(name, features))
    for name, dataset in wildcards_of(jobs, "object_counts", "name", "dataset"):
        counts = Path(RESULTS, name, "classic/steps/object_counts", dataset)
        remove_other_shards(counts, all_shards(dataset, "classic"))
    for name, features in wildcards_of(jobs, "joint_table", "name", "features"):
        folds = project.settings(name, features)["folds"]
        splits = scored_splits(project.entries(name, "mask"), folds, "test")
        current = [*splits, model_split(splits), "validation"]
        remove_other_splits(Path(RESULTS, name, features, "steps"), current)
        for file in expand(optional_results(name, False), name=name, features=features):
            Path(file).unlink(missing_ok=True)


def mark_unfinished(jobs):
    """A job that dies leaves no output, and Snakemake would take the old results after it for current."""
    for job in jobs:
        if any(Path(file).exists() for file in job.output):
            workflow.persistence.started(job)
