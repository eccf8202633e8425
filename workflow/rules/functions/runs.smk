def results_of(name):
    """The model's receipt, and every table and figure, of a data set or a cascade."""
    FEATURE_SETS[FEATURES].require()
    folder = project.result_folder(name, FEATURES)
    announce(f"summary-{name}", summary=str(folder.absolute() / "summary.txt"))
    notes = project.catalogue(name).notes if name in project.datasets else []
    if notes:
        announce(f"notes-{name}", note=f"Note on {name}: {some(notes, 3, '; ')}")
    files = ["steps/model.parquet", *targets.result_files(project, name, FEATURES)]
    paths = [(folder / file).as_posix() for file in files]
    if name == "demo":
        paths += [*results_of("demo_cascade"), rules.demo_photos.output.photos]
    return paths


def built(*names):
    """The results of some data sets and cascades: by default the config's, or else the demo's."""

    @plain_errors
    def files(w):
        if not (wanted := names or project.default_targets()):
            note = "The config names no data set, so this builds the demo, on generated scenes."
            announce("demo", note=f"{note} `holistic init` adds your own photos.")
        return [file for name in wanted or ["demo"] for file in results_of(name)]

    return files


def announce_plan():
    jobs = list(workflow.dag.needrun_jobs())
    efforts = {job_name(job.name, job.log[0]): effort_of(job.name) for job in jobs if job.log}
    announce("plan", jobs=len(jobs), efforts=efforts)


def wildcards_of_producer(path):
    for candidate in workflow.rules:
        for output in candidate.output:
            if match := output.match(path.as_posix()):
                return match.groupdict()
    return None


def remove_what_is_superseded():
    jobs = list(workflow.dag.jobs)
    asked = {Path(file) for job in jobs for file in job.output}
    named = [(job.name, job.wildcards_dict) for job in jobs]
    remove_superseded(project, named, asked, wildcards_of_producer)
