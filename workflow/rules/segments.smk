rule segmenter:
    """The weights of the boundary map, learned from training masks."""
    input:
        roles=rules.roles.output.roles,
        samples=shards(rules.ingest.output.samples),
        scores=shards(rules.pixel_scores.output.scores),
    output:
        segmenter=fitted("segmenter"),
    log:
        log_of(fitted("segmenter")),
    conda:
        ENVIRONMENT
    threads: 2
    params:
        stage=stage("segmenter", "segments", "seed"),
    script:
        "../scripts/segmenter.py"


rule segments:
    """Nested segments and super-segments."""
    input:
        roles=rules.roles.output.roles,
        samples=rules.ingest.output.samples,
        scores=rules.pixel_scores.output.scores,
        segmenter=rules.segmenter.output.segmenter,
    output:
        segments=SEGMENTS,
    log:
        log_of(SEGMENTS),
    conda:
        ENVIRONMENT
    params:
        stage=stage("segments"),
    script:
        "../scripts/segments.py"
