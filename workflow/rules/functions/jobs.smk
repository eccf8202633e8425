def plain_errors(function):
    """Report bad input by its message alone."""

    @functools.wraps(function)
    def guarded(*arguments, **keywords):
        try:
            return function(*arguments, **keywords)
        except InputError as error:
            announce("config", error=str(error))
            raise WorkflowError(str(error)) from None

    return guarded


@plain_errors
def at_wildcards(method, w):
    """Call a method of `recipes` or `needs` with the wildcards that its parameters name."""
    return method(*(w[name] for name in inspect.signature(method).parameters))


def recipe(method):
    return lambda w: at_wildcards(method, w).text


@functools.cache
def memory_limit():
    """Keep a local run within the machine, unless the user gave limits.

    The executor is known only once jobs are being planned, so input functions call this.
    """
    given = workflow.global_resources
    if workflow.local_exec and "mem_mb" not in given:
        workflow.register_resource("mem_mb", machine_megabytes())
    if workflow.local_exec and "backbones" not in given and has_accelerator():
        workflow.register_resource("backbones", 1)  # Jobs take turns on the GPU.
    return given["mem_mb"].value if "mem_mb" in given else None


@functools.cache
def set_clock():
    write_text(CLOCK, str(time.time_ns()))


def clock_if(outdated):
    """An input that is newer than every result if `outdated`, and otherwise counts as ancient."""
    memory_limit()
    if outdated or not CLOCK.exists():
        set_clock()
    return str(CLOCK) if outdated else ancient(str(CLOCK))


def clock(method, output):
    """Makes a job run again if its Parquet `output` records a recipe other than today's."""

    def input_file(w):
        path = Path(*fill(output, w))
        if not workflow.is_main_process:
            return clock_if(False)
        backdate(path, project.results)
        return clock_if(is_outdated(path, at_wildcards(method, w)))

    return input_file


def threads(method):
    """As many as the job can use within the memory of a local run."""
    return lambda w: at_wildcards(method, w).threads_within(memory_limit())


def memory(method):
    """It doubles with each retry."""
    return lambda w, threads, attempt: at_wildcards(method, w).megabytes(threads) * 2 ** (
        attempt - 1
    )


def environment(w):
    """For jobs that describe photos."""
    return str(Path(workflow.basedir, "envs", FEATURE_SETS[w.features].environment))


@plain_errors
def backbone(w):
    features = FEATURE_SETS[w.features]
    features.require()
    return [rules.backbone.output.backbone] if features.has_backbone else []


def cache_folder(w):
    return (project.results / w.name / w.features / "cache").as_posix()


def model_folder(w):
    return fill(result("model"), w)[0]
