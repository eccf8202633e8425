rule vocabulary:
    """Codebooks of the dense descriptors."""
    input:
        roles=rules.roles.output.roles,
        samples=shards(rules.ingest.output.samples),
    output:
        vocabulary=fitted("vocabulary"),
    log:
        log_of(fitted("vocabulary")),
    conda:
        ENVIRONMENT
    threads: 2
    params:
        stage=stage("classic/vocabulary", "unaries.words", "seed"),
    script:
        "../scripts/classic/vocabulary.py"


rule words:
    """The words at each cell of each image."""
    input:
        roles=rules.roles.output.roles,
        samples=rules.ingest.output.samples,
        vocabulary=rules.vocabulary.output.vocabulary,
    output:
        words=fitted("words/{shard}"),
    log:
        log_of(fitted("words/{shard}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("classic/words"),
    script:
        "../scripts/classic/words.py"


rule backbone:
    """The backbone's weights. Compute nodes are often offline, so this runs locally."""
    output:
        backbone=directory(BACKBONE),
    log:
        f"{BACKBONE}.log",
    localrule: True
    conda:
        DEEP_ENVIRONMENT
    params:
        stage=stage("deep/backbone", "backbone", "backbone_revision", more=backbone_source),
    script:
        "../scripts/deep/backbone.py"


rule patches:
    """The backbone's features of each image, shared by all splits and stages."""
    input:
        samples=rules.ingest.output.samples,
        backbone=rules.backbone.output.backbone,
    output:
        patches=step("patches/{shard}"),
    log:
        log_of(step("patches/{shard}")),
    conda:
        DEEP_ENVIRONMENT
    threads: 2
    params:
        stage=stage("deep/patches", "backbone_side"),
    script:
        "../scripts/deep/patches.py"
