PYTHON ?= python3

.PHONY: run test pytest lint test-slurm

run: .venv/installed
	.venv/bin/snakemake

test: .venv/installed
	$(MAKE) -j2 lint pytest

pytest: .venv/installed
	.venv/bin/pytest -n auto --dist worksteal

lint: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/snakefmt --check Snakefile workflow
	.venv/bin/snakemake --lint
	.venv/bin/mypy
	.venv/bin/lint-imports --no-logo

# The Slurm plugin slows every Snakemake call where no cluster answers, so it has an environment of its own.
test-slurm: .venv/installed
	UV_PROJECT_ENVIRONMENT=.venv-slurm .venv/bin/uv sync --quiet --frozen --extra slurm --python .venv/bin/python
	tests/cluster/with-slurm .venv-slurm/bin/pytest -m slurm tests/cluster

.venv/installed: pyproject.toml uv.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	test -x .venv/bin/uv || { $(PYTHON) -m venv .venv && .venv/bin/python -m pip install --quiet uv; }
	.venv/bin/uv sync --quiet --frozen --inexact --extra floris --python .venv/bin/python
	.venv/bin/python -m compileall -q gamelearn
	touch $@
