"""The one parameter of each rule, which changes exactly when its results would."""

import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any

from holistic.config.settings import WORKFLOW, lookup
from holistic.store.fingerprint import code_fingerprint


@functools.cache
def _code(script: str) -> str:
    return code_fingerprint(WORKFLOW / "scripts" / f"{script}.py")


def stage_parameter(
    script: str, settings: Mapping[str, Any], keys: Iterable[str], more: Mapping[str, Any]
) -> str:
    """Sorted JSON, since Snakemake misses changes inside other types and sees them in key order."""
    chosen = {key.rpartition(".")[2]: lookup(settings, key) for key in keys}
    return json.dumps({"code": _code(script), "settings": chosen | dict(more)}, sort_keys=True)
