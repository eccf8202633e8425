LEARNING_CURVE = result("learning_curve").replace("{features}/", "")


rule joint_outcomes:
    """One row's model on the scored images."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=scored_shards(rules.ingest.output.samples),
        scores=scored_shards(rules.pixel_scores.output.scores),
        segments=scored_shards(SEGMENTS),
        evidence=scored_shards(rules.evidence.output.evidence),
        model=rules.crf.output.model,
    output:
        outcomes=fitted("outcomes/{row}"),
        labellings=fitted("labellings/{row}"),
    log:
        log_of(fitted("outcomes/{row}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("joint_outcomes", more=row_title),
    script:
        "../scripts/joint_outcomes.py"


rule baseline_outcomes:
    """Each task on its own, on the scored images."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=scored_shards(rules.ingest.output.samples),
        scores=scored_shards(rules.pixel_scores.output.scores),
        segments=scored_shards(SEGMENTS),
        evidence=scored_shards(rules.evidence.output.evidence),
        detections=when(has_objects, scored_shards(rules.detections.output.detections)),
        tables=rules.scene_table.output.tables,
    output:
        outcomes=fitted("baseline_outcomes"),
    log:
        log_of(fitted("baseline_outcomes")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("baseline_outcomes"),
    script:
        "../scripts/baseline_outcomes.py"


rule curves:
    """Accuracy against the number of segments and against time."""
    input:
        roles=of_first_split(rules.roles.output.roles),
        samples=of_first_split(rules.ingest.output.samples),
        scores=of_first_split(rules.pixel_scores.output.scores),
        segments=of_first_split(SEGMENTS),
        evidence=of_first_split(rules.evidence.output.evidence),
        segmenter=of_first_split(rules.segmenter.output.segmenter),
        model=of_first_split(rules.crf.output.model),
        learning=of_first_split(rules.crf.output.learning),
    output:
        curves=scoring("curves"),
    log:
        log_of(scoring("curves")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("curves"),
    script:
        "../scripts/curves.py"


rule learning_curve:
    """Accuracy against the number of labelled images, for both feature sets."""
    input:
        unpack(learning_outcomes),
    output:
        curve=f"{LEARNING_CURVE}.parquet",
        figure=report(f"{LEARNING_CURVE}.png", category="{name}"),
    log:
        f"{LEARNING_CURVE}.log",
    conda:
        ENVIRONMENT
    params:
        stage=stage("learning_curve", "learning_curve"),
    script:
        "../scripts/learning_curve.py"
