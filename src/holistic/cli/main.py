"""The `holistic` command. Each subcommand imports its own code, so that `--help` is instant."""

import functools
import io
import os
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from holistic.errors import InputError

app = typer.Typer(
    help="Holistic scene understanding: train, predict and inspect.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
ConfigOption = Annotated[Path | None, typer.Option(help="A config to lay over config/config.yaml.")]


class Tool(StrEnum):
    COCO = "coco"
    LABELME = "labelme"
    CVAT = "cvat"
    LABEL_STUDIO = "label-studio"
    YOLO = "yolo"


def command(**options: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a command that reports bad input by its message alone."""

    def register(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def guarded(*arguments: Any, **keywords: Any) -> None:
            if isinstance(sys.stdout, io.TextIOWrapper):  # Any console can then show any name.
                sys.stdout.reconfigure(errors="backslashreplace")
            try:
                function(*arguments, **keywords)
            except (InputError, OSError) as error:
                typer.echo(f"Error: {error}", err=True)
                raise typer.Exit(1) from None

        return app.command(**options)(guarded)

    return register


@command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    targets: Annotated[
        list[str] | None,
        typer.Argument(help="Data sets, cascades or files. By default, all that the config adds."),
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Show Snakemake's own output.")
    ] = False,
) -> None:
    """Train and score the models of the config in this folder, or else build the demo.

    \b
    Other options go to Snakemake, whose --help lists them all. The usual ones:
      --dry-run                 show the plan, and do nothing
      --cores N                 use N cores instead of all
      --resources mem_mb=N      use N megabytes instead of the machine's memory
      --config KEY=VALUE ...    override the config, as in features=deep
      --report report.html      gather the results in one offline page
      --workflow-profile slurm  run the jobs on a cluster
      --unlock                  free the folder after a run was killed
    """
    from holistic.cli.run import run_workflow

    # Snakemake's options take lists, so the arguments must keep their order.
    given = [word for word in sys.argv[sys.argv.index("run") + 1 :] if word != "--verbose"]
    raise typer.Exit(run_workflow(given, verbose))


@command()
def init(
    folder: Annotated[Path, typer.Argument(help="The folder of photos and labels.")],
    name: Annotated[str, typer.Option(help="What to call the data set.")],
    unpainted: Annotated[
        str | None, typer.Option(help="Whether unlabelled pixels are `background`, or to `ignore`.")
    ] = None,
    layout: Annotated[
        str | None, typer.Option("--format", help="The format, if the layout could be two things.")
    ] = None,
) -> None:
    """Look at a data set, and add it to config/config.yaml."""
    from holistic.cli.init import add_dataset

    add_dataset(folder, name, unpainted, layout)


@command()
def predict(
    model: Annotated[Path, typer.Argument(help="A model folder.")],
    images: Annotated[list[Path], typer.Argument(help="Photos, videos, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    export: Annotated[
        list[Tool] | None, typer.Option(help="Also write outlines that this tool can correct.")
    ] = None,
    coco: Annotated[
        bool, typer.Option("--coco", help="Also write COCO JSON with exact run-length masks.")
    ] = False,
) -> None:
    """Label new photos and videos. What is done already is not done again."""
    # Arrow's own allocator reserves a gigabyte, which counts against a cluster's `ulimit -v`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from holistic.cli.predict import predict_files

    if not predict_files(model, images, out, [tool.value for tool in export or ()], coco):
        raise typer.Exit(1)


@command()
def export(
    model: Annotated[Path, typer.Argument(help="A model folder with deep features.")],
    out: Annotated[Path, typer.Option(help="The ONNX file to write.")],
) -> None:
    """Write a model's network as one ONNX file: a photo in, class probabilities out."""
    from holistic.cli.export import export_model

    export_model(model, out)


@command()
def suggest(
    photos: Annotated[Path, typer.Argument(help="A folder of photos, labelled or not.")],
    count: Annotated[int, typer.Option(min=1, help="How many to choose.")],
    model: Annotated[
        Path | None, typer.Option(help="A model folder. Photos that it doubts are preferred.")
    ] = None,
    configfile: ConfigOption = None,
) -> None:
    """Print the photos to label next, the most useful first."""
    from holistic.cli.suggest import print_suggestions

    if not print_suggestions(photos, count, model, configfile):
        raise typer.Exit(1)


@command()
def evaluate(
    model_or_labels: Annotated[Path, typer.Argument(help="A model, or a folder of label PNGs.")],
    name: Annotated[str, typer.Argument(help="A data set in the config.")],
    out: Annotated[Path | None, typer.Option(help="A folder to write the tables to.")] = None,
    configfile: ConfigOption = None,
) -> None:
    """Score a saved model, or any tool's label images, on a data set."""
    from holistic.cli.evaluate import evaluate_on

    evaluate_on(model_or_labels, name, out, configfile)


@command()
def inspect(
    path: Annotated[Path, typer.Argument(help="A Parquet file, a model, or a results folder.")],
    image: Annotated[
        str | None, typer.Option(help="Draw every stage for the image with this id.")
    ] = None,
    out: Annotated[Path, typer.Option(help="Where that picture goes.")] = Path("inspect.png"),
) -> None:
    """Explain an intermediate or a model, or draw what each stage made of an image."""
    from holistic.cli.inspect import describe_path, draw_stages

    if image is None:
        describe_path(path)
    else:
        draw_stages(path, image, out)


class _Spared:
    """An import hook that hides two libraries which prediction does not use.

    Arrow and higra import them if they can, and that would delay the first answer by a fifth.
    """

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name in ("pandas", "matplotlib"):
            raise ModuleNotFoundError(f"`holistic predict` does without {name}", name=name)


def main() -> None:
    """The start of a process that runs one command and nothing else."""
    if sys.argv[1:2] == ["predict"]:
        sys.meta_path.insert(0, _Spared)
    app(prog_name="holistic")
