PYTHON ?= python3
DEMO ?= demo/$(shell date +%Y%m%d-%H%M%S)
BIN := .venv/bin

.PHONY: install demo test test-full lint bench
install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/qualify demo $(DEMO)

test: install
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

# Adds the slow proofs: fault sets, other torch releases, public models, a fault at every write.
test-full: install
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile -m ''

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(AREA)
