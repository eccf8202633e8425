PYTHON ?= python$(shell cat .python-version)
EXTRAS ?= dev
BIN = .venv/bin

.PHONY: demo test lint reference

demo: .venv/installed
	$(BIN)/holistic run demo

test: .venv/installed
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check workflow
	$(BIN)/snakemake --lint

reference: .venv/installed
	$(BIN)/python scripts/write_reference.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@
