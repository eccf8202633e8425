def observations(part):
    """The outputs for the `train` or `test` photos of a split."""
    kinds = ("pixel_scores", "segments", "unary", "detections", "evidence")
    return {kind: fitted(f"{kind}/{part}") for kind in kinds}


def in_splits(pattern, which=slice(None), **values):
    """The file of each scored split, or of some."""
    return lambda w: fill(pattern, w, split=project.splits(w.name, w.features)[which], **values)


def in_first_split(pattern):
    return in_splits(pattern, slice(1), row=SAVED_JOINT)


def in_saved_split(pattern):
    return lambda w: fill(
        pattern, w, split=model_split(project.splits(w.name, w.features)), row=SAVED_JOINT
    )


def model_first(w):
    """Cross-validation waits for the model, but does not rerun because of it."""
    is_fold = re.fullmatch(r"fold\d+", w.split)
    return [ancient(path) for path in fill(step("model"), w)] if is_fold else []


def row_names(w, sweep=False):
    return [row.name for row in project.rows(w.name, w.features, sweep)]


@plain_errors
def study_outcomes(w, table=None):
    studies = targets.studies(project, w.name, w.features, table)
    return in_splits(rules.joint_study.output.outcomes, study=studies)(w)


def joint_outcomes(w):
    sweep = w.get("table") == "sweep"
    rows = in_splits(rules.score.output.outcomes, row=row_names(w, sweep))(w)
    return rows if sweep else in_splits(rules.observe.output.outcomes)(w) + rows + study_outcomes(w)


def ladder_outcomes(w):
    return study_outcomes(w, "ladder") + in_splits(rules.score.output.outcomes, row=SAVED_JOINT)(w)


def learning_curve_inputs(w):
    inputs = {}
    for features in FEATURE_SETS:
        at = {"features": features, "split": project.curve_splits(w.name, features)}
        inputs[f"{features}_roles"] = fill(rules.fit_evidence.output.roles, w, **at)
        inputs[f"{features}_outcomes"] = fill(rules.score.output.outcomes, w, row=SAVED_JOINT, **at)
    return inputs


@plain_errors
def budget_outcomes(w):
    runs = targets.budget_runs(project, w.name, w.features)
    pattern = rules.label_budget.output.outcomes
    return [path for run in runs for path in in_splits(pattern, slice(1), **run)(w)]


@plain_errors
def prediction_receipts(w):
    return fill(rules.predict_shard.output.receipt, w, batch=project.prediction_shards(w.name))
