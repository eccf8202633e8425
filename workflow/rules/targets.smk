rule paper:
    """Every published table."""
    input:
        built("msrc", "msrc_clean", "voc2010", "ccm"),


for target in [*project.datasets, *project.cascades]:

    rule:
        name:
            target
        input:
            built(target),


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
