PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
EXAMPLE := examples/research-teams

# uv installs several times faster than pip. It does not read pip's settings, so it is given those that matter.
pip_setting = $$($(BIN)/python -m pip config list | sed -n "s/^[^=]*\.$(1)='\(.*\)'$$/\1/p" | head -n 1)
UV_INSTALL = index=$(call pip_setting,index-url) cert=$(call pip_setting,cert); \
	$(BIN)/uv pip install --quiet --system-certs $${index:+--default-index "$$index"} $${cert:+--cert "$$cert"}
# uv compiles nothing, so a module is compiled when first imported, and that must be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint accuracy lock bench chaos example test-example

install: $(INSTALLED)

$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tracejury needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	@echo "Installing requirements.lock with uv"
	@$(UV_INSTALL) --python $(BIN)/python --requirement requirements.lock --editable .
	@echo "Compiling the modules that commands import"
	@$(BIN)/python -m tests.support.preload
	@touch $@

demo: $(INSTALLED)
	$(BIN)/tracejury demo

test: $(INSTALLED)
	$(BIN)/pytest --quiet --numprocesses 4 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

accuracy: $(INSTALLED)
	$(BIN)/python -m benchmarks.accuracy $(or $(DATA),$(error Name the folder of labelled transcripts: make accuracy DATA=folder))
	$(BIN)/python -m benchmarks.tools $(DATA)

lock: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.speed $(DATA)
	$(BIN)/python -m benchmarks.fetch
	$(BIN)/python -m benchmarks.live

chaos: $(INSTALLED)
	$(BIN)/python -m benchmarks.chaos --fetchers 2

# AutoGen holds protobuf two major versions back, so it stays out of the lock, which the image is built from.
$(EXAMPLE)/$(INSTALLED): $(EXAMPLE)/requirements.txt $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(EXAMPLE)/.venv
	grep -v '^protobuf==' requirements.lock > $(EXAMPLE)/.venv/constraints.txt
	@$(UV_INSTALL) --python $(EXAMPLE)/$(BIN)/python --constraint $(EXAMPLE)/.venv/constraints.txt \
		--requirement $(EXAMPLE)/requirements.txt --editable '.[dev]'
	@touch $@

example: $(EXAMPLE)/$(INSTALLED)
	$(EXAMPLE)/$(BIN)/python $(EXAMPLE)/run.py $(ARGS)

test-example: $(EXAMPLE)/$(INSTALLED)
	$(EXAMPLE)/$(BIN)/pytest --quiet tests/examples
