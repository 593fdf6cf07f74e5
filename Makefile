PYTHON ?= python3
BIN := .venv/bin

.PHONY: quickstart test

quickstart: .venv/installed
	$(BIN)/accelerate launch train.py recipes/quickstart.yaml --overwrite_output_dir
	$(BIN)/python examples/classify.py outputs/quickstart

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
