def row_settings(w):
    row = project.row(w.name, w.features, w.row)
    return row.settings | row_title(w)


def row_title(w):
    method, _, variant = w.row.partition(".")
    return {"row": [method, variant or None]}


def scored_rows(w):
    rows = project.sweep_rows if w.get("table") == "sweep" else project.rows
    return [row.name for row in rows(w.name, w.features)]


def joint_outcome_files(w):
    splits = project.splits(w.name, w.features)
    baselines = (
        [] if w.table == "sweep" else fill(rules.baseline_outcomes.output.outcomes, w, split=splits)
    )
    return baselines + fill(
        rules.joint_outcomes.output.outcomes, w, split=splits, row=scored_rows(w)
    )


def learning_splits(w, features):
    first = project.splits(w.name, features)[0]
    return [
        *(f"{first}-{count}" for count in project.settings(w.name, features)["learning_curve"]),
        first,
    ]


def learning_outcomes(w):
    at = [
        {"features": f, "split": split}
        for f in ("classic", "deep")
        for split in learning_splits(w, f)
    ]
    return {
        "roles_by_split": [fill(rules.roles.output.roles, w, **each)[0] for each in at],
        "outcomes": [
            fill(rules.joint_outcomes.output.outcomes, w, row="full", **each)[0] for each in at
        ],
    }
