SEGMENTS = fitted("segments/{shard}")


rule pixel_classifier:
    """TextonBoost, or a perceptron on patches: without each inner fold, and on all."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=shards(rules.ingest.output.samples),
        descriptors=lambda w: shards(descriptors(w))(w),
    output:
        classifiers=fitted("pixel_classifier"),
    log:
        log_of(fitted("pixel_classifier")),
    conda:
        ENVIRONMENT
    threads: 2
    params:
        stage=stage(
            "{features}/pixel_classifier",
            "seed",
            classic=["unaries.rounds", "unaries.cells"],
            deep=["unaries.steps", "unaries.balance"],
        ),
    script:
        "../scripts/{wildcards.features}/pixel_classifier.py"


rule pixel_scores:
    """Class scores at each cell, held out for training images."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=when(deep, rules.ingest.output.samples),
        descriptors=lambda w: fill(descriptors(w), w),
        classifiers=rules.pixel_classifier.output.classifiers,
    output:
        scores=fitted("pixel_scores/{shard}"),
    log:
        log_of(fitted("pixel_scores/{shard}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("{features}/pixel_scores"),
    script:
        "../scripts/{wildcards.features}/pixel_scores.py"


rule region_classifier:
    """Ridge regression on regions' Fisher vectors."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=shards(rules.ingest.output.samples),
        segments=shards(SEGMENTS),
        vocabulary=rules.vocabulary.output.vocabulary,
    output:
        classifiers=fitted("region_classifier"),
    log:
        log_of(fitted("region_classifier")),
    conda:
        ENVIRONMENT
    threads: 2
    params:
        stage=stage("classic/region_classifier", "unaries.region_penalty", "seed"),
    script:
        "../scripts/classic/region_classifier.py"


rule opinions:
    """The pixel and region scores around each segment."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=rules.ingest.output.samples,
        segments=SEGMENTS,
        scores=rules.pixel_scores.output.scores,
        vocabulary=rules.vocabulary.output.vocabulary,
        classifiers=rules.region_classifier.output.classifiers,
    output:
        opinions=fitted("opinions/{shard}"),
    log:
        log_of(fitted("opinions/{shard}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("classic/opinions"),
    script:
        "../scripts/classic/opinions.py"


rule stacker:
    """How to weigh those opinions."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=shards(rules.ingest.output.samples),
        segments=shards(SEGMENTS),
        opinions=shards(rules.opinions.output.opinions),
    output:
        stackers=fitted("stacker"),
    log:
        log_of(fitted("stacker")),
    conda:
        ENVIRONMENT
    threads: 2
    params:
        stage=stage("classic/stacker", "unaries.balance", "seed"),
    script:
        "../scripts/classic/stacker.py"


rule unary:
    """Each segment's class probabilities: stacked, or pooled from the backbone's."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        opinions=when(classic, rules.opinions.output.opinions),
        stackers=when(classic, rules.stacker.output.stackers),
        segments=when(deep, SEGMENTS),
        scores=when(deep, rules.pixel_scores.output.scores),
    output:
        unary=fitted("unary/{shard}"),
    log:
        log_of(fitted("unary/{shard}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("{features}/unary"),
    script:
        "../scripts/{wildcards.features}/unary.py"
