# Each target sets up what it needs in .venv. Choose the interpreter with `make run PYTHON=python3.12`.
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11 python; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null \
	&& echo $$p && break; done)
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint bench app docs check-wheel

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
	$(BIN)/python -m studio.cli.reference > docs/options.md

# Installs a wheel into a clean environment, and walks the newcomer's path through it under Xvfb.
check-wheel: .venv/test.installed
	rm -rf build/lib build/wheel
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir build/wheel .
	$(BIN)/python -m venv build/wheel/env
	build/wheel/env/bin/python $(PIP_INSTALL) build/wheel/*.whl
	$(BIN)/python tests/walk.py -- build/wheel/env/bin/lander-studio

EXTRAS_run :=
EXTRAS_test := [dev,video]
EXTRAS_bench := [bench,video]
EXTRAS_app := [app]

.venv/%.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a minute or two."
	$(BIN)/python $(PIP_INSTALL) --editable ".$(EXTRAS_$*)"
	@touch $@

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Lander Studio needs Python 3.11, 3.12 or 3.13."; exit 1; }
	$(PYTHON) -m venv .venv
