PYTHON ?= python3
BIN := .venv/bin
# Jupyter finds its kernel on the PATH.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: lab test test-browser lint notebooks bench

lab: .venv/installed-test
	$(BIN)/python scripts/open_lessons.py $(ARGS)

test: .venv/installed-test
	$(BIN)/python -m pytest -n 2 --dist loadfile --nbval --nbval-current-env tests notebooks

test-browser: .venv/installed-dev
	$(BIN)/python -m pytest tests/browser

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: .venv/installed-test
	$(BIN)/python scripts/build_notebooks.py $(LESSONS)

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.training_step
	$(BIN)/python -m benchmarks.gradient_checkers
	$(BIN)/python -m benchmarks.run_all
	$(BIN)/python -m benchmarks.slider_to_pixels

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"The course needs Python 3.11 or newer. Name one, as in: make lab PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --editable ".[$*]"
	touch $@
