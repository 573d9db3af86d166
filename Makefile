# make run                  the bundled sample, offline
# make run SOURCES="URL …"  live sources, collected into $(STORE)
PYTHON ?= python3
STORE ?= data/jobs.db
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test check docs lab

run: .venv/installed
ifeq ($(strip $(SOURCES)),)
	@$(BIN)/jobcache demo --out reports/demo
else
	@$(BIN)/jobcache collect --store "$(STORE)" $(foreach source,$(SOURCES),'$(source)'); collected=$$?; \
	$(BIN)/jobcache report job_market --store "$(STORE)" && exit $$collected
endif

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(PYTEST_ARGS)

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

docs: .venv/installed
	$(BIN)/python docs/generate.py

lab: .venv/installed
	$(BIN)/jupyter lab notebooks/tour.ipynb

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "jobcache needs Python 3.14 or later: make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	@echo "Installing into .venv. This takes a minute or two, once."
	$(BIN)/python -m pip install --quiet -e .
	@touch $@

.venv/installed-dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -e '.[dev]'
	@touch $@ .venv/installed
