rule label_budget:
    """The outcomes of a model and its control, trained on cheaper labels than the data set has."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.fit_evidence.output.roles,
        samples=shards(rules.describe.output.samples),
        patches=shards(rules.describe.output.patches),
        tiles=shards(rules.describe.output.tiles),
        clock=clock(recipes.label_budget, fitted("budgets/{budget}/{draw}")),
    output:
        outcomes=fitted("budgets/{budget}/{draw}"),
    log:
        log("{split}/budgets/{budget}/{draw}"),
    conda:
        ENVIRONMENT
    threads: threads(needs.fit_evidence)
    resources:
        mem_mb=memory(needs.label_budget),
    params:
        recipe=recipe(recipes.label_budget),
    script:
        "../scripts/label_budget.py"


rule joint_labels:
    """Accuracy by kind and amount of labels, on the first scored split."""
    input:
        classes=rules.classes.output.classes,
        checks=shards(rules.describe.output.checks),
        outcomes=budget_outcomes,
        whole=in_first_split(rules.score.output.outcomes),
        whole_pixels=in_first_split(rules.observe.output.outcomes),
        clock=clock(recipes.joint_labels, result("tables/labels.parquet")),
    output:
        **tables("labels"),
        **tables("labels_gains"),
        figure=figure("labels"),
    log:
        log("tables/labels"),
    wildcard_constraints:
        name=DATASETS,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.report),
    params:
        recipe=recipe(recipes.joint_labels),
    script:
        "../scripts/joint_labels.py"
