import importlib
import subprocess
import sys

import pytest
from numba.extending import is_jitted

from holistic.store.fingerprint import PACKAGE

KERNEL = "from holistic.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_kernels_call_only_kernels_of_their_own_package():
    paths = [path for path in PACKAGE.rglob("*.py") if "holistic.jit" in path.read_text()]
    names = [".".join(p.relative_to(PACKAGE.parent).with_suffix("").parts) for p in paths]
    modules = [vars(importlib.import_module(name)) for name in names]
    kernels = [value for module in modules for value in module.values() if is_jitted(value)]
    assert len(kernels) > 30
    for kernel in kernels:
        for callee in map(kernel.py_func.__globals__.get, kernel.py_func.__code__.co_names):
            if is_jitted(callee):
                assert callee.__module__.split(".")[1] == kernel.__module__.split(".")[1]


def test_an_edited_callee_is_compiled_again(tmp_path):
    (tmp_path / "outer.py").write_text(KERNEL.format("from inner import inner", "outer", "inner()"))
    program = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"
    for value, hits in ((1, 0), (1, 1), (22, 0)):
        (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", value))
        printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
        assert printed.split() == [b"%d" % value, b"%d" % hits]


def run_kernel(folder, preamble=""):
    """A kernel's result and its cache hits, in a new process."""
    (folder / "alone.py").write_text(KERNEL.format("", "alone", 7))
    program = f"{preamble}\nfrom alone import alone; print(alone(), len(alone.stats.cache_hits))"
    return subprocess.check_output([sys.executable, "-c", program], cwd=folder, text=True).split()


FAILING = """
import errno, fcntl, os, holistic.jit
def fail(*arguments, **options):
    raise OSError(errno.{1}, "as if from the file system")
{0} = fail
"""


@pytest.mark.parametrize(
    ("call", "error"),
    [("fcntl.flock", "ENOLCK"), ("os.replace", "ENOSPC"), ("os.makedirs", "EROFS")],
)
def test_a_cache_that_cannot_be_written_fails_no_job(tmp_path, call, error):
    assert run_kernel(tmp_path, FAILING.format(call, error)) == ["7", "0"]
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_cache_that_was_cut_short_is_replaced(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    run_kernel(tmp_path)
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert [run_kernel(tmp_path) for _ in range(2)] == [["7", "0"], ["7", "1"]]
