PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

export KEDRO_DISABLE_TELEMETRY := 1

.PHONY: run viz test lint benchmarks

run: $(VENV)/.with-viz  ## Split the example, or what conf/local names.
	$(BIN)/kedro run

viz: $(VENV)/.with-viz  ## Browse the pipelines and the published run.
	$(BIN)/kedro viz run

test: $(VENV)/.with-dev
	$(BIN)/pytest --numprocesses 2

lint: $(VENV)/.with-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(VENV)/.with-benchmarks  ## Rewrite docs/benchmarks.md. DATA names a folder of public sets.
	$(BIN)/python -m benchmarks --write $(if $(DATA),--data $(DATA))

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
