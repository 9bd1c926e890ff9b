BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
PYTHON ?= python3

.PHONY: report test lint install

report: install
	rm -rf book/_build
	"$(BIN)/hearsay" run starter
	"$(BIN)/jupyter-book" build book/
	@echo "Open file://$(CURDIR)/book/_build/html/index.html"

# The benchmark needs an idle machine, and the presented training a study of its own.
NOTEBOOKS := $(filter-out notebooks/10_% notebooks/12_%,$(sort $(wildcard notebooks/*.ipynb)))

test: install
	OMP_NUM_THREADS=1 "$(BIN)/pytest" -n auto --maxprocesses 4 --dist loadfile \
		--nbval-lax --nbval-current-env $(NOTEBOOKS) tests hearsay_core

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

install: .venv/installed

.venv/created: environment.yml
	rm -rf .venv
ifeq ($(CONDA),)
	$(PYTHON) -m venv .venv
else
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.venv" --file environment.yml
endif
	touch $@

.venv/installed: .venv/created pyproject.toml scripts/papermill_launcher.py
	"$(BIN)/python" -m pip install --quiet --editable ".[study,dev]"
	"$(BIN)/python" -m hearsay_core.site.scripts
	printf '#!/bin/sh\nexec "%s" "%s" "$$@"\n' "$(BIN)/python" "$(CURDIR)/scripts/papermill_launcher.py" > "$(BIN)/papermill"
	touch $@
