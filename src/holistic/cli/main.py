"""The `holistic` command. Each subcommand imports its own code, so that `--help` is instant."""

import functools
import io
import os
import subprocess
import sys
from collections.abc import Callable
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


@command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)
def run() -> None:
    """Run the workflow in this folder. Every argument goes to Snakemake."""
    from holistic.config.settings import WORKFLOW

    given = sys.argv[sys.argv.index("run") + 1 :]
    arguments = [
        sys.executable,
        "-m",
        "snakemake",
        "--snakefile",
        str(WORKFLOW / "Snakefile"),
        *given,
    ]
    if os.name == "posix":  # Then signals reach Snakemake itself.
        os.execv(sys.executable, arguments)
    raise typer.Exit(subprocess.call(arguments))


@command()
def init(
    folder: Annotated[Path, typer.Argument(help="The folder of photos and labels.")],
    name: Annotated[str, typer.Option(help="What to call the data set.")],
    unpainted: Annotated[
        str | None, typer.Option(help="Whether unlabelled pixels are `background`, or to `ignore`.")
    ] = None,
) -> None:
    """Look at a data set, and add it to config/config.yaml."""
    from holistic.cli.init import add_dataset

    add_dataset(folder, name, unpainted)


@command()
def predict(
    model: Annotated[Path, typer.Argument(help="A model folder.")],
    images: Annotated[list[Path], typer.Argument(help="Image files, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    coco: Annotated[bool, typer.Option("--coco", help="Also write COCO JSON.")] = False,
) -> None:
    """Label new images."""
    from holistic.cli.predict import predict_files

    if not predict_files(model, images, out, coco):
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
