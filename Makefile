PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: run test quick lint bench screenshots

run: .venv/.app
	$(BIN)/cfcore serve

test: .venv/.dev
	$(PYTEST)

quick: .venv/.dev
	$(PYTEST) -m "not slow"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# BENCH picks some of them, as in: make bench BENCH=peers
BENCH ?= peers browser loading scale large gowalla crowd earlier defaults
bench: .venv/.dev .venv-bench/.peers
	set -e; for name in $(BENCH); do $(BIN)/python -m benchmarks.$$name; done

screenshots: .venv/.dev
	$(BIN)/python -m tests.browser.screenshots

.venv/.app: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch .venv/.app $@

# The peers need other versions of pandas than we do.
.venv-bench/.peers: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --requirement $<
	touch $@
