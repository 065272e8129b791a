# Every target sets up what it needs.

# The redirection makes make use a shell: before 4.3 it would look for a program named `command`.
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(if $(shell command -v $(tool) 2>/dev/null),$(tool))))

# R's launcher breaks on a path with a space. In such a checkout .conda links to the user's cache.
ifeq ($(words $(CURDIR)),1)
override CONDA_HOME := ./.conda
else
override CONDA_HOME := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/osa_bridge/conda-$(firstword $(shell pwd | cksum))
endif

# Looked up at each use, since whether conda can build its environment shows only once it has tried.
ENV = $(shell test -d .conda/conda-meta && echo .conda || echo .venv)
PYTHON = $(ENV)/bin/python
ENGINE ?= auto

# R finds its compilers on PATH. Recipes name programs in full, since make 3.81 ignores this line
# when it looks for one.
export PATH := $(CURDIR)/.conda/bin:$(PATH)
RSCRIPT = $(if $(filter .conda,$(ENV)),.conda/bin/)Rscript --vanilla

COHORT = $(if $(DATA),"$(DATA)") $(if $(STUDY),--study "$(STUDY)")

.PHONY: replicate replicate-full env installed test lint bench record

replicate: env
	$(PYTHON) -m osa_bridge replicate $(COHORT) --engine $(ENGINE) --out "$(or $(OUT),results/replicate)" $(ARGS)

replicate-full: env
	$(PYTHON) -m osa_bridge replicate $(COHORT) --engine r --tune-in r --out "$(or $(OUT),results/replicate-full)" $(ARGS)

env: $(if $(CONDA),.conda/.tried)
	@$(MAKE) --no-print-directory installed

test: env
	$(PYTHON) -m pytest --numprocesses auto --dist worksteal $(ARGS)

lint: env
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	$(RSCRIPT) -e 'lints <- lintr::lint_dir("r_scripts"); print(lints); quit(status = length(lints) > 0)'

bench: env
	$(PYTHON) -m pip install --quiet --no-deps tda-mapper==0.12.0
	$(PYTHON) -m benchmarks $(ARGS)

record: env
	$(PYTHON) -m osa_bridge compare --record osa_bridge/parity/standin_answers.parquet --out results/record

installed: $(ENV)/.kernels
	@:

create = $(CONDA) env create --yes --quiet --prefix "$(CONDA_HOME)" --file $(1) || rm -rf "$(CONDA_HOME)"

# conda-forge has no bnlearn for Arm, so the second try leaves it to renv.lock.
.conda/.tried: environment.yml renv.lock
	rm -rf .conda "$(CONDA_HOME)"
	$(call create,environment.yml)
	@test -d "$(CONDA_HOME)" || { echo "Trying again without r-bnlearn."; \
	  scratch=$$(mktemp -d); grep -v r-bnlearn environment.yml >"$$scratch/environment.yml"; \
	  $(call create,"$$scratch/environment.yml"); rm -r "$$scratch"; }
	@test -d "$(CONDA_HOME)" || { mkdir .conda; \
	  echo "$(CONDA) could not build the environment. Going on in .venv, with the native engine"; \
	  echo "unless you have an R of your own. To try $(CONDA) again, delete .conda."; }
	@test -d .conda || ln -s "$(CONDA_HOME)" .conda
	@touch $@

.conda/.ready: pyproject.toml
	$(RSCRIPT) r_scripts/restore.R || echo "Going on. To try these again, delete $@."
	$(PYTHON) -m pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

.venv/.ready: pyproject.toml
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet --editable ".[dev]"
	! command -v Rscript >/dev/null || $(PYTHON) -m pip install --quiet --editable ".[r]" \
	  || echo "rpy2 could not be installed for your R. Going on with the native engine."
	$(PYTHON) -m osa_bridge doctor || true
	@touch $@

# numba's cache does not notice when a kernel's callee changes in another file.
KERNELS := osa_bridge/native osa_bridge/estimators/bayes
$(ENV)/.kernels: $(ENV)/.ready $(shell find $(KERNELS) -name '*.py')
	find $(KERNELS) -name '*.nb[ic]' -delete
	@touch $@
