"""Which tables and figures a data set or a cascade has."""

from holistic.config.project import TASKS, Project
from holistic.errors import InputError
from holistic.pipeline.feature_sets import FEATURE_SETS

TABLE_FORMATS = ("parquet", "md", "tex", "html")
JOINT_TABLES = ("segmentation", "gains", "confusion", "counts")
JOINT_FIGURES = ("best", "worst", "confusion")
CURVES = ("thresholds", "training_time", "inference_time")
CASCADE_TABLES = ("cascade", "gains")
CASCADE_FIGURES = ("bars", "task_graph")
STUDY_TABLES = ("ladder", "labels")
"""Costly tables, each of which has a target of its own."""
_TABLE_OF_VARIABLE = {"s": "scene", "b": "detection"}
_FIGURE_OF_VARIABLE = {"z": "presence_tree", "s": "scene_table", "b": "shapes"}
OPTIONAL_TABLES = (*_TABLE_OF_VARIABLE.values(), "sweep")
EVIDENCE_FIGURES = tuple(_FIGURE_OF_VARIABLE.values())


def _files(tables: list[str], figures: list[str]) -> list[str]:
    files = [f"tables/{table}.{suffix}" for table in tables for suffix in TABLE_FORMATS]
    return files + [f"figures/{figure}.png" for figure in figures]


def _task_figures(tasks: list[str]) -> list[str]:
    return [f"{task}_{kind}" for task in tasks for kind in ("results", "weights")]


def studies(project: Project, name: str, features: str, table: str | None = None) -> list[str]:
    """The groups of extra rows that a `table` of `STUDY_TABLES` needs, or else the main ones."""
    has_papers_features = not FEATURE_SETS[features].has_backbone
    if table == "labels":
        return ["controls", "labels"]
    if table == "ladder":
        if not has_papers_features:
            raise InputError("the ladder starts from the paper's features: use features=classic")
        return ["as_written", "ladder"]
    if not project.settings(name, features).ablations:
        return []
    return ["controls"] * (name in project.cascades) + ["as_written"] * has_papers_features


def budget_runs(project: Project, name: str, features: str) -> list[dict[str, str]]:
    """The wildcards of each job that the table of labels needs."""
    settings, has_boxes = project.settings(name, features), "b" in project.variables(name)
    if not all(
        e.has("mask") and not e.stands_in for e in project.used_entries(name) if e.split != "boxes"
    ):
        raise InputError(
            f"{name}_labels makes cheaper labels from masks, but not all photos have one"
        )
    return [
        {"budget": budget, "draw": str(draw)}
        for budget in dict.fromkeys(settings.label_budgets)
        if has_boxes or "boxes" not in budget
        for draw in range(settings.label_draws if "masks" in budget else 1)
    ]


def result_files(project: Project, name: str, features: str) -> list[str]:
    """Its summary, tables and figures, relative to its folder of results."""
    if name in project.cascades:
        tables = [*CASCADE_TABLES]
        figures = [*CASCADE_FIGURES, *_task_figures(list(project.tasks(name)))]
    else:
        variables = project.variables(name)
        tables = [*JOINT_TABLES, *(t for v, t in _TABLE_OF_VARIABLE.items() if v in variables)]
        figures = [*JOINT_FIGURES]
        if project.settings(name, features).ablations:
            figures += [*CURVES, *(f for v, f in _FIGURE_OF_VARIABLE.items() if v in variables)]
    if project.rows(name, features, True):
        tables.append("sweep")
    return ["summary.txt", "summary.html", *_files(tables, figures)]


def optional_files() -> list[str]:
    """Those that a change of labels or settings can leave behind."""
    return _files([*OPTIONAL_TABLES], [*CURVES, *EVIDENCE_FIGURES, *_task_figures([*TASKS])])
