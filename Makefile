# Each target installs what it needs: Python packages into .venv, programs by tests/servers/install.sh.

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
export PATH := $(CURDIR)/.cache/programs/bin:$(PATH)

.PHONY: demo test test-release check servers dashboards benchmark-tools

demo: .venv/product ## Run the whole job embedded, on generated traffic
	$(BIN)/deciban demo

test: .venv/dev ## Run every test, on real servers
	tests/servers/install.sh
	@# Compile and download once, and not in each of the processes that the tests start.
	$(BIN)/python -m compileall -q scoring state pipeline
	$(BIN)/python -c 'from pipeline.demo.embedded import rehearse; rehearse()'
	$(BIN)/python -m tests.servers.fetch
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(PYTEST_ARGS)

test-release: .venv/dev ## Install from a wheel and from git, and check against Grafana's schema
	tests/servers/install.sh npm
	$(BIN)/pytest -m release

check: .venv/dev ## Lint, format, types and the import contract
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

servers: .venv/dev ## Run Kafka and Redis in the foreground, at the default addresses
	tests/servers/install.sh java mvn redis-server
	exec $(BIN)/python -m tests.servers

dashboards: .venv/dev ## Write the Grafana dashboards again from their code
	$(BIN)/python -m deploy.grafana

benchmark-tools: .venv/dev ## Install the peers, for `.venv/bin/python -m benchmarks...`
	tests/servers/install.sh java mvn redis-server bogofilter
	$(INSTALL) --group benchmarks

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("deciban needs Python 3.11 or newer: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/product: pyproject.toml | $(BIN)/uv
	$(INSTALL)
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) --group dev
	@touch $@
