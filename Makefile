PYTHON ?= python3
BIN := .venv/bin
# Jupyter finds its kernel on the PATH.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: lab test test-browser test-install test-released test-conda test-lowest lint notebooks screenshots site bench

lab: .venv/installed-test
	$(BIN)/course-lib start my_lessons $(ARGS)

test: .venv/installed-test
	$(BIN)/python -m pytest -n 2 --dist loadfile --nbval --nbval-current-env tests notebooks

test-browser: .venv/installed-dev
	$(BIN)/python -m pytest -n 2 tests/browser

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: .venv/installed-test
	$(BIN)/python scripts/build_notebooks.py $(LESSONS)

# make screenshots LESSON=05 writes to build/screenshots. ARGS=--dark gives the dark theme.
screenshots: .venv/installed-dev
	$(if $(LESSON),,$(error Name a lesson, as in: make screenshots LESSON=05))
	$(BIN)/python -m scripts.screenshots $(LESSON) build/screenshots $(ARGS)

site: .venv/installed-site
	$(BIN)/python -m sphinx --fail-on-warning --fresh-env --conf-dir site . build/site

# Builds a wheel, and uses it from outside the checkout.
test-install: .venv/installed-test
	$(BIN)/python -m pytest tests/install

# Learners' copies of the released lessons, and assignments made from them, on today's package.
test-released: .venv/installed-dev
	$(BIN)/python -m pytest -n 2 tests/released

# Strict nbval and the browser tests, with conda-forge's newest versions and with our oldest.
ELSEWHERE := -m pytest -n 2 --dist loadfile --nbval --nbval-current-env notebooks tests/browser
test-conda:
	micromamba create --yes --prefix $(CURDIR)/build/conda --file environment.yml
	build/conda/bin/python -m pip install playwright
	micromamba run --prefix $(CURDIR)/build/conda python $(ELSEWHERE)

test-lowest: | $(BIN)/pip
	$(BIN)/python -m pip install uv
	$(BIN)/uv venv --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --python build/lowest --resolution lowest-direct --editable ".[test]"
	$(BIN)/uv pip install --python build/lowest playwright
	PATH="$(CURDIR)/build/lowest/bin:$$PATH" build/lowest/bin/python $(ELSEWHERE)

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.training_step
	$(BIN)/python -m benchmarks.ten_times
	$(BIN)/python -m benchmarks.importing
	$(BIN)/python -m benchmarks.gradient_checkers
	$(BIN)/python -m benchmarks.run_all
	$(BIN)/python -m benchmarks.slider_to_pixels
	$(BIN)/python -m benchmarks.diagnosis --part held-out --seed 1
	$(BIN)/python -m benchmarks.diagnosis --part regression-held-out --seed 1
	$(BIN)/python -m benchmarks.classroom

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"The course needs Python 3.11 or newer. Name one, as in: make lab PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --editable ".[$*]"
	touch $@
