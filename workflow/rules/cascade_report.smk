rule cascade_report:
    """The summary, the tables, every variant on every task, and the links that were learned."""
    input:
        unpack(cascade_results(sweep=False)),
        stacks=of_saved_tasks(rules.second_layer.output.stack),
        clock=clock(recipes.cascade_report, result("tables/cascade.parquet")),
    output:
        **summaries(),
        **tables(*targets.CASCADE_TABLES),
        **{name: figure(name) for name in targets.CASCADE_FIGURES},
    log:
        log("report"),
    wildcard_constraints:
        name=CASCADES,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.report),
    params:
        recipe=recipe(recipes.cascade_report),
    script:
        "../scripts/cascade_report.py"


rule cascade_sweep:
    """The table of a sweep."""
    input:
        unpack(cascade_results(sweep=True)),
        clock=clock(recipes.cascade_sweep, result("tables/sweep.parquet")),
    output:
        **tables("sweep"),
    log:
        log("tables/sweep"),
    wildcard_constraints:
        name=CASCADES,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.report),
    params:
        recipe=recipe(recipes.cascade_sweep),
    script:
        "../scripts/cascade_sweep.py"


rule task_figures:
    """One target's confusion matrix or gallery, and its weights."""
    input:
        samples=lambda w: target_inputs(w)[f"{w.task}_samples"],
        outcomes=lambda w: task_outcomes(w, w.task),
        modules=of_saved_tasks(rules.first_layer.output.modules),
        stack=of_saved_tasks(rules.second_layer.output.stack),
        clock=clock(recipes.task_figures, step("figures/{task}_results")),
    output:
        results=figure("{task}_results"),
        weights=figure("{task}_weights"),
        receipt=step("figures/{task}_results"),
    log:
        log("figures/{task}"),
    wildcard_constraints:
        name=CASCADES,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.report),
    params:
        recipe=recipe(recipes.task_figures),
    script:
        "../scripts/task_figures.py"
