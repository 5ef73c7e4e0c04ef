# Each target sets up what it needs in .venv. Choose the interpreter with `make run PYTHON=python3.12`.
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11 python; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null \
	&& echo $$p && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint bench app docs

run: .venv/run.installed
	@$(BIN)/python -m studio.cli.demo

test: .venv/test.installed
	$(BIN)/python -m pytest -n 2 -q

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench.installed
	$(BIN)/python -m benchmarks $(ONLY)

app: .venv/app.installed
	$(BIN)/pyinstaller --noconfirm --log-level WARN packaging/lander-studio.spec

docs: .venv/run.installed
	$(BIN)/python -m studio.cli.presets > docs/options.md

EXTRAS_run :=
EXTRAS_test := [dev,video]
EXTRAS_bench := [bench,video]
EXTRAS_app := [app]

.venv/%.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a minute or two."
	$(INSTALL) --editable ".$(EXTRAS_$*)"
	@touch $@

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Lander Studio needs Python 3.11, 3.12 or 3.13."; exit 1; }
	$(PYTHON) -m venv .venv
