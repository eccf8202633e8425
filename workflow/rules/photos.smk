rule download:
    """A public data set, unless it is in place. The data is no output, so no rerun deletes it."""
    input:
        clock=lambda w: clock_if(not Path(project.options(w.dataset)["path"]).exists()),
    output:
        receipt=f"{RESULTS}/{{dataset}}/downloaded.txt",
    log:
        f"{RESULTS}/{{dataset}}/download.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.small),
    params:
        recipe=recipe(recipes.download),
    script:
        "../scripts/download.py"


rule backbone:
    """The backbone's weights. Compute nodes are often offline, so this runs locally."""
    input:
        clock=clock(recipes.backbone, f"{RESULTS}/_backbone.parquet"),
    output:
        backbone=directory(f"{RESULTS}/_backbone"),
        receipt=f"{RESULTS}/_backbone.parquet",
    log:
        f"{RESULTS}/_backbone.log",
    localrule: True
    conda:
        "../envs/deep.yaml"
    resources:
        mem_mb=memory(needs.small),
    params:
        recipe=recipe(recipes.backbone),
    script:
        "../scripts/backbone.py"


rule classes:
    """The data set's classes."""
    input:
        clock=clock(recipes.classes, step("classes")),
    output:
        classes=step("classes"),
    log:
        log("classes"),
    wildcard_constraints:
        name=DATASETS,
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.small),
    params:
        recipe=recipe(recipes.classes),
    script:
        "../scripts/classes.py"


rule describe:
    """Phase 1: a shard of raw files as samples, with any problems and any backbone's features."""
    input:
        backbone=backbone,
        clock=clock(recipes.describe, step("checks/{shard}")),
    output:
        samples=step("samples/{shard}"),
        checks=step("checks/{shard}"),
        patches=step("patches/{shard}"),
        tiles=step("tiles/{shard}"),
    log:
        log("describe/{shard}"),
    wildcard_constraints:
        name=DATASETS,
    conda:
        environment
    threads: threads(needs.describe)
    resources:
        mem_mb=memory(needs.describe),
        backbones=lambda w: len(backbone(w)),
    params:
        recipe=recipe(recipes.describe),
        cache=cache_folder,
    script:
        "../scripts/describe.py"


rule task_features:
    """As `describe`, with every task's features, which all cascades, targets and folds share."""
    input:
        backbone=backbone,
        clock=clock(recipes.task_features, step("task_checks/{shard}")),
    output:
        samples=step("task_samples/{shard}"),
        checks=step("task_checks/{shard}"),
        features=step("task_features/{shard}"),
    log:
        log("task_features/{shard}"),
    wildcard_constraints:
        name=DATASETS,
    conda:
        environment
    threads: threads(needs.task_features)
    resources:
        mem_mb=memory(needs.task_features),
        backbones=lambda w: len(backbone(w)),
    params:
        recipe=recipe(recipes.task_features),
        cache=cache_folder,
    script:
        "../scripts/task_features.py"


rule demo_photos:
    """A few of the demo's images as files, to try `holistic predict` on."""
    output:
        photos=directory(f"{RESULTS}/demo/photos"),
    log:
        f"{RESULTS}/demo/photos.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.small),
    params:
        recipe=recipe(recipes.demo_photos),
    script:
        "../scripts/demo_photos.py"
