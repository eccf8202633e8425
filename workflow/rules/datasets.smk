rule download:
    """A public data set, unless it is in place. The data is no output, so no rerun deletes it."""
    output:
        receipt=f"{RESULTS}/{{dataset}}/downloaded.txt",
    log:
        f"{RESULTS}/{{dataset}}/download.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=stage("download", more=download_listing),
    script:
        "../scripts/download.py"


rule classes:
    """The data set's classes."""
    output:
        classes=step("classes"),
    log:
        log_of(step("classes")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("classes", more=class_listing),
    script:
        "../scripts/classes.py"


rule ingest:
    """Raw files as samples, with what is wrong with any of them."""
    output:
        samples=step("samples/{shard}"),
        checks=step("checks/{shard}"),
    log:
        log_of(step("samples/{shard}")),
    conda:
        ENVIRONMENT
    threads: 2
    params:
        stage=stage("ingest", "side", "shard_size", more=shard_listing),
    script:
        "../scripts/ingest.py"


rule roles:
    """Which images train and which are scored. It stops with every problem of the data set."""
    input:
        checks=shards(rules.ingest.output.checks, ("train", "test", "boxes")),
    output:
        roles=fitted("roles"),
    log:
        log_of(fitted("roles")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("roles", "folds", "likeness", "seed", more=lambda w: split_listing(w.name)),
    script:
        "../scripts/roles.py"


rule demo_photos:
    """A few of the demo's images as files, to try `holistic predict` on."""
    output:
        photos=directory(f"{RESULTS}/demo/photos"),
    log:
        f"{RESULTS}/demo/photos.log",
    conda:
        ENVIRONMENT
    params:
        stage=stage("demo_photos"),
    script:
        "../scripts/demo_photos.py"
