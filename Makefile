PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
UV_COMPILE_BYTECODE ?= 1
WORKERS ?= 2
CHECK_PYTHON := import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit( \
	"Registry Lakehouse needs Python 3.11 to 3.14, and %s is %s. Delete $(VENV) if it is there, " \
	"and name another, such as: make PYTHON=python3.13" % (sys.executable, sys.version.split()[0]))

.PHONY: install docs golden test-install demo benchmark test test-browser test-daemon test-faults lint constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(firstword $(wildcard $(BIN)/python) $(PYTHON)) -c '$(CHECK_PYTHON)'
	test -x $(BIN)/uv || { $(PYTHON) -m venv $(VENV) && $(BIN)/pip install --quiet uv; }
	UV_COMPILE_BYTECODE=$(UV_COMPILE_BYTECODE) $(BIN)/uv pip install --quiet --python $(BIN)/python \
		--constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/registry-lakehouse demo

# Hours, and tens of gigabytes. `python -m benchmarks --help` shows how to run a part.
benchmark: install
	$(BIN)/python -m benchmarks first --scale 0.01 >/dev/null
	$(BIN)/python -m benchmarks baseline churn questions day --scale 1 --repeats 1 >/dev/null
	$(BIN)/python -m benchmarks

test: install
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup

test-faults: install
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup -m faults

# Needs Chromium on the PATH.
test-browser: install
	$(BIN)/pytest -m browser registry_lakehouse_tests/publish

test-install: install
	.ci/try-install

docs: install
	$(BIN)/python -m tools.reference_docs
	$(BIN)/python -m tools.lambda_schedules

golden: install
	$(BIN)/python -m registry_lakehouse_tests.formats.golden

test-daemon: install
	$(BIN)/pytest -m daemon registry_lakehouse_tests/orchestration

# The engine suites need Java 17. `test-engines` runs all three with one JVM.
ENGINE_TESTS := registry_lakehouse_tests/engines
DATABRICKS_VENV := .venv-databricks
# uv cannot see a Python that pyenv has not activated.
DATABRICKS_PYTHON ?= $(shell pyenv prefix 3.12 2>/dev/null || echo 3.12)

.PHONY: jars jars-s3 install-databricks test-spark test-s3 test-databricks test-engines

jars: install
	$(BIN)/python -m registry_lakehouse.lake.engines.jars

jars-s3: install
	$(BIN)/python -m registry_lakehouse.lake.engines.jars --s3

install-databricks: $(DATABRICKS_VENV)/.installed

$(DATABRICKS_VENV)/.installed: $(INSTALLED) $(wildcard requirements/*databricks*)
	$(BIN)/uv venv --quiet --allow-existing --python $(DATABRICKS_PYTHON) $(DATABRICKS_VENV)
	PATH="$(abspath $(BIN)):$$PATH" requirements/install-databricks --quiet \
		--python $(DATABRICKS_VENV)/bin/python --editable .
	touch $@

test-spark: jars
	$(BIN)/pytest $(ENGINE_TESTS)/spark

test-s3: jars-s3
	$(BIN)/pytest $(ENGINE_TESTS)/test_s3*.py

test-databricks: jars install-databricks
	$(BIN)/pytest $(ENGINE_TESTS)/test_databricks.py

test-engines: jars-s3 install-databricks
	$(BIN)/pytest $(ENGINE_TESTS)

.PHONY: lambda test-infra

lambda: install
	$(BIN)/python -m tools.lambda_package build/lambda

# Needs micromamba, unless actionlint is on the PATH, and Python 3.12, which Lambda runs.
ACTIONLINT ?= $(shell command -v actionlint || echo .venv-actionlint/bin/actionlint)

.venv-actionlint/bin/actionlint:
	micromamba create --quiet --yes --prefix $(CURDIR)/.venv-actionlint --channel conda-forge actionlint

test-infra: install $(ACTIONLINT)
	ACTIONLINT=$(ACTIONLINT) LAMBDA_PYTHON=$$($(BIN)/uv python find $(DATABRICKS_PYTHON)) \
		$(BIN)/pytest registry_lakehouse_tests/infra

lint: install
	$(BIN)/python -m tools.leak_check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m tools.pyspark_lint registry_lakehouse
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry . && $(BIN)/deptry registry_lakehouse --optional-dependencies-dev-groups dev

# Existing pins stay; delete a line to let that package move.
constraints:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate pyproject.toml --output-file constraints.txt
