PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
# Where a tested version does not install, `make run CONSTRAINTS=` takes the newest that fit.
CONSTRAINTS ?= constraints.txt
INSTALL := $(BIN)/pip install --quiet $(addprefix --constraint ,$(CONSTRAINTS))

.PHONY: run test quick impatient lint bench screenshots constraints

run: .venv/.app
	$(BIN)/cfcore serve

test: .venv/.dev
	$(PYTEST)

quick: .venv/.dev
	$(PYTEST) -m "not slow"

# The impatient-user test at length: this many seeds on each of its two data sets.
SEEDS ?= 20
FIRST_SEED ?= 0
ACTIONS ?= 200
impatient: .venv/.dev
	CFCORE_IMPATIENT_SEEDS=$(SEEDS) CFCORE_IMPATIENT_ACTIONS=$(ACTIONS) \
		CFCORE_IMPATIENT_FIRST_SEED=$(FIRST_SEED) \
		$(BIN)/pytest --numprocesses 2 tests/browser/test_impatient.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# BENCH picks some of them, as in: make bench BENCH=peers
BENCH ?= peers wide browser steps loading scale large catalogues gowalla crowd tuning_memory defaults blend
bench: .venv/.dev .venv-bench/.peers
	set -e; for name in $(BENCH); do $(BIN)/python -m benchmarks.$$name; done

screenshots: .venv/.dev
	$(BIN)/python -m tests.browser.screenshots

# Pins the newest versions that requirements.txt allows. Run the tests before committing them.
constraints:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	echo '# The tested versions, as `make constraints` wrote them.' > constraints.txt
	$(BIN)/pip freeze --exclude-editable >> constraints.txt

.venv/.app: pyproject.toml requirements.txt $(CONSTRAINTS)
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml requirements.txt $(CONSTRAINTS)
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[dev]'
	touch .venv/.app $@

# The peers need other versions of pandas than we do.
.venv-bench/.peers: benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --requirement $<
	touch $@
