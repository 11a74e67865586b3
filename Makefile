PYTHON ?= python3
VENV ?= .venv
DAGS ?= build/dags
BIN := $(VENV)/bin

export KEDRO_DISABLE_TELEMETRY := 1

.PHONY: run viz test thorough-test lint firefox-test install-test lowest-test airflow-dag airflow-test benchmarks

run: $(VENV)/.with-viz $(VENV)/.with-images  ## Split the example, or what conf/local names.
	$(BIN)/kedro run

viz: $(VENV)/.with-viz  ## Browse the pipelines and the latest run.
	$(BIN)/kedro viz run

test: $(VENV)/.with-dev
	$(BIN)/pytest --numprocesses 2 -m "not thorough"

thorough-test: $(VENV)/.with-dev  ## The slow tests that the others leave out. Run it before a release.
	$(BIN)/pytest --numprocesses 2 -m thorough
	$(BIN)/pytest -m thorough tests/deployment/test_install.py

lint: $(VENV)/.with-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

firefox-test: $(VENV)/.with-dev  ## Open the report in Firefox. It and geckodriver must be on the path.
	$(BIN)/pytest tests/report/test_firefox.py

install-test: $(VENV)/.with-dev  ## Install from a wheel, and split with it.
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m "not thorough" tests/deployment/test_install.py

lowest-test: $(VENV)/.with-dev  ## Test with the lowest versions that pyproject.toml allows.
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip compile --quiet --python .venv-lowest --resolution lowest-direct --no-deps \
		--extra images --extra audio --extra viz --extra dask --extra s3 pyproject.toml --output-file .venv-lowest/pins.txt
	$(BIN)/uv pip install --quiet --python .venv-lowest -c .venv-lowest/pins.txt --editable ".[dev]"
	.venv-lowest/bin/pytest --numprocesses 2

airflow-dag: $(VENV)/.with-airflow  ## Write an Airflow DAG into the folder DAGS.
	$(BIN)/kedro airflow create --jinja-file schedulers/airflow_dag.py.j2 --target-dir "$(DAGS)" \
		--params "project=$$PWD,python=$$(cd $(BIN) && pwd)/python"

airflow-test: $(VENV)/.with-dev  ## Run that DAG under Airflow, in an environment of its own.
	$(BIN)/pytest tests/deployment/test_airflow.py

benchmarks: $(VENV)/.with-benchmarks  ## Rewrite docs/benchmarks.md. DATA: a folder of public sets. SUITES: only some.
	$(BIN)/python -m pip install --quiet --no-deps imagededup  # Its pHash needs no torch.
	$(BIN)/python -m benchmarks $(SUITES) --write $(if $(DATA),--data $(DATA))

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
