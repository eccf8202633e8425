rule fit_evidence:
    """Phase 2: a split's roles, each stage's model, and the training photos observed held out."""
    input:
        classes=rules.classes.output.classes,
        samples=shards(rules.describe.output.samples),
        checks=shards(rules.describe.output.checks),
        patches=shards(rules.describe.output.patches),
        tiles=shards(rules.describe.output.tiles),
        model=model_first,
        clock=clock(recipes.fit_evidence, fitted("models")),
    output:
        **observations("train"),
        roles=fitted("roles"),
        models=fitted("models"),
        dense=fitted("dense"),
        truth=fitted("truth"),
        trees=fitted("presence_tree"),
        tables=fitted("scene_table"),
    log:
        log("{split}/fit_evidence"),
        roles=log("{split}/roles"),
    conda:
        ENVIRONMENT
    threads: threads(needs.fit_evidence)
    resources:
        mem_mb=memory(needs.fit_evidence),
    params:
        recipe=recipe(recipes.fit_evidence),
    script:
        "../scripts/fit_evidence.py"


rule observe:
    """Phase 3: a split's scored photos observed, and the outcomes of each task on its own."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.fit_evidence.output.roles,
        samples=shards(rules.describe.output.samples),
        patches=shards(rules.describe.output.patches),
        tiles=shards(rules.describe.output.tiles),
        models=rules.fit_evidence.output.models,
        dense=rules.fit_evidence.output.dense,
        clock=clock(recipes.observe, fitted("baseline_outcomes")),
    output:
        **observations("test"),
        outcomes=fitted("baseline_outcomes"),
        labellings=fitted("pixel_labellings"),
    log:
        log("{split}/observe"),
    conda:
        ENVIRONMENT
    threads: threads(needs.observe)
    resources:
        mem_mb=memory(needs.observe),
    params:
        recipe=recipe(recipes.observe),
    script:
        "../scripts/observe.py"


rule fit_joint:
    """Phase 4: one row's CRF, trained on its own."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.fit_evidence.output.roles,
        evidence=rules.fit_evidence.output.evidence,
        truth=rules.fit_evidence.output.truth,
        trees=rules.fit_evidence.output.trees,
        tables=rules.fit_evidence.output.tables,
        model=model_first,
        clock=clock(recipes.fit_joint, fitted("crf/{row}")),
    output:
        model=fitted("crf/{row}"),
        learning=fitted("learning/{row}"),
    log:
        log("{split}/fit_joint/{row}"),
    conda:
        ENVIRONMENT
    threads: threads(needs.fit_joint)
    resources:
        mem_mb=memory(needs.fit_joint),
    params:
        recipe=recipe(recipes.fit_joint),
    script:
        "../scripts/fit_joint.py"


rule score:
    """Phase 5: one row's answers for the scored photos, and their outcomes."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.fit_evidence.output.roles,
        samples=shards(rules.describe.output.samples),
        patches=shards(rules.describe.output.patches),
        tiles=shards(rules.describe.output.tiles),
        dense=rules.fit_evidence.output.dense,
        pixel_scores=rules.observe.output.pixel_scores,
        segments=rules.observe.output.segments,
        evidence=rules.observe.output.evidence,
        model=rules.fit_joint.output.model,
        clock=clock(recipes.score, fitted("outcomes/{row}")),
    output:
        outcomes=fitted("outcomes/{row}"),
        labellings=fitted("labellings/{row}"),
    log:
        log("{split}/score/{row}"),
    conda:
        ENVIRONMENT
    threads: threads(needs.score)
    resources:
        mem_mb=memory(needs.score),
    params:
        recipe=recipe(recipes.score),
    script:
        "../scripts/score.py"


rule joint_study:
    """The paper's rows as written, or the ladder from those to the default, for one split."""
    input:
        **{f"train_{kind}": path for kind, path in observations("train").items()},
        **{f"test_{kind}": path for kind, path in observations("test").items()},
        classes=rules.classes.output.classes,
        roles=rules.fit_evidence.output.roles,
        samples=shards(rules.describe.output.samples),
        trees=rules.fit_evidence.output.trees,
        tables=rules.fit_evidence.output.tables,
        clock=clock(recipes.joint_study, fitted("studies/{study}")),
    output:
        outcomes=fitted("studies/{study}"),
    log:
        log("{split}/studies/{study}"),
    wildcard_constraints:
        study="as_written|ladder",
    conda:
        ENVIRONMENT
    threads: threads(needs.joint_study)
    resources:
        mem_mb=memory(needs.joint_study),
    params:
        recipe=recipe(recipes.joint_study),
    script:
        "../scripts/joint_study.py"


rule joint_model:
    """The model's folder. Snakemake deletes a job's outputs first, so only its receipt is one."""
    input:
        classes=rules.classes.output.classes,
        backbone=backbone,
        models=in_saved_split(rules.fit_evidence.output.models),
        dense=in_saved_split(rules.fit_evidence.output.dense),
        model=in_saved_split(rules.fit_joint.output.model),
        clock=clock(recipes.joint_model, step("model")),
    output:
        receipt=step("model"),
    log:
        log("model"),
    wildcard_constraints:
        name=DATASETS,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.model),
    params:
        recipe=recipe(recipes.joint_model),
        folder=model_folder,
    script:
        "../scripts/joint_model.py"
