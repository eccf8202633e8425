rule evidence:
    """All that the CRF observes of each image, and a training image's true states."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=rules.ingest.output.samples,
        segments=SEGMENTS,
        unary=rules.unary.output.unary,
        features=rules.scene_features.output.features,
        detections=when(has_objects, rules.detections.output.detections),
        scene_classifiers=rules.scene_classifier.output.classifiers,
        rescorers=rules.rescorer.output.rescorers,
    output:
        evidence=fitted("evidence/{shard}"),
        truth=fitted("truth/{shard}"),
    log:
        log_of(fitted("evidence/{shard}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("evidence"),
    script:
        "../scripts/evidence.py"


rule presence_tree:
    """Chow-Liu tree over which classes appear together in training images."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        checks=shards(rules.ingest.output.checks),
    output:
        trees=fitted("presence_tree"),
    log:
        log_of(fitted("presence_tree")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("presence_tree"),
    script:
        "../scripts/presence_tree.py"


rule scene_table:
    """How often each class appears in each scene type."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        checks=shards(rules.ingest.output.checks),
    output:
        tables=fitted("scene_table"),
    log:
        log_of(fitted("scene_table")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("scene_table"),
    script:
        "../scripts/scene_table.py"


rule crf:
    """One row's model, trained on its own."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        evidence=shards(rules.evidence.output.evidence),
        truth=shards(rules.evidence.output.truth),
        trees=rules.presence_tree.output.trees,
        tables=rules.scene_table.output.tables,
    output:
        model=fitted("crf/{row}"),
        learning=fitted("learning/{row}"),
    log:
        log_of(fitted("crf/{row}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("crf", more=row_settings),
    script:
        "../scripts/crf.py"
