PART_MODEL_KEYS = ["detection.components", "detection.rounds", "detection.cost"]


rule detector:
    """Part models, or votes of patches, without one inner fold; fold -1 has all images."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=shards(rules.ingest.output.samples, ("train", "boxes")),
        patches=when(deep, shards(rules.patches.output.patches, ("train", "boxes"))),
    output:
        detector=fitted("detector/{fold}"),
    log:
        log_of(fitted("detector/{fold}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage(
            "{features}/detector", "seed", classic=PART_MODEL_KEYS, deep=["detection.steps"]
        ),
    script:
        "../scripts/{wildcards.features}/detector.py"


rule detections:
    """Candidate boxes with shape masks, held out for training images."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=rules.ingest.output.samples,
        patches=when(deep, rules.patches.output.patches),
        scores=when(deep, rules.pixel_scores.output.scores),
        detectors=lambda w: fill(rules.detector.output.detector, w, fold=FOLDS),
    output:
        detections=fitted("detections/{shard}"),
    log:
        log_of(fitted("detections/{shard}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("{features}/detections"),
    script:
        "../scripts/{wildcards.features}/detections.py"


rule rescorer:
    """Calibration of box scores by their context."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=shards(rules.ingest.output.samples),
        segments=shards(SEGMENTS),
        unary=shards(rules.unary.output.unary),
        detections=when(has_objects, shards(rules.detections.output.detections)),
    output:
        rescorers=fitted("rescorer"),
    log:
        log_of(fitted("rescorer")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("rescorer", "detection.propose", "detection.candidates"),
    script:
        "../scripts/rescorer.py"
