PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# uv is only a faster pip here; it lives in .venv with everything else.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt

.PHONY: study test test-release lowest browser benchmarks docs

study: .venv/.study
	$(BIN)/snakemake --cores 8

test: .venv/.test browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder -m "not release"

# These run each earlier release, and the wheel. Run them after any change to a stored format.
test-release: .venv/.test
	$(BIN)/pytest --numprocesses 2 -m release

lowest: | $(BIN)/uv
	tests/lowest.sh $(ARGS)

benchmarks: .venv/.test
	$(BIN)/python benchmarks/run.py $(ARGS)

docs: .venv/.study
	$(BIN)/python docs/generate.py

# The report's tests need Chromium. Where it cannot be installed unattended, they are skipped.
browser:
	@command -v chromium >/dev/null || [ "$$(id -u)" != 0 ] || ! command -v apt-get >/dev/null || \
		(apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/.study: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[era5,era5-open]'
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[era5,era5-open,methods,test]'
	touch $@ .venv/.study
