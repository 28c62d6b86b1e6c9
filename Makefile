PYTHON ?= python3
LATEST_PYTHON ?= python3.13
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test test-latest lint bench screenshot

run: $(VENV)/.run
	$(BIN)/python app.py $(if $(PORT),--port $(PORT)) $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python tests/tools.py
	$(BIN)/python -m pytest -n auto --maxprocesses 4 $(ARGS)

# On a newer Python, pip picks newer libraries.
test-latest: build/latest/.dev
	build/latest/bin/python -m pytest -n auto --maxprocesses 4 tests/explain tests/reference $(ARGS)

# mypy and import-linter need the tree under the package's name.
lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/types/whyboard
	for part in app.py explain components; do ln -sfn ../../../$$part build/types/whyboard/$$part; done
	cd build/types && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p whyboard
	cd build/types && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache --no-logo

bench: $(VENV)/.dev
	$(BIN)/python tests/chromium.py
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/run.py $(ARGS)

screenshot: $(VENV)/.dev
	$(BIN)/python tests/chromium.py
	$(BIN)/python tests/screenshot.py docs/board.png

$(VENV)/.run: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Whyboard needs Python 3.11 or newer: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.run
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@

build/latest/.dev: pyproject.toml
	$(LATEST_PYTHON) -m venv build/latest
	build/latest/bin/python -m pip install --upgrade --editable '.[dev]'
	touch $@
