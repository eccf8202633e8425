"""Tables as Markdown, LaTeX and HTML. Names from users' files stay plain text in all."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}
_PAGE = """<!doctype html><meta charset="utf-8"><style>
body {font: 14px sans-serif; margin: 1em; background: white}
table {border-collapse: collapse; white-space: nowrap}
th, td {padding: 0.2em 0.6em; text-align: right; border-bottom: 1px solid #ddd}
tr > :first-child {text-align: left}
</style>"""
_DIGITS = {"m": 3, "ratio": 3, "per image": 2}


@dataclass(frozen=True)
class Block:
    title: str
    header: list[str]
    rows: list[list[str]]


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in " ".join(text.split()))


def markdown(blocks: Sequence[Block], note: str) -> str:
    parts = []
    for block in blocks:
        lines = [[*map(_markdown_text, row)] for row in (block.header, *block.rows)]
        lines.insert(1, ["---"] + ["--:"] * (len(block.header) - 1))
        parts += [
            f"### {_markdown_text(block.title)}",
            "\n".join(f"| {' | '.join(row)} |" for row in lines),
        ]
    return "\n\n".join([*parts, _markdown_text(note)]).rstrip() + "\n"


def latex(blocks: Sequence[Block], note: str) -> str:
    parts = []
    for block in blocks:
        header, *rows = (
            " & ".join(map(_latex_text, row)) + r" \\" for row in (block.header, *block.rows)
        )
        parts += [
            r"\begin{table}\centering",
            rf"\begin{{tabular}}{{l{'r' * (len(block.header) - 1)}}}",
            *(r"\hline", header, r"\hline", *rows, r"\hline"),
            r"\end{tabular}",
            rf"\caption{{{_latex_text(f'{block.title}. {note}')}}}",
            r"\end{table}",
        ]
    return "\n".join(parts) + "\n"


def html_table(block: Block) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows = [line("th", block.header), *(line("td", row) for row in block.rows)]
    return "\n".join([f"<h3>{escape(block.title)}</h3>", "<table>", *rows, "</table>"])


def html(blocks: Sequence[Block], note: str) -> str:
    return "\n".join([_PAGE, f"<p>{escape(note)}</p>", *map(html_table, blocks)]) + "\n"


def plain_table(block: Block) -> list[str]:
    """Aligned lines for a console."""
    rows = [[" ".join(cell.split()) for cell in row] for row in (block.header, *block.rows)]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", row[0].ljust(first), *map(str.rjust, row[1:], others, strict=True)])
        for row in rows
    ]


def _figure(value: float, unit: str, spread: float = float("nan")) -> str:
    digits = _DIGITS.get(unit, 1)
    text = "" if pd.isna(value) else f"{value:.{digits}f}"
    return text if pd.isna(spread) else f"{text} ± {spread:.{digits}f}"


def _grid(title: str, frame: pd.DataFrame, columns: pd.Series) -> Block:
    names = frame["method"] + (", " + frame["variant"]).fillna("")
    spreads = frame["std"].where(frame["label"].isna())
    texts = map(_figure, frame["value"], frame["unit"], spreads, strict=True)
    cells = dict(zip(zip(names, columns, strict=True), texts, strict=True))
    header = list(dict.fromkeys(columns))
    rows = [
        [name, *(cells.get((name, column), "") for column in header)]
        for name in dict.fromkeys(names)
    ]
    return Block(title, ["method", *header], rows)


def long_blocks(frame: pd.DataFrame) -> Iterator[Block]:
    """Summaries, then a block for each metric by class. Published figures stand apart."""
    several = frame["task"].nunique() > 1
    counted = frame["metric"].isin(["inputs", "inputs_kept", "round"])
    unit = (" (" + frame["unit"] + ")").mask(counted, "")
    metric = (frame["task"] + " " if several else "") + frame["metric"] + unit
    origin = ("Published: " + frame["citation"]).fillna("Measured").mask(counted, "Second layer")
    for title, rows in frame[frame["label"].isna()].groupby(origin, sort=False):
        yield _grid(str(title), rows, metric[rows.index])
    for (title, name), rows in frame[frame["label"].notna()].groupby([origin, metric], sort=False):
        yield _grid(f"{title}; {name} by class", rows, rows["label"])


def plain_block(title: str, frame: pd.DataFrame) -> Block:
    def text(value: object) -> str:
        return "" if pd.isna(value) else f"{value:+.3g}" if isinstance(value, float) else str(value)

    return Block(
        title, list(frame.columns), [[*map(text, row)] for row in frame.itertuples(index=False)]
    )
