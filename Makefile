PYTHON ?= python3
DEMO ?= demo/$(shell date +%Y%m%d-%H%M%S)
BIN := .venv/bin
OUT ?= build/gpu-proof/$(shell date +%Y%m%d-%H%M%S)
PART ?= *
DEVICE ?= cuda:0
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: install compiled demo test test-full lint bench gpu-proof
install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	@# On every core, where pip uses one. As with pip, a file for another Python is no error.
	$(BIN)/python -m compileall -qq -j 0 -x 'site-packages/.*/tests/' .venv/lib/python*/site-packages || true
	touch $@

# Each command is a new process, which would compile the package again under PYTHONDONTWRITEBYTECODE.
compiled: install
	$(BIN)/python -m compileall -q validation

demo: install
	$(BIN)/qualify demo $(DEMO)

# SYSTEM=1 adds the tests that need a system program, such as LibreOffice or Slurm.
test: compiled
	$(PYTEST) -m 'not slow$(if $(SYSTEM),, and not needs)'

# Adds the slow proofs: fault sets, other torch releases, public models, a fault at every write.
test-full: compiled
	$(PYTEST) -m ''

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: compiled
	$(BIN)/python -m benchmarks $(AREA)

# GPU_PYTHON names an interpreter that already has torch and this package, in place of .venv.
gpu-proof: $(if $(GPU_PYTHON),,compiled)
	$(or $(GPU_PYTHON),$(BIN)/python) -m tests.gpu_proof '$(OUT)' --part '$(PART)' --device $(DEVICE)
