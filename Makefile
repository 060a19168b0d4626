PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: all test test-accurate lint docs

all: $(VENV)/.train
	$(BIN)/python -m spacy project run all
	@echo
	@cat training/metrics/comparison.md
	@echo
	@$(BIN)/python example.py --model training/affect/model-last

test: $(VENV)/.test
	$(BIN)/python -m pytest -n 2 --dist loadfile

# Installs PyTorch and downloads roberta-base, which `make test` does without.
test-accurate: $(VENV)/.test $(VENV)/.accurate
	$(BIN)/python -m pytest --no-skips tests/models/test_accurate.py

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.docs
	$(BIN)/mkdocs build

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# The stamp's name is the extra that it installs.
$(VENV)/.train $(VENV)/.test $(VENV)/.accurate $(VENV)/.docs: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
