"""Hashes of code and raw files. As rule parameters they make Snakemake rerun what went stale."""

import ast
import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
WORKFLOW = (
    PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1] / "workflow"
)


_FEATURE_SETS = PACKAGE / "pipeline" / "feature_sets.py"
"""It imports the code of every phase, but only in its methods, and says which needs which."""


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:16]


def _module_file(name: str) -> Path | None:
    top, *rest = name.split(".")
    base = PACKAGE.joinpath(*rest)
    candidates = (base.with_suffix(".py"), base / "__init__.py") if top == PACKAGE.name else ()
    return next((path for path in candidates if path.is_file()), None)


def _imported_files(node: ast.AST) -> list[Path | None]:
    if isinstance(node, ast.Import):
        return [_module_file(alias.name) for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module:
        module = _module_file(node.module)
        return [_module_file(f"{node.module}.{alias.name}") or module for alias in node.names]
    return []


@functools.cache
def _parse(path: Path) -> tuple[str, frozenset[Path]]:
    """A hash that ignores comments, docstrings and layout, and the package files imported."""
    tree = ast.parse(path.read_bytes())
    imported: set[Path | None] = set()
    statements: list[ast.AST] = [tree]
    for node in statements:
        if path != _FEATURE_SETS or node in tree.body:
            imported.update(_imported_files(node))
        for block in ("body", "orelse", "handlers", "finalbody"):
            children = getattr(node, block, [])
            children[:] = [child for child in children if not _is_docstring(child)]
            statements.extend(children)
    return digest([ast.dump(tree)]), frozenset(file for file in imported if file)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def code_fingerprint(*files: Path) -> str:
    """A hash of the syntax trees of the files and of all that they import from this package."""
    seen, queue = set(files), list(files)
    for path in queue:
        new = _parse(path)[1] - seen
        seen |= new
        queue.extend(new)
    return digest(sorted(_parse(path)[0] for path in seen))


def files_fingerprint(paths: Iterable[Path]) -> str:
    """A hash of the files' paths, sizes and modification times."""
    stats = ((path, path.stat()) for path in sorted(set(paths)) if path.exists())
    return digest(f"{path}:{stat.st_size}:{stat.st_mtime_ns}" for path, stat in stats)


def checksum(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_fingerprint(folder: Path) -> str:
    """As `files_fingerprint`, for the JSON, Parquet and weight files of a model or a backbone."""
    patterns = ("model.*", "*.safetensors", "backbone/*")
    return files_fingerprint(path for pattern in patterns for path in folder.glob(pattern))
