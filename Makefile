PYTHON ?= python3
BIN = .venv/bin
SUITES ?= all

.PHONY: demo test docs bench reproduce calibrate

demo: .venv-core/installed
	.venv-core/bin/limpet demo

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

docs: .venv/installed
	$(BIN)/mkdocs build --strict

bench: .venv-peers/installed
	$(BIN)/python -m benchmarks $(SUITES)

reproduce: .venv-peers/installed
	$(BIN)/python -m benchmarks.reproduce

calibrate: .venv/installed
	$(BIN)/python -m benchmarks.calibration

.venv-core/installed: pyproject.toml
	$(PYTHON) -m venv .venv-core
	.venv-core/bin/pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

.venv-peers/installed: .venv/installed benchmarks/peers.txt
	PYTHON=$(BIN)/python benchmarks/install_peers.sh .venv-peers
	touch $@
