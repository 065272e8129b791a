# Every target sets up what it needs.

CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(if $(shell command -v $(tool)),$(tool))))

# R's launcher breaks on a path with a space. In such a checkout .conda links to the user's cache.
ifeq ($(words $(CURDIR)),1)
override CONDA_HOME := ./.conda
else
override CONDA_HOME := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/osa_bridge/conda-$(firstword $(shell pwd | cksum))
endif

ifneq ($(CONDA)$(wildcard .conda/.ready),)
ENV := .conda
ENGINE ?= r
else
ENV := .venv
ENGINE ?= auto
endif

PYTHON := $(ENV)/bin/python
READY := $(ENV)/.ready $(ENV)/.kernels
export PATH := $(CURDIR)/$(ENV)/bin:$(PATH)

COHORT = $(if $(DATA),"$(DATA)") $(if $(STUDY),--study "$(STUDY)")

.PHONY: replicate replicate-full env test lint bench record

replicate: $(READY)
	$(PYTHON) -m osa_bridge replicate $(COHORT) --engine $(ENGINE) --out "$(or $(OUT),results/replicate)" $(ARGS)

replicate-full: $(READY)
	$(PYTHON) -m osa_bridge replicate $(COHORT) --engine r --tune-in r --out "$(or $(OUT),results/replicate-full)" $(ARGS)

env: $(READY)

test: $(READY)
	$(PYTHON) -m pytest --numprocesses auto $(ARGS)

lint: $(READY)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	Rscript --vanilla -e 'lints <- lintr::lint_dir("r_scripts"); print(lints); quit(status = length(lints) > 0)'

bench: $(READY)
	$(PYTHON) -m pip install --quiet --no-deps tda-mapper==0.12.0
	$(PYTHON) -m benchmarks $(ARGS)

record: $(READY)
	$(PYTHON) -m osa_bridge compare --record osa_bridge/parity/standin_answers.parquet --out results/record

.conda/.ready: environment.yml renv.lock
	rm -rf .conda "$(CONDA_HOME)"
	$(CONDA) env create --yes --quiet --prefix "$(CONDA_HOME)" --file environment.yml
	test -d .conda || ln -s "$(CONDA_HOME)" .conda
	Rscript --vanilla r_scripts/restore.R
	$(PYTHON) -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

.venv/.ready: pyproject.toml
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet --editable ".[dev$$(command -v Rscript >/dev/null && echo ,r)]"
	$(PYTHON) -m osa_bridge doctor || true
	touch $@

# numba's cache does not notice when a kernel's callee changes in another file.
$(ENV)/.kernels: $(ENV)/.ready $(shell find osa_bridge/native -name '*.py')
	find osa_bridge/native -name '*.nb[ic]' -delete
	touch $@
