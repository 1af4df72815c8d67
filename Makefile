PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint install

demo: .venv/installed
	$(BIN)/neuromorph demo

PYTEST = $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

test: install
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed-dev

# Python compiles a module when it is first imported, and most never are.
PIP = $(BIN)/python -m pip install --quiet --no-deps --no-compile

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) --requirement requirements.txt
	$(PIP) --editable .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(PIP) --requirement requirements-dev.txt
	touch $@
