# Each target sets up what it needs in .venv, on the Python that .python-version names.
# To say where that is: make run PYTHON=/path/to/python
VERSION := $(shell cat .python-version)
FITS := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2>/dev/null
CANDIDATES = $(or $(PYTHON),python$(VERSION) python3 python $$(uv python find $(VERSION) 2>/dev/null))
BIN := .venv/bin
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint bench app docs compile wheel-env check-wheel check-windows check-arm check-platforms

run: .venv/run.installed
	@$(BIN)/python -m studio.cli.demo

test: .venv/test.installed
	$(BIN)/python -m pytest -n 2 --dist worksteal -q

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

# Fills the cache of compiled code, as a first launch would.
compile: .venv/test.installed
	$(BIN)/python -c 'from studio.lab import warmup; warmup.compile_everything(warmup.Halt())'

wheel-env: .venv/test.installed
	rm -rf build/lib build/wheel
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir build/wheel .
	$(BIN)/python -m venv build/wheel/env
	build/wheel/env/bin/python $(PIP_INSTALL) build/wheel/*.whl

# Installs a wheel into a clean environment, and walks the newcomer's path through it under Xvfb.
check-wheel: wheel-env
	$(BIN)/python tests/walk.py -- build/wheel/env/bin/lander-studio

# Runs the tests and the walk with a Windows Python under Wine. tests/platforms/ says what it needs.
check-windows: .venv/test.installed
	tests/platforms/wine.sh --set-up
	cd build/windows/*clone && $(CURDIR)/tests/platforms/wine.sh cmd /c make.cmd test
	tests/platforms/wine.sh --stop
	$(BIN)/python tests/walk.py --wine -- tests/platforms/wine.sh lander-studio-gui

check-arm: .venv/test.installed
	tests/platforms/arm.sh -m pytest -q tests/kernels tests/sim tests/test_policy.py

check-platforms: .venv/test.installed
	$(BIN)/python tests/platforms/wheels.py

EXTRAS_run :=
EXTRAS_test := [dev,video,cluster]
EXTRAS_bench := [bench,video]
EXTRAS_app := [app]

.venv/%.installed: pyproject.toml constraints.txt .venv/made
	@echo "Installing into .venv. The first time takes a minute or two."
	$(BIN)/python $(PIP_INSTALL) --editable ".$(EXTRAS_$*)"
	@touch $@

# A .venv that another Python made is made again.
ifneq ($(shell $(BIN)/python $(FITS) && echo fits),fits)
.PHONY: .venv/made
endif
.venv/made:
	@for python in $(CANDIDATES); do \
		"$$python" $(FITS) && { "$$python" -m venv --clear .venv && touch $@; exit; }; \
	done; \
	echo "Lander Studio needs Python $(VERSION), the newest that h5py and Box2D have wheels for."; \
	echo "Get it from python.org, or with 'uv python install $(VERSION)', then run make again."; \
	exit 1
