PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: quickstart test

quickstart: .venv/base
	$(BIN)/klue-re train quickstart --overwrite_output_dir
	$(BIN)/python examples/classify.py outputs/quickstart
	$(BIN)/klue-re train quickstart_joint --overwrite_output_dir
	$(BIN)/python examples/extract.py outputs/quickstart_joint

test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal

.venv/base: setup.cfg constraints.txt | $(BIN)/python
	@echo "Installing klue-re into .venv. The first time, this takes a few minutes."
	@$(INSTALL) .
	@touch $@

.venv/dev: setup.cfg constraints.txt | $(BIN)/python
	@echo "Installing klue-re, its extras and its development tools into .venv."
	@$(INSTALL) ".[dev]"
	@touch $@ .venv/base

$(BIN)/python:
	$(PYTHON) -m venv .venv
