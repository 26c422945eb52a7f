PYTHON ?= python3
EXAMPLES ?= 5000
# For two cores: the third has one while another waits for a timeout or a back-off.
WORKERS ?= 3
BIN := .venv/bin
# A file stays in one worker, since its tests may share a server.
PYTEST := $(BIN)/pytest --dist loadfile --no-loadscope-reorder
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt
# Without cached bytecode, every start of Peerage compiles all of its libraries again.
unexport PYTHONDONTWRITEBYTECODE
TYPESCRIPT := sdk/typescript
NODE_MODULES := $(TYPESCRIPT)/node_modules/.installed
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: demo up test test-slow lint format stubs docs baseline fixtures checksums fuzz

demo: .venv/.installed
	@$(BIN)/peerage demo
	@echo; echo 'To use the peerage command in this terminal, run: source $(BIN)/activate'

up: .venv/.installed
	@$(BIN)/peerage up

test: .venv/.installed-dev .tools/.installed $(NODE_MODULES)
	$(PYTEST) -n $(WORKERS)

test-slow: .venv/.installed-dev .tools/.installed $(NODE_MODULES)
	$(PYTEST) -n 2 -m slow

lint: .venv/.installed-dev .tools/.installed $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd $(TYPESCRIPT) && npm run --silent lint
	buf lint
	buf breaking --against protos/baseline.binpb
	buf format --diff --exit-code
	$(BIN)/python scripts/generate_stubs.py --check
	$(BIN)/python scripts/generate_sync_client.py --check
	$(BIN)/python scripts/generate_reference.py --check

format: .venv/.installed-dev .tools/.installed $(NODE_MODULES)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	cd $(TYPESCRIPT) && npm run --silent format
	buf format --write

stubs: .venv/.installed-dev $(NODE_MODULES)
	$(BIN)/python scripts/generate_stubs.py
	$(BIN)/python scripts/generate_sync_client.py

docs: .venv/.installed-dev
	$(BIN)/python scripts/generate_reference.py

baseline: .tools/.installed
	buf build --exclude-source-info --output protos/baseline.binpb

fixtures: .venv/.installed-dev
	$(BIN)/python -m tests.compatibility.write

checksums: .venv/.installed-dev
	$(BIN)/python -m tests.compatibility.checksums

fuzz: .venv/.installed-dev
	PEERAGE_TEST_FUZZ_EXAMPLES=$(EXAMPLES) $(BIN)/pytest --timeout 0 -m "" tests/system/fuzz

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[dev]'
	@touch $@

.tools/.installed: scripts/install_tools.py | .venv/.installed-dev
	$(BIN)/python scripts/install_tools.py
	@touch $@

$(NODE_MODULES): $(TYPESCRIPT)/package.json | .tools/.installed
	cd $(TYPESCRIPT) && npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@
