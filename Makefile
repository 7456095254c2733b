# Every target sets up its own environment. PYTHON picks the interpreter.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-full lint bench pictures

demo: $(VENV)/.base
	$(BIN)/python -m rlharness algo=nstep_sarsa n=5
	@echo "For that command, first: . $(BIN)/activate"

test: $(VENV)/.test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 -m "not slow and not system"

# The rest of the tests. They need Chromium, PostgreSQL, pdflatex and pdftotext.
test-full: $(VENV)/.test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 -m "slow or system"

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.test
	$(BIN)/python -m benchmarks $(SECTIONS)

pictures: $(VENV)/.base
	$(BIN)/python docs/draw_pictures.py

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.test: $(VENV)/.base
	$(BIN)/python -m pip install -q -e ".[test]"
	touch $@

$(VENV)/.lint: $(VENV)/.test
	$(BIN)/python -m pip install -q -e ".[lint]"
	touch $@
