def listing(w):
    return project.catalogue(w.name)


def shard_listing(w):
    """How the shard is read, and a hash of its raw files. Split files do not change a sample."""
    options = project.options(w.name)
    legend = [Path(options["path"], options["classes"])] if "classes" in options else []
    return {
        "classes": class_listing(w)["classes"],
        "legend": files_fingerprint(legend),
        "raw": entries_fingerprint(project.shards(w.name, w.features)[w.shard]),
        "dataset": options,
    }


def class_listing(w):
    return {"classes": [dataclasses.asdict(category) for category in listing(w).classes]}


def split_listing(name):
    return {
        "dataset": project.options(name),
        "listing": splits_fingerprint(project.catalogue(name)),
    }


def download_listing(w):
    options = project.options(w.dataset)
    return {"dataset": options, "there": Path(options["path"]).exists()}


def backbone_source(w):
    require_deep_extra()
    folder = Path(project.config["backbone"]).expanduser()
    return {"files": files_fingerprint(weight_files(folder))}


def descriptors(w):
    """What the pixel classifier reads."""
    return rules.words.output.words if classic(w) else rules.patches.output.patches
