PYTHON ?= python3
DEMO ?= demo/$(shell date +%Y%m%d-%H%M%S)
BIN := .venv/bin

.PHONY: install compiled demo test test-full lint bench
install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Each command is a new process, which would compile the package again under PYTHONDONTWRITEBYTECODE.
compiled: install
	$(BIN)/python -m compileall -q validation

demo: install
	$(BIN)/qualify demo $(DEMO)

test: compiled
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

# Adds the slow proofs: fault sets, other torch releases, public models, a fault at every write.
test-full: compiled
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder -m ''

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: compiled
	$(BIN)/python -m benchmarks $(AREA)
