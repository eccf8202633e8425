rule cascade_report:
    """The summary, the tables, every variant on every task, and the links that were learned."""
    input:
        unpack(lambda w: cascade_results(w, "cascade")),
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
        unpack(lambda w: cascade_results(w, "sweep")),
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


rule study_tables:
    """The ladder from the paper to the default, or accuracy by the number of labels; with gains."""
    input:
        unpack(lambda w: cascade_results(w, w.study)),
        clock=clock(recipes.study_tables, result("tables/{study}.parquet")),
    output:
        **tables("{study}", key="table"),
        **tables("{study}_gains", key="gains"),
    log:
        log("tables/{study}"),
    wildcard_constraints:
        name=CASCADES,
        study="|".join(targets.STUDY_TABLES),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.report),
    params:
        recipe=recipe(recipes.study_tables),
    script:
        "../scripts/study_tables.py"


rule task_figures:
    """One target's confusion matrix or gallery, and its weights."""
    input:
        samples=lambda w: target_inputs(w)[f"{w.task}_samples"],
        outcomes=lambda w: task_results(w, w.task, "cascade")["outcomes"],
        study_stacks=lambda w: task_results(w, w.task, "cascade")["study_stacks"],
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
