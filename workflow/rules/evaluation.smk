LEARNING_CURVE = result("learning_curve").replace("{features}/", "")


def scored_rows(w):
    rows = project.sweep_rows if w.get("table") == "sweep" else project.rows
    return [row.name for row in rows(w.name, w.features)]


def joint_outcome_files(w):
    splits = project.splits(w.name, w.features)
    baselines = [] if w.table == "sweep" else fill(rules.baseline_outcomes.output.outcomes, w, split=splits)
    return baselines + fill(rules.joint_outcomes.output.outcomes, w, split=splits, row=scored_rows(w))


def cascade_outcome_files(w):
    files = {}
    for task in project.tasks(w.name):
        at = {"task": task, "split": project.splits(w.name, w.features, task), "row": scored_rows(w)}
        baselines = fill(rules.first_layer.output.outcomes, w, task=task, split=at["split"])
        files[f"{task}_baselines"] = [] if w.table == "sweep" else baselines
        files[f"{task}_outcomes"] = fill(rules.second_layer.output.outcomes, w, **at)
        files[f"{task}_stacks"] = fill(rules.second_layer.output.stack, w, **at)
    return files


def learning_splits(w, features):
    first = project.splits(w.name, features)[0]
    return [*(f"{first}-{count}" for count in project.settings(w.name, features)["learning_curve"]), first]


def learning_outcomes(w):
    at = [{"features": f, "split": split} for f in ("classic", "deep") for split in learning_splits(w, f)]
    return {
        "roles_by_split": [fill(rules.roles.output.roles, w, **each)[0] for each in at],
        "outcomes": [fill(rules.joint_outcomes.output.outcomes, w, row="full", **each)[0] for each in at],
    }


rule joint_outcomes:
    """One row's model on the scored images."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=scored_shards(rules.ingest.output.samples),
        scores=scored_shards(rules.pixel_scores.output.scores),
        segments=scored_shards(SEGMENTS),
        evidence=scored_shards(rules.evidence.output.evidence),
        model=rules.crf.output.model,
    output:
        outcomes=fitted("outcomes/{row}"),
        labellings=fitted("labellings/{row}"),
    log:
        log_of(fitted("outcomes/{row}")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("joint_outcomes", more=row_title),
    script:
        "../scripts/joint_outcomes.py"


rule baseline_outcomes:
    """Each task on its own, on the scored images."""
    input:
        classes=rules.classes.output.classes,
        roles=rules.roles.output.roles,
        samples=scored_shards(rules.ingest.output.samples),
        scores=scored_shards(rules.pixel_scores.output.scores),
        segments=scored_shards(SEGMENTS),
        evidence=scored_shards(rules.evidence.output.evidence),
        detections=when(has_objects, scored_shards(rules.detections.output.detections)),
        tables=rules.scene_table.output.tables,
    output:
        outcomes=fitted("baseline_outcomes"),
    log:
        log_of(fitted("baseline_outcomes")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("baseline_outcomes"),
    script:
        "../scripts/baseline_outcomes.py"


rule curves:
    """Accuracy against the number of segments and against time."""
    input:
        roles=of_first_split(rules.roles.output.roles),
        samples=of_first_split(rules.ingest.output.samples),
        scores=of_first_split(rules.pixel_scores.output.scores),
        segments=of_first_split(SEGMENTS),
        evidence=of_first_split(rules.evidence.output.evidence),
        segmenter=of_first_split(rules.segmenter.output.segmenter),
        model=of_first_split(rules.crf.output.model),
        learning=of_first_split(rules.crf.output.learning),
    output:
        curves=scoring("curves"),
    log:
        log_of(scoring("curves")),
    conda:
        ENVIRONMENT
    params:
        stage=stage("curves"),
    script:
        "../scripts/curves.py"


rule learning_curve:
    """Accuracy against the number of labelled images, for both feature sets."""
    input:
        unpack(learning_outcomes),
    output:
        curve=LEARNING_CURVE + ".parquet",
        figure=report(LEARNING_CURVE + ".png", category="{name}"),
    log:
        LEARNING_CURVE + ".log",
    conda:
        ENVIRONMENT
    params:
        stage=stage("learning_curve", "learning_curve"),
    script:
        "../scripts/learning_curve.py"
