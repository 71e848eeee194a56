PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install jamspell oldest test lint format

demo: install
	@$(BIN)/winning-tickets run

install: .venv/installed

jamspell: install
	envs/build-jamspell.sh $(BIN)/python

# The oldest libraries that an export's card names. A test puts them in front of the others.
oldest: install
	$(BIN)/pip install --quiet --no-warn-conflicts --upgrade --target .venv/oldest --requirement envs/requirements-oldest.txt

# Three workers suit two cores, since the one with the SLURM tests mostly waits.
# The tests start hundreds of processes, which must not each compile the package again.
test: lint
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 3 --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

format: .venv/installed-dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix
	$(BIN)/snakefmt Snakefile rules

.venv/installed: pyproject.toml envs/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement envs/requirements.txt --editable .
	@touch $@

.venv/installed-dev: .venv/installed envs/requirements-dev.txt
	$(BIN)/pip install --quiet --requirement envs/requirements-dev.txt
	@touch $@
