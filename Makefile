PYTHON ?= python3
EXTRAS ?= dev
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/snakemake --cores all demo
	@cat results/demo/classic/tables/scene.md

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check workflow
	$(BIN)/snakemake --lint

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@
