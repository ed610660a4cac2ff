PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install run test lint bench

install: $(INSTALLED)

.venv/pyvenv.cfg: .python-version
	@command -v $(PYTHON) >/dev/null || { echo "$(PYTHON) was not found. Install it, or name it: make PYTHON=path"; exit 1; }
	$(PYTHON) -m venv --clear .venv

$(INSTALLED): .venv/pyvenv.cfg pyproject.toml requirements.txt
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

# make hands DATA to the shell as a variable, so a path may hold spaces and quotes.
run: install
	$(BIN)/dxreview start $${DATA:+"$$DATA"} $(ARGS)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Those that need no dataset. docs/figures.md has the command for every figure.
bench: install
	$(BIN)/python benchmarks/review.py
	$(BIN)/python benchmarks/answers.py
	$(BIN)/python benchmarks/intervals.py
	$(BIN)/python benchmarks/mixer.py
