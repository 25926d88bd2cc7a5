PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export PYTHONPATH := tests
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup check fetch test test-kind sanity lint demo lab chaos healthy soak bench generated release-snapshot

setup: .venv/ready

.venv/ready: requirements.txt requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "The tests and the demo need Python 3.11; set PYTHON.")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet $$(grep '^uv==' requirements-dev.txt)
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv/bin/python -r requirements-dev.txt
	touch $@

check: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/python -m pytest --quiet tests/unit $(ARGS)

fetch: setup
	.venv/bin/python -m lab --fetch
	.venv/bin/python -m support.packages

test: fetch
	.venv/bin/python -m pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/mypy --scripts-are-modules roles/slurm_dispatch/files/noleak-sbatch roles/daemonset_redeploy/files/*.py
	.venv/bin/ansible-lint --offline
	.venv/bin/antsibull-docs lint-collection-docs --plugin-docs .

sanity: setup
	.venv/bin/python -m support.sanity $(ARGS)

demo: setup
	.venv/bin/python -m demo $(ARGS)

lab: setup
	.venv/bin/python -m lab $(ARGS)

chaos: setup
	PYTHONPATH=tests:collections .venv/bin/python -m chaos $(ARGS)

healthy: setup
	.venv/bin/python -m healthy $(ARGS)

soak: setup
	.venv/bin/python -m soak $(ARGS)

bench: setup
	PYTHONPATH=tests:collections .venv/bin/python -m benchmarks $(ARGS)

generated: setup
	PYTHONPATH=tests:collections .venv/bin/python -m support.rule_names
	.venv/bin/python -m support.return_docs
	.venv/bin/python -m support.role_specs

test-kind: setup
	.venv/bin/python -m support.kind_scenario $(ARGS)

release-snapshot: setup
	.venv/bin/python -m releases $(ARGS)
