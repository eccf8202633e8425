rule paper:
    """Every published table."""
    input:
        built("msrc", "msrc_clean", "voc2010", "ccm"),


for target in project.names:

    rule:
        name:
            target
        input:
            built(target),

    # No rule has a model's folder as its output, so its path is made the name of one.
    for features in FEATURE_SETS:

        rule:
            name:
                (project.result_folder(target, features) / "model").as_posix()
            input:
                expand(step("model"), name=target, features=features),


for target in project.datasets:

    rule:
        name:
            f"{target}_download"
        input:
            expand(rules.download.output.receipt, dataset=target),

    rule:
        name:
            f"{target}_learning_curve"
        input:
            expand(rules.learning_curve.output, name=target),

    rule:
        name:
            f"{target}_predictions"
        input:
            expand(rules.predictions.output.receipt, name=target, features=FEATURES),

    rule:
        name:
            f"{target}_labels"
        input:
            expand(rules.joint_labels.output, name=target, features=FEATURES),

    rule:
        name:
            f"{target}_ladder"
        input:
            expand(rules.joint_ladder.output, name=target, features=FEATURES),


for target in project.cascades:
    for study in targets.STUDY_TABLES:

        rule:
            name:
                f"{target}_{study}"
            input:
                expand(rules.study_tables.output, name=target, features=FEATURES, study=study),
