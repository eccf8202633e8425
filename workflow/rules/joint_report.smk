LEARNING_CURVE = result("learning_curve").replace("{features}/", "")


rule joint_report:
    """The summary, the tables that every data set has, and the best and worst photos."""
    input:
        classes=rules.classes.output.classes,
        checks=shards(rules.describe.output.checks),
        samples=shards(rules.describe.output.samples),
        outcomes=joint_outcomes,
        pixel_labellings=in_splits(rules.observe.output.labellings),
        segments=in_splits(rules.observe.output.segments),
        evidence=in_splits(rules.observe.output.evidence),
        labellings=in_splits(rules.score.output.labellings, row=SAVED_JOINT),
        tables=in_splits(rules.fit_evidence.output.tables),
        roles=in_saved_split(rules.fit_evidence.output.roles),
        clock=clock(recipes.joint_report, result("tables/segmentation.parquet")),
    output:
        **summaries(),
        **tables(*targets.JOINT_TABLES),
        **{name: figure(name) for name in targets.JOINT_FIGURES},
    log:
        log("report"),
    wildcard_constraints:
        name=DATASETS,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.report),
    params:
        recipe=recipe(recipes.joint_report),
    script:
        "../scripts/joint_report.py"


rule joint_table:
    """A table that only some data sets have."""
    input:
        classes=rules.classes.output.classes,
        checks=shards(rules.describe.output.checks),
        outcomes=joint_outcomes,
        clock=clock(recipes.joint_table, result("tables/{table}.parquet")),
    output:
        **tables("{table}", key="table"),
    log:
        log("tables/{table}"),
    wildcard_constraints:
        name=DATASETS,
        table="|".join(targets.OPTIONAL_TABLES),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.report),
    params:
        recipe=recipe(recipes.joint_table),
    script:
        "../scripts/joint_table.py"


rule joint_ladder:
    """From the paper's CRF to the default, one departure a row; with each row's gains."""
    input:
        classes=rules.classes.output.classes,
        checks=shards(rules.describe.output.checks),
        outcomes=ladder_outcomes,
        clock=clock(recipes.joint_ladder, result("tables/ladder.parquet")),
    output:
        **tables("ladder"),
        **tables("ladder_gains"),
    log:
        log("tables/ladder"),
    wildcard_constraints:
        name=DATASETS,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.report),
    params:
        recipe=recipe(recipes.joint_ladder),
    script:
        "../scripts/joint_ladder.py"


rule curves:
    """Accuracy against the contour threshold and against time, on the first scored split."""
    input:
        samples=shards(rules.describe.output.samples),
        roles=in_first_split(rules.fit_evidence.output.roles),
        pixel_scores=in_first_split(rules.observe.output.pixel_scores),
        segments=in_first_split(rules.observe.output.segments),
        evidence=in_first_split(rules.observe.output.evidence),
        model=in_first_split(rules.fit_joint.output.model),
        learning=in_first_split(rules.fit_joint.output.learning),
        clock=clock(recipes.curves, step("curves")),
    output:
        **{name: figure(name) for name in targets.CURVES},
        curves=step("curves"),
    log:
        log("curves"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.report),
    params:
        recipe=recipe(recipes.curves),
    script:
        "../scripts/curves.py"


rule evidence_figure:
    """The Chow-Liu tree, the scene-class table or the shape masks of the first scored split."""
    input:
        classes=rules.classes.output.classes,
        trees=in_first_split(rules.fit_evidence.output.trees),
        tables=in_first_split(rules.fit_evidence.output.tables),
        models=in_first_split(rules.fit_evidence.output.models),
        detections=in_first_split(rules.observe.output.detections),
        clock=clock(recipes.evidence_figure, step("figures/{figure}")),
    output:
        figure=figure("{figure}"),
        receipt=step("figures/{figure}"),
    log:
        log("figures/{figure}"),
    wildcard_constraints:
        figure="|".join(targets.EVIDENCE_FIGURES),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.model),
    params:
        recipe=recipe(recipes.evidence_figure),
    script:
        "../scripts/evidence_figure.py"


rule learning_curve:
    """Accuracy against the number of labelled images, for both feature sets."""
    input:
        unpack(learning_curve_inputs),
        clock=clock(recipes.learning_curve, f"{LEARNING_CURVE}.parquet"),
    output:
        curve=f"{LEARNING_CURVE}.parquet",
        figure=report(f"{LEARNING_CURVE}.png", category="{name}"),
    log:
        f"{LEARNING_CURVE}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.model),
    params:
        recipe=recipe(recipes.learning_curve),
    script:
        "../scripts/learning_curve.py"
