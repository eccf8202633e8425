rule joint_table:
    """One table of a data set, in each format."""
    input:
        classes=rules.classes.output.classes,
        outcomes=joint_outcome_files,
    output:
        **table_outputs(),
    log:
        log_of(result("tables/{table}")),
    wildcard_constraints:
        name="|".join(project.datasets),
    conda:
        ENVIRONMENT
    params:
        stage=stage("joint_table", "seed", more=table_context),
    script:
        "../scripts/joint_table.py"


rule cascade_table:
    """One table of a cascade, in each format."""
    input:
        unpack(cascade_outcome_files),
    output:
        **table_outputs(),
    log:
        log_of(result("tables/{table}")),
    wildcard_constraints:
        name="|".join(project.cascades),
    conda:
        ENVIRONMENT
    params:
        stage=stage("cascade_table", "seed", more=table_context),
    script:
        "../scripts/cascade_table.py"


rule joint_figures:
    """Curves, galleries, the confusion matrix and the Chow-Liu tree."""
    input:
        classes=rules.classes.output.classes,
        curves=rules.curves.output.curves,
        confusion=result("tables/confusion.parquet"),
        samples=of_first_split(rules.ingest.output.samples),
        scores=of_first_split(rules.pixel_scores.output.scores),
        evidence=of_first_split(rules.evidence.output.evidence),
        outcomes=of_first_split(rules.joint_outcomes.output.outcomes),
        labellings=of_first_split(rules.joint_outcomes.output.labellings),
        model=of_first_split(rules.crf.output.model),
    output:
        thresholds=figure("thresholds"),
        training_time=figure("training_time"),
        inference_time=figure("inference_time"),
        best=figure("best"),
        worst=figure("worst"),
        confusion=figure("confusion"),
        presence_tree=figure("presence_tree"),
    log:
        log_of(result("figures/joint")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("joint_figures"),
    script:
        "../scripts/joint_figures.py"


rule scene_table_figure:
    """The scene-class table."""
    input:
        classes=rules.classes.output.classes,
        tables=of_first_split(rules.scene_table.output.tables),
    output:
        figure=figure("scene_table"),
    log:
        log_of(result("figures/scene_table")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("scene_table_figure"),
    script:
        "../scripts/scene_table_figure.py"


rule shapes_figure:
    """The shape masks of each class."""
    input:
        classes=rules.classes.output.classes,
        detector=when(classic, of_first_split(rules.detector.output.detector)),
        detections=when(deep, of_first_split(rules.detections.output.detections)),
    output:
        figure=figure("shapes"),
    log:
        log_of(result("figures/shapes")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("shapes_figure"),
    script:
        "../scripts/shapes_figure.py"


rule cascade_figures:
    """Every variant on every task, and the links that were learned."""
    input:
        table=result("tables/cascade.parquet"),
        stacks=saved_tasks(rules.second_layer.output.stack),
    output:
        bars=figure("bars"),
        graph=figure("task_graph"),
    log:
        log_of(result("figures/cascade")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("cascade_figures"),
    script:
        "../scripts/cascade_figures.py"


rule task_figures:
    """One target's confusion matrix or gallery, and its weights."""
    input:
        samples=lambda w: scored_inputs(w)[f"{w.task}_samples"],
        baselines=of_task(rules.first_layer.output.outcomes),
        outcomes=of_task(rules.second_layer.output.outcomes, row=["ccm", "sparse_ccm_feedback"]),
        modules=saved_tasks(rules.first_layer.output.modules),
        stack=saved_tasks(rules.second_layer.output.stack),
    output:
        results=figure("{task}_results"),
        weights=figure("{task}_weights"),
    log:
        log_of(result("figures/{task}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("task_figures"),
    script:
        "../scripts/task_figures.py"
