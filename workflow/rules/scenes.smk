rule scene_dictionary:
    """Atoms for the sparse codes."""
    input:
        roles=rules.roles.output.roles,
        samples=shards(rules.ingest.output.samples),
    output:
        dictionary=fitted("scene_dictionary"),
    log:
        log_of(fitted("scene_dictionary")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("classic/scene_dictionary", "scenes.atoms", "seed"),
    script:
        "../scripts/classic/scene_dictionary.py"


rule scene_features:
    """Each image as one vector."""
    input:
        roles=rules.roles.output.roles,
        samples=when(classic, rules.ingest.output.samples),
        dictionary=when(classic, rules.scene_dictionary.output.dictionary),
        patches=when(deep, rules.patches.output.patches),
    output:
        features=fitted("scene_features/{shard}"),
    log:
        log_of(fitted("scene_features/{shard}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("{features}/scene_features"),
    script:
        "../scripts/{wildcards.features}/scene_features.py"


rule scene_classifier:
    """SVMs for the scene type and for the presence of each class."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        checks=shards(rules.ingest.output.checks),
        features=shards(rules.scene_features.output.features),
    output:
        classifiers=fitted("scene_classifier"),
    log:
        log_of(fitted("scene_classifier")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("scene_classifier", "scenes.cost"),
    script:
        "../scripts/scene_classifier.py"
