rule task_features:
    """Every task's features of each image, shared by all cascades, targets and folds."""
    input:
        samples=rules.ingest.output.samples,
        backbone=when(deep, rules.backbone.output.backbone),
    output:
        features=step("task_features/{shard}"),
    log:
        log_of(step("task_features/{shard}")),
    conda:
        lambda w: DEEP_ENVIRONMENT if deep(w) else ENVIRONMENT
    threads: lambda w: 2 if deep(w) else 1
    params:
        stage=stage("{features}/task_features", deep=["backbone_cascade_side"]),
    script:
        "../scripts/{wildcards.features}/task_features.py"


rule object_roles:
    """The images that train the event module's detectors: no copy of one that is scored."""
    input:
        unpack(cascade_checks),
    output:
        roles=step("object_roles"),
    log:
        log_of(step("object_roles")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("object_roles", "likeness", "seed", more=cascade_listing),
    script:
        "../scripts/object_roles.py"


rule object_detector:
    """Part models for the few classes that the event module counts."""
    input:
        classes=of_objects(rules.classes.output.classes),
        roles=rules.object_roles.output.roles,
        samples=of_objects(rules.ingest.output.samples),
    output:
        detector=step("object_detector"),
    log:
        log_of(step("object_detector")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("classic/object_detector", "cascade.objects", "seed", *PART_MODEL_KEYS),
    script:
        "../scripts/classic/object_detector.py"


rule object_counts:
    """How many of those objects each image shows."""
    input:
        samples=lambda w: fill(rules.ingest.output.samples, w, name=w.dataset),
        detector=rules.object_detector.output.detector,
    output:
        counts=step("object_counts/{dataset}/{shard}"),
    log:
        log_of(step("object_counts/{dataset}/{shard}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("classic/object_counts"),
    script:
        "../scripts/classic/object_counts.py"


rule task_roles:
    """The target's split, and the other tasks' images without any copy of a scored one."""
    input:
        unpack(cascade_checks),
    output:
        roles=step("{task}/{split}/roles"),
    log:
        log_of(step("{task}/{split}/roles")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("task_roles", "cascade.folds", "likeness", "seed", more=cascade_listing),
    script:
        "../scripts/task_roles.py"


rule first_layer:
    """The four modules for one target and split, their held-out outputs, and the baselines."""
    input:
        unpack(first_layer_inputs),
        task_roles=rules.task_roles.output.roles,
    output:
        modules=step("{task}/{split}/modules"),
        evidence=step("{task}/{split}/evidence"),
        outcomes=step("{task}/{split}/baseline_outcomes"),
    log:
        log_of(step("{task}/{split}/modules")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("first_layer", "seed", more=lambda w: {"tasks": project.tasks(w.name)}),
    script:
        "../scripts/first_layer.py"


rule second_layer:
    """One variant's second layer for one target and split, and its outcomes."""
    input:
        unpack(scored_inputs),
        task_roles=rules.task_roles.output.roles,
        modules=rules.first_layer.output.modules,
        evidence=rules.first_layer.output.evidence,
    output:
        stack=step("{task}/{split}/stack/{row}"),
        outcomes=step("{task}/{split}/outcomes/{row}"),
    log:
        log_of(step("{task}/{split}/stack/{row}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("second_layer", "seed", more=row_settings),
    script:
        "../scripts/second_layer.py"
